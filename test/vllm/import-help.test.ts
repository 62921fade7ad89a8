import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parseHelpText } from "../../src/engines/flags/help-text.js";
import { readTree, rigsmith, tempProject } from "../support/project.js";
import { flagsOf } from "./flags-support.js";

const HELP = readFileSync("test/fixtures/vllm-help.txt", "utf8");
const IMPORT = ["import", "vllm-help", "help.txt", "--version"];

test("reads names, aliases, negations, arity and choices", () => {
  expect(parseHelpText(HELP, {})).toEqual({
    "warp-drive": { kind: "boolean" },
    "enable-shields": {
      kind: "boolean",
      aliases: ["-es"],
      negations: ["--no-enable-shields", "--disable-shields"],
    },
    "core-mode": { kind: "text", choices: ["cold", "hot"] },
    "deck-ids": { kind: "text", arity: "+" },
    phaser: { kind: "text", aliases: ["-ph"], arity: "?" },
    "kv-cache-dtype": {
      kind: "text",
      choices: ["auto", "fp8", "fp5_wide"],
      open: true,
    },
    "max-num-seqs": { kind: "text" },
  });
});

test("an imported build's flags pass, and their typos do not", () => {
  const dir = tempProject({
    "help.txt": HELP.replaceAll("\n", "\r\n"),
    "site/recipes/.keep": "",
  });
  const { status, stdout } = rigsmith(dir, [
    ...IMPORT,
    "v0.36.0",
    "-C",
    "site",
  ]);
  expect([status, stdout]).toEqual([
    0,
    expect.stringContaining("Wrote recipes/vllm/0.36.0.json: 7 flags"),
  ]);

  const codesOf = (line: string) =>
    flagsOf(`vllm-version: 0.36\nextra-args: ${line}`, readTree(`${dir}/site`))
      .codes;
  expect(
    codesOf("--warp-drive --kv-cache-dtype fp5_wide --enforce-eager"),
  ).toEqual([]);
  expect(codesOf("--warp-drvie --core-mode hott --max-num-seqs 0")).toEqual([
    "misspelt-flag",
    "misspelt-flag-value",
    "bad-flag-value",
  ]);
});

test.each([
  ["bash: vllm: command not found", "0.36", 1, "this text lists no flags"],
  [HELP, "../0.36", 2, "must be a version"],
])(
  "refuses bad input and writes nothing (%#)",
  (help, version, exit, message) => {
    const dir = tempProject({ "help.txt": help });
    const { status, stderr } = rigsmith(dir, [...IMPORT, version]);
    expect([status, stderr]).toEqual([exit, expect.stringContaining(message)]);
    expect(Object.keys(readTree(dir))).toEqual(["help.txt"]);
  },
);

test.each([
  "{",
  '{"format": 2}',
  '{"format":1,"version":"1","flags":{"a":{"kind":"?"}}}',
])("reports the catalogue %s", (text) => {
  expect(flagsOf("args: {}", { "recipes/vllm/0.36.json": text }).codes).toEqual(
    ["bad-catalogue"],
  );
});
