import { join, posix } from "node:path";
import { expect, test } from "vitest";
import { ROOT, readTree } from "./support/project.js";

/** As in docs/architecture.md: each may import only from the rows after its own. */
const LAYERS = [
  ["cli", "index.ts", "raw.d.ts"],
  ["project"],
  ["diff", "runs"],
  ["jobs", "hosts"],
  ["frontends", "workloads"],
  ["engines"],
  ["models", "services"],
  ["recipe", "output"],
  ["diagnostics"],
  ["formats"],
];

const areaOf = (path: string) => path.split("/")[0]!;
const depthOf = (path: string) =>
  LAYERS.findIndex((row) => row.includes(areaOf(path)));

const imports = Object.entries(readTree(join(ROOT, "src"))).flatMap(
  ([file, text]) =>
    [...text.matchAll(/(?:from |import\()"([^"]+)"/g)].map(
      ([, target = ""]) => ({
        file,
        target: target.startsWith(".")
          ? posix.join(posix.dirname(file), target)
          : target,
        isOwn: target.startsWith(".") && target.endsWith(".js"),
      }),
    ),
);

test("imports point one way", () => {
  const across = imports.filter(
    (i) => i.isOwn && areaOf(i.file) !== areaOf(i.target),
  );
  expect(across.length).toBeGreaterThan(0);
  expect(
    across.filter(
      (i) => depthOf(i.file) < 0 || depthOf(i.target) <= depthOf(i.file),
    ),
  ).toEqual([]);
});

test("planning, checking and rendering do not touch the disk", () => {
  const pure = imports.filter(({ file }) =>
    /\/(plan|check|render)[/.]/.test(file),
  );
  expect(pure.length).toBeGreaterThan(0);
  expect(
    pure.filter(({ target }) =>
      /^node:(fs|child_process)|disk\.js$/.test(target),
    ),
  ).toEqual([]);
});
