#!/usr/bin/env node
// Starts the bundled command from V8's code cache, which the build saves beside it.
// Compiling is a third of a small run. V8 ignores a cache made by another version.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Script } from "node:vm";

const program = join(__dirname, "program.cjs");
const cache = join(__dirname, "program.cache");

const script = new Script(
  `(function (require, __filename) {${readFileSync(program, "utf8")}\n})`,
  {
    filename: program,
    cachedData: existsSync(cache) ? readFileSync(cache) : undefined,
  },
);
if (process.env.RIGSMITH_SAVE_CODE_CACHE) {
  process.on("exit", () => writeFileSync(cache, script.createCachedData()));
}
const start = script.runInThisContext() as (...given: unknown[]) => void;
start(require, program);
