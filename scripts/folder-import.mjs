// `import files from "./path/*?folder"` gives a folder's bash and Python files, as texts by name. The build and the tests share it.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";

export const FOLDER_IMPORT = /\?folder$/;

export function resolveFolder(specifier, importer) {
  return resolve(dirname(importer), specifier.replace(/\*?\?folder$/, ""));
}

export function folderModule(folder) {
  const names = readdirSync(folder).filter((name) => /\.(py|sh)$/.test(name));
  const files = names
    .sort()
    .map((name) => [name, readFileSync(join(folder, name), "utf8")]);
  return `export default ${JSON.stringify(Object.fromEntries(files))};`;
}
