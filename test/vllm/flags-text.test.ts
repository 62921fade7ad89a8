import fc from "fast-check";
import { expect, test } from "vitest";
import { flagsOf } from "./flags-support.js";

const RUNS = { seed: 5, numRuns: 300 };
const awkward = fc.string({
  unit: fc.constantFrom(
    ..."ab -=.'\"\\{}[]$()#\n\té".split(""),
    "--",
    "<%",
    "{{",
  ),
});

test("a value under args reaches vLLM as typed", () => {
  fc.assert(
    fc.property(awkward, (text) => {
      const { argv, codes } = flagsOf(
        JSON.stringify({ args: { "chat-template": text } }),
      );
      expect(codes).toEqual([]);
      expect([
        ["--chat-template", text],
        [`--chat-template=${text}`],
      ]).toContainEqual(argv);
    }),
    RUNS,
  );
});

test("JSON in extra-args is one word, with or without quotes", () => {
  const quote = fc.constantFrom("", "'", '"');
  fc.assert(
    fc.property(awkward, awkward, quote, (key, value, mark) => {
      const json = JSON.stringify({ [key]: [value] }, null, 1);
      const line = `--hf-overrides ${mark}${json}${mark} --enforce-eager`;
      expect(flagsOf(JSON.stringify({ "extra-args": line }))).toMatchObject({
        argv: ["--hf-overrides", json, "--enforce-eager"],
        codes: [],
      });
    }),
    RUNS,
  );
});

test("no word of extra-args is lost without an error", () => {
  fc.assert(
    fc.property(awkward, (text) => {
      const { argv, diagnostics } = flagsOf(
        JSON.stringify({ "extra-args": text }),
      );
      const lettersOf = (words: string) =>
        words.replaceAll(/[^abé]/g, "").length;
      const isRefused = diagnostics.some(
        ({ severity }) => severity === "error",
      );
      expect(isRefused || lettersOf(argv.join()) === lettersOf(text)).toBe(
        true,
      );
    }),
    RUNS,
  );
});
