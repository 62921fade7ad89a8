#!/usr/bin/env node
// Starts the bundled command from V8's code cache, which the build saves beside it.
// Compiling is a third of a small run. V8 ignores a cache made by another version.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Script } from "node:vm";

const program = join(__dirname, "program.cjs");
const cache = join(__dirname, "program.cache");

// The build leaves the program as one function, in ASCII.
const script = new Script(readFileSync(program, "latin1"), {
  filename: program,
  cachedData: existsSync(cache) ? readFileSync(cache) : undefined,
});
if (process.env.RIGSMITH_SAVE_CODE_CACHE) {
  // The cache would mark each function that grew hot here, and every later run would compile it at once.
  const { setFlagsFromString } = require("node:v8") as typeof import("node:v8");
  setFlagsFromString("--no-sparkplug");
  process.on("exit", () => {
    setFlagsFromString("--sparkplug");
    writeFileSync(cache, script.createCachedData());
  });
}
// With nothing left to do, there is no need to wait for the optimiser or to take the heap apart.
process.once("beforeExit", () => process.exit());
const start = script.runInThisContext() as (...given: unknown[]) => void;
start(require, program);
