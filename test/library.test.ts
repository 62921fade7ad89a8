import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import * as library from "../src/index.js";
import { JOB } from "./support/jobs.js";
import { ROOT, readTree, tempProject } from "./support/project.js";

const { load, plan, render, DiagnosticError } = library;
const clusters = { c: { "gpus-per-node": 4 } };

/** A project that has rigsmith as a dependency, and `source` as its one file. */
function dependent(source: string) {
  const dir = tempProject({
    "package.json": '{"type": "module"}',
    "main.ts": source,
  });
  mkdirSync(join(dir, "node_modules"));
  symlinkSync(ROOT, join(dir, "node_modules/rigsmith"));
  symlinkSync(
    join(ROOT, "node_modules/@types"),
    join(dir, "node_modules/@types"),
  );
  const tsc = spawnSync(
    join(ROOT, "node_modules/.bin/tsc"),
    [
      "--strict",
      "--module",
      "nodenext",
      "--target",
      "es2022",
      "--types",
      "node",
      "main.ts",
    ],
    { cwd: dir, encoding: "utf8" },
  );
  return { dir, typeErrors: tsc.stdout };
}

const EXAMPLE = readFileSync(join(ROOT, "docs/examples/sweep.ts"), "utf8");

test("the exports are the released ones", () => {
  expect(Object.keys(library).sort()).toEqual([
    "DiagnosticError",
    "formatDiagnostics",
    "load",
    "plan",
    "render",
    "write",
  ]);
});

test("the manual's example type-checks against the built package, and runs", () => {
  const { dir, typeErrors } = dependent(EXAMPLE);
  expect(typeErrors).toBe("");
  expect(
    execFileSync(process.execPath, ["main.js"], { cwd: dir }).toString(),
  ).toContain("split-4p: 6 vLLM processes");
  expect(readTree(dir)["out/jobs/split-1p/server.sh"]).toContain(
    "--data-parallel-size 40",
  );
});

test("the types refuse a misspelt key", () => {
  expect(
    dependent(EXAMPLE.replace("workers:", "worker:")).typeErrors,
  ).toContain("'worker' does not exist");
});

test("a recipe from an object can extend one on disk", () => {
  const jobs = { mine: { extends: "h200-1p1d.yaml", decode: { nodes: 2 } } };
  expect(
    plan(load({ dir: ROOT, jobs })).jobs.find(({ name }) => name === "mine")
      ?.nodes,
  ).toBe(3);
});

test("a plan with errors has diagnostics, and cannot be rendered", () => {
  const planned = plan(
    load({
      clusters,
      jobs: { "../x": JOB, job: { ...JOB, aggregated: { tp: 0 } } },
    }),
  );
  expect(planned.diagnostics.map(({ code }) => code).sort()).toEqual([
    "bad-name",
    "bad-value",
  ]);
  expect(planned.jobs).toEqual([]);
  expect(() => render(planned)).toThrow(DiagnosticError);
});
