import { expect, test } from "vitest";
import { OVERSIZED } from "../support/oversized.js";
import { planFiles } from "../support/project.js";

test.each(Object.entries(OVERSIZED))(
  "refuses a project past the limit on %s",
  (_, files) => {
    const cluster = { "recipes/clusters/c.yaml": "gpus-per-node: 4" };
    const { diagnostics } = planFiles({ ...cluster, ...files });
    expect(diagnostics.map(({ code }) => code)).toEqual(["over-limit"]);
  },
);

test("refuses more job files than the limit without reading them", () => {
  const files = Array.from({ length: 5001 }, (_, i) => [
    `recipes/jobs/${i}.yaml`,
    "[",
  ]);
  const { diagnostics } = planFiles(Object.fromEntries(files));
  expect(diagnostics).toMatchObject([{ code: "over-limit" }]);
});
