import {
  appendFileSync,
  copyFileSync,
  existsSync,
  mkdirSync,
  readFileSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import workflow from "../../../templates/init/workflow.yaml?raw";
import { jsonText } from "../../formats/json.js";
import { fieldsOf, isFields, parseJson } from "../../formats/stored/values.js";
import { FIRST_RECIPES } from "./recipes.js";

/** What became of one file, as a word for the terminal. */
export interface InitAction {
  readonly outcome:
    "created" | "added to" | "changed" | "kept" | "could not read";
  readonly path: string;
}

const ATTRIBUTE = "out/** -text";
const ATTRIBUTE_LINES = `# Generated files keep their bytes: bash cannot run a script with CRLF line ends.\n${ATTRIBUTE}\n`;

/** Starts a project in `dir`, or completes one. `packageDir` is where rigsmith is installed. */
export function initProject(
  dir: string,
  packageDir: string,
  wanted: readonly (keyof typeof FIRST_RECIPES)[],
): InitAction[] {
  const asked = [...new Set(wanted)].flatMap((what) => FIRST_RECIPES[what]());
  const recipes = asked.map(({ kind, name, text }) => {
    const path = `recipes/${kind}s/${name}.yaml`;
    if (existsSync(join(dir, path.replace(/yaml$/, "yml")))) {
      return { outcome: "kept", path } as const;
    }
    return create(dir, path, schemaLine(dir, packageDir, kind) + text);
  });
  return [
    ...recipes,
    addScript(dir),
    ...bringTarballIn(dir),
    addAttributes(dir),
    create(dir, ".gitignore", "node_modules/\n.env\n"),
    create(dir, ".github/workflows/rigsmith.yaml", workflow),
  ];
}

function schemaLine(dir: string, packageDir: string, kind: string): string {
  const local = join(dir, "node_modules/rigsmith");
  const schema = join(
    existsSync(local) ? local : packageDir,
    `docs/schemas/${kind}.json`,
  );
  const path = relative(join(dir, `recipes/${kind}s`), schema);
  return `# yaml-language-server: $schema=${path.replaceAll(sep, "/")}\n`;
}

function create(dir: string, path: string, text: string): InitAction {
  mkdirSync(dirname(join(dir, path)), { recursive: true });
  try {
    writeFileSync(join(dir, path), text, { flag: "wx" });
    return { outcome: "created", path };
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
    return { outcome: "kept", path };
  }
}

function addAttributes(dir: string): InitAction {
  const step = create(dir, ".gitattributes", ATTRIBUTE_LINES);
  const text = readFileSync(join(dir, step.path), "utf8");
  if (text.includes(ATTRIBUTE)) return step;
  const newline = /[^\n]$/.test(text) ? "\n" : "";
  appendFileSync(join(dir, step.path), newline + ATTRIBUTE_LINES);
  return { ...step, outcome: "added to" };
}

function addScript(dir: string): InitAction {
  const scripts = { generate: "rigsmith generate" };
  const fresh = jsonText({ private: true, scripts });
  const step = create(dir, "package.json", fresh);
  const text = readFileSync(join(dir, step.path), "utf8");
  const manifest = parseJson(text);
  if (!isFields(manifest)) return { ...step, outcome: "could not read" };
  const present = fieldsOf(manifest.scripts);
  if (present.generate !== undefined) return step;
  const completed = { ...manifest, scripts: { ...present, ...scripts } };
  const indent = /^[ \t]+/m.exec(text)?.[0] ?? "  ";
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  const updated = `${JSON.stringify(completed, null, indent)}\n`;
  writeFileSync(join(dir, step.path), updated.replaceAll("\n", newline));
  return { ...step, outcome: "added to" };
}

/** How the project's `package.json` names rigsmith. */
export function dependencyOf(dir: string): string | undefined {
  const text = readFileSync(join(dir, "package.json"), "utf8");
  return /"rigsmith"\s*:\s*"([^"]+)"/.exec(text)?.[1];
}

// `npm ci` in a pull request sees only the repository.
function bringTarballIn(dir: string): InitAction[] {
  const outside = /^file:(\.\.\/.*\.tgz)$/.exec(dependencyOf(dir) ?? "")?.[1];
  if (outside === undefined || !existsSync(resolve(dir, outside))) return [];
  const path = `vendor/${basename(outside)}`;
  mkdirSync(join(dir, "vendor"), { recursive: true });
  copyFileSync(resolve(dir, outside), join(dir, path));
  const naming = ["package.json", "package-lock.json"].filter((name) =>
    existsSync(join(dir, name)),
  );
  for (const name of naming) {
    const text = readFileSync(join(dir, name), "utf8");
    writeFileSync(
      join(dir, name),
      text.replaceAll(`file:${outside}`, () => `file:${path}`),
    );
  }
  return [
    { outcome: "created", path },
    ...naming.map((name) => ({ outcome: "changed" as const, path: name })),
  ];
}
