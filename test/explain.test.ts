import { expect, test } from "vitest";
import { hasErrors } from "../src/diagnostics/diagnostic.js";
import { formatText } from "../src/diagnostics/format.js";
import { ruleCodes } from "../src/engines/vllm/rules/index.js";
import { allCodes } from "../src/project/codes.js";
import { EXAMPLES, planExample } from "../src/project/explain/example.js";
import { explanation } from "../src/project/explain/explain.js";

const recipes = [...EXAMPLES].flatMap(([id, example]) =>
  "bad" in example ? [[id, example] as const] : [],
);

test.each(recipes)(
  "%s: the mistake gives the code, and the fix does not",
  (id, example) => {
    const bad = planExample(example, example.bad).diagnostics;
    expect(bad, formatText(bad)).toContainEqual(
      expect.objectContaining({
        code: id,
        severity: allCodes().find((code) => code.id === id)?.severity,
      }),
    );
    const good = planExample(example, example.good).diagnostics;
    expect(
      [hasErrors(good), good.some(({ code }) => code === id)],
      formatText(good),
    ).toEqual([false, false]);
  },
);

test("every rule has a recipe as its example, and no code is defined twice", () => {
  const rules = Object.values(ruleCodes).flatMap(Object.keys);
  expect(recipes.map(([id]) => id)).toEqual(expect.arrayContaining(rules));
  const ids = allCodes().map(({ id }) => id);
  expect(ids.filter((id) => rules.includes(id)).sort()).toEqual(rules.sort());
  expect([...EXAMPLES.keys()].filter((id) => !ids.includes(id))).toEqual([]);
});

test("a code without an example is explained by its definition", () => {
  expect(
    explanation({ id: "new", severity: "warning", summary: "It is new." }),
  ).toBe("A warning. It is new.");
});
