import { join } from "node:path";
import { Ajv } from "ajv";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { editorSchema } from "../../src/project/json-schema.js";
import { JOB } from "../support/jobs.js";
import { ROOT, readTree } from "../support/project.js";

function faultsIn(kind: any, recipe: unknown) {
  const check = new Ajv({ strict: false }).compile(editorSchema(kind));
  return check(recipe) ? [] : check.errors!.map((error) => error.instancePath);
}

const examples = Object.entries(readTree(join(ROOT, "recipes"))).filter(
  ([path]) => /^(clusters|jobs|hosts|observed)\//.test(path),
);

test.each(examples)("an editor accepts recipes/%s", (path, text) => {
  const kind = path.split("/")[0]!.replace(/s$/, "");
  expect(faultsIn(kind, parse(text, { merge: true }))).toEqual([]);
});

test("an editor accepts a layer, a removal and snake case", () => {
  const layer = {
    extends: "a.yaml",
    benchmark: { isl: 1 },
    eval: null,
    slurm: { time_limit: "1h" },
  };
  expect(faultsIn("job", layer)).toEqual([]);
});

test.each<[string, object]>([
  ["", { clustr: "c" }],
  ["", { model: undefined }],
  ["/decode/tp", { decode: { tp: 0 } }],
  ["/benchmark/client", { benchmark: { client: "other" } }],
  ["/env", { env: { "A-B": "1" } }],
])("an editor refuses a fault at '%s'", (path, fault) => {
  expect(faultsIn("job", { ...JOB, ...fault })).toContain(path);
});
