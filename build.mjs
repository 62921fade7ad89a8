// Builds dist/: the library with its types, and the command.
import { execFileSync, spawnSync } from "node:child_process";
import {
  cpSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { build } from "esbuild";
import {
  FOLDER_IMPORT,
  folderModule,
  resolveFolder,
} from "./scripts/folder-import.mjs";

const require = createRequire(import.meta.url);
const folderOf = (name) => dirname(require.resolve(`${name}/package.json`));

const rawImports = {
  name: "raw-imports",
  setup(bundler) {
    bundler.onResolve({ filter: FOLDER_IMPORT }, ({ path, importer }) => ({
      path: relative(".", resolveFolder(path, importer)),
      namespace: "folder",
    }));
    bundler.onLoad({ filter: /./, namespace: "folder" }, ({ path }) => ({
      contents: folderModule(path),
    }));
    bundler.onLoad({ filter: /./ }, async ({ path, suffix }) =>
      suffix === "?raw"
        ? { contents: await readFile(path), loader: "text" }
        : undefined,
    );
  },
};

const shared = {
  bundle: true,
  platform: "node",
  target: "node20",
  plugins: [rawImports],
};

rmSync("dist", { recursive: true, force: true });

const [, program] = await Promise.all([
  build({
    ...shared,
    entryPoints: ["src/index.ts"],
    outfile: "dist/index.js",
    format: "esm",
    packages: "external",
  }),
  // The command is CommonJS in one file, which is what Node.js loads fastest.
  build({
    ...shared,
    entryPoints: ["src/cli/main.ts"],
    outfile: "dist/program.cjs",
    format: "cjs",
    minifyWhitespace: true,
    metafile: true,
    // Only `import model` needs it, and every command would have to load it.
    external: ["@huggingface/hub"],
    supported: { "dynamic-import": false },
    // yaml's build for Node.js reads process.env once for every token.
    alias: { yaml: join(folderOf("yaml"), "browser/index.js") },
    define: { "import.meta.url": "programUrl" },
    banner: {
      js: '(function (require, __filename) { "use strict"; const programUrl = require("node:url").pathToFileURL(__filename).href;',
    },
    footer: { js: "})" },
  }),
  build({
    ...shared,
    entryPoints: ["src/cli/launcher.ts"],
    outfile: "dist/cli.cjs",
    format: "cjs",
  }),
]);

// Regular expressions keep their other characters, and one is enough to double the text in memory.
writeFileSync(
  "dist/program.cjs",
  readFileSync("dist/program.cjs", "utf8").replaceAll(
    /[\u0080-\uffff]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`,
  ),
);

/** A bundled package's name and licence. One without a licence file fails the build. */
function noticeOf(folder) {
  const read = (name) => readFileSync(join(folder, name), "utf8");
  const { name, version, license } = JSON.parse(read("package.json"));
  const files = readdirSync(folder).filter((file) =>
    /^(licen[cs]e|notice)/i.test(file),
  );
  if (files.length === 0) throw new Error(`${name} has no licence file`);
  return [`${name} ${version} (${license})`, ...files.map(read)].join("\n\n");
}

const bundled = Object.keys(program.metafile.inputs).flatMap(
  (path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? [],
);
writeFileSync(
  "dist/THIRD-PARTY-NOTICES.txt",
  [
    "dist/program.cjs holds these packages.\n",
    ...[...new Set(bundled)].sort().map(noticeOf),
  ].join(`\n${"-".repeat(72)}\n`),
);

const tsc = join(folderOf("typescript"), "bin/tsc");
execFileSync(
  process.execPath,
  [
    tsc,
    "--noCheck",
    "--declaration",
    "--emitDeclarationOnly",
    "--outDir",
    "dist/types",
  ],
  { stdio: "inherit" },
);

// Generating a copy of the examples compiles most of the command.
const scratch = mkdtempSync(join(tmpdir(), "rigsmith-"));
cpSync("recipes", join(scratch, "recipes"), { recursive: true });
spawnSync(process.execPath, ["dist/cli.cjs", "-C", scratch, "generate"], {
  env: { ...process.env, RIGSMITH_SAVE_CODE_CACHE: "1" },
});
rmSync(scratch, { recursive: true });
