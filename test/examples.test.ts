// The committed out/ is the snapshot of every kind of artifact. `npm run generate` updates it.
import { readFileSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { load, plan, render, write } from "../src/index.js";
import { ROOT } from "./support/project.js";
import { shellcheck } from "./support/shellcheck.js";

const planned = plan(load({ dir: ROOT }));
const files = render(planned);
const paths = [...files.keys()];

test("the examples give no error and no warning", () => {
  expect(planned.diagnostics).toEqual([]);
  expect(planned.jobs.length).toBe(readdirSync(join(ROOT, "out/jobs")).length);
});

test.each(paths)("out/%s is what its recipe gives", (path) => {
  const { text, mode } = files.get(path)!;
  expect(readFileSync(join(ROOT, "out", path), "utf8")).toBe(text);
  expect(statSync(join(ROOT, "out", path)).mode & 0o100).toBe(mode & 0o100);
  expect(text).not.toContain(ROOT);
});

test("out/ has no orphan", () => {
  expect(write(ROOT, files, { check: true })).toEqual([]);
});

test("ShellCheck finds nothing in any script", () => {
  const scripts = paths.filter((path) => /\.(sh|slurm)$/.test(path));
  expect(shellcheck(scripts.map((path) => join(ROOT, "out", path)))).toEqual(
    [],
  );
});
