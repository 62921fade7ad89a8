import { join, posix } from "node:path";
import { expect, test } from "vitest";
import { ROOT, readTree } from "./support/project.js";

/** As in docs/architecture.md: each may import only from the rows after its own. */
const LAYERS = [
  ["cli", "index.ts", "raw.d.ts"],
  ["project"],
  ["diff", "probe", "runs"],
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

const sources = readTree(join(ROOT, "src"));
const imports = Object.entries(sources).flatMap(([file, text]) =>
  [...text.matchAll(/(?:from |import\()"([^"]+)"/g)].map(([, target = ""]) => ({
    file,
    target: target.startsWith(".")
      ? posix.join(posix.dirname(file), target)
      : target,
    isOwn: target.startsWith(".") && target.endsWith(".js"),
  })),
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

// project/ is the pipeline, which calls each stage in turn.
const PLANNING = /^(?!project).*\/(plan|render)[/.]/;

test("planning and rendering call no check, and report nothing", () => {
  expect(
    imports.filter(
      (i) => PLANNING.test(i.file) && /\/check[/.]/.test(i.target),
    ),
  ).toEqual([]);
  const planning = Object.entries(sources).filter(([f]) => PLANNING.test(f));
  expect(planning.length).toBeGreaterThan(20);
  expect(
    planning.flatMap(([f, text]) =>
      /\.report\(|reportAt\(/.test(text) ? f : [],
    ),
  ).toEqual([]);
});

test("a check reads neither a renderer nor a template", () => {
  expect(
    imports.filter(
      (i) =>
        /\/check[/.]/.test(i.file) &&
        /\/render[/.]|\.(sh|eta)\?raw$/.test(i.target),
    ),
  ).toEqual([]);
});

test("jobs know engines, front ends and clients only through their seams", () => {
  const implementation =
    /^(engines|frontends|workloads)\/(?!plan\/|check\/|flags\/|shared-rules\/)[^/]+\//;
  expect(
    imports.filter(
      (i) => /^jobs\/(?!import)/.test(i.file) && implementation.test(i.target),
    ),
  ).toEqual([]);
});

test("the shared run-time bash has no word for an engine or a router", () => {
  const templates = Object.entries(readTree(join(ROOT, "templates/jobs")));
  expect(
    templates.flatMap(([f, text]) =>
      /vllm|sglang|envoy|\bepp|sidecar|dynamo/i.test(text) ? f : [],
    ),
  ).toEqual([]);
});
