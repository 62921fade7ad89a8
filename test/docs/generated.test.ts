// `npm run docs` rewrites what these tests compare.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { format } from "prettier";
import { expect, test } from "vitest";
import { RECIPE_SCHEMAS, editorSchema } from "../../src/project/json-schema.js";
import { jsonText } from "../../src/formats/json.js";
import { FAMILIES } from "../../src/models/shape/families.js";
import { ROOT } from "../support/project.js";
import { codeSections, codeTables, keyTable, limitTable } from "./pages.js";

const AS_IN_CLUSTER = "Its keys are the cluster's, and override them.";
const AS_PREFILL = "Its keys are those of `prefill`.";

const BLOCKS: Record<string, () => string> = {
  codes: codeTables,
  explanations: codeSections,
  limits: limitTable,
  architectures: () =>
    [...FAMILIES.keys()]
      .sort()
      .map((name) => `\`${name}\``)
      .join(", "),
  cluster: () => keyTable("cluster"),
  job: () =>
    keyTable("job", {
      decode: AS_PREFILL,
      aggregated: AS_PREFILL,
      benchmarks: "",
      slurm: AS_IN_CLUSTER,
      kubernetes: AS_IN_CLUSTER,
      container: AS_IN_CLUSTER,
      network: AS_IN_CLUSTER,
      "logs-dir": "",
      env: "",
    }),
  host: () => keyTable("host"),
  observed: () => keyTable("observed"),
};

test.each([
  "docs/reference/codes.md",
  "docs/reference/diagnostics.md",
  "docs/reference/memory.md",
  "docs/reference/recipes.md",
])("%s is current", async (path) => {
  const page = readFileSync(join(ROOT, path), "utf8");
  const filled = page.replaceAll(
    /(<!-- generated: (\w+) -->\n)[^]*?(<!-- end -->)/g,
    (_, open, name, close) => `${open}\n${BLOCKS[name]!()}\n\n${close}`,
  );
  expect(page).toContain("<!-- generated: ");
  await expect(await format(filled, { filepath: path })).toMatchFileSnapshot(
    join(ROOT, path),
  );
});

test.each(Object.keys(RECIPE_SCHEMAS))(
  "the %s schema is current",
  async (kind: any) => {
    const text = jsonText(editorSchema(kind));
    await expect(await format(text, { parser: "json" })).toMatchFileSnapshot(
      join(ROOT, `docs/schemas/${kind}.json`),
    );
  },
);
