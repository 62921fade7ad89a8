import fc from "fast-check";
import { format } from "prettier";
import { expect, test } from "vitest";
import { Document, isCollection, parse, visit } from "yaml";
import { editYaml } from "../../../src/hosts/observe/edit-yaml.js";

const SETTING = { path: ["a", "b"], value: "1 MiB", comment: "why" };

test.each([
  [
    "a:\n  x: 1 # c\n\n# d\nz: 1",
    "a:\n  x: 1 # c\n  b: 1 MiB # why\n\n# d\nz: 1",
  ],
  ["\ufeffa:\r\n    x: 1", "\ufeffa:\r\n    x: 1\r\n    b: 1 MiB # why"],
  ["a:\n  x: |\n    t\nz: 1\n", "a:\n  x: |\n    t\n  b: 1 MiB # why\nz: 1\n"],
  ["a:\n  x:\n  - 1\n", "a:\n  x:\n  - 1\n  b: 1 MiB # why\n"],
  ["a:\n  x:\nz: 1\n", "a:\n  x:\n  b: 1 MiB # why\nz: 1\n"],
  ["a:\n  b:\n  x: 1\n", "a:\n  b: 1 MiB # why\n  x: 1\n"],
  ["a:\n  b: null # c\n", "a:\n  b: 1 MiB # c\n"],
  ["a: &k\n  x: 1\n", "a: &k\n  x: 1\n  b: 1 MiB # why\n"],
  ["a: {x: 1}   # c\n", "# b: why\na: {x: 1, b: 1 MiB}   # c\n"],
  ["extends: y\n", "extends: y\na:\n  b: 1 MiB # why\n"],
  ["k: &k {x: 1}\na: *k\n", undefined],
])("edits %j", (before, after) => {
  expect(editYaml(before, SETTING)).toBe(after);
});

test("a list in another file is out of reach", () => {
  const setting = { path: ["gpus", 0, "memory"], value: "1" };
  expect(editYaml("extends: y\n", setting)).toBeUndefined();
});

test("in any style, an edit changes one value and keeps the comments", async () => {
  const word = fc.integer({ min: 1, max: 40 }).map((n) => "w".repeat(n));
  const map = fc.record(
    {
      kind: word,
      list: fc.array(word, { minLength: 1, maxLength: 2 }),
      last: word,
    },
    { requiredKeys: ["kind"], noNullPrototype: true },
  );
  const styles = fc.array(fc.constantFrom("", "", "flow", "flow", "comment"), {
    minLength: 12,
  });
  const paths = fc.constantFrom<(string | number)[]>(
    ["gpus", 0, "memory"],
    ["gpus", 1, "memory"],
    ["gpus", 2, "index"],
    ["seats", "a", "overhead"],
    ["seats", "b", "overhead"],
  );
  const pretty = (text: string) => format(text, { parser: "yaml" });
  await fc.assert(
    fc.asyncProperty(map, map, styles, paths, async (a, b, style, path) => {
      const data = JSON.stringify({ gpus: [a, b], seats: { a, b } });
      const document = new Document(JSON.parse(data));
      let count = 0;
      visit(document, (_, node) => {
        if (!isCollection(node) || node === document.contents) return;
        const chosen = style[count++];
        node.flow = chosen !== "";
        if (chosen === "comment") node.comment = " note";
      });
      const before = await pretty(document.toString());
      const after = editYaml(before, { ...SETTING, path })!;

      document.setIn(path, "1 MiB");
      expect(parse(after)).toEqual(document.toJS());
      expect(after.split("# note").length).toBe(before.split("# note").length);
    }),
    { seed: 1, numRuns: 100 },
  );
});
