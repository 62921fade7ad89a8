import { describe, expect, test } from "vitest";
import { readTokenCount } from "../../src/engines/flags/index.js";
import { flagsOf } from "./flags-support.js";

describe("args", () => {
  test.each([
    ["max_model_len: 9280", ["--max-model-len", "9280"]],
    ["--max-model-len: '32,768'", ["--max-model-len", "32768"]],
    ["max-model-len: -1", ["--max-model-len", "-1"]],
    ["enforce-eager: yes", ["--enforce-eager"]],
    ["enable-prefix-caching: 'false'", ["--no-enable-prefix-caching"]],
    ["no-enable-prefix-caching: true", ["--no-enable-prefix-caching"]],
    ["no-enable-prefix-caching: false", ["--enable-prefix-caching"]],
    ["disable-log-stats: false", []],
    ["hf-token: true", ["--hf-token"]],
    ["cc: {mode: 0}", ["--compilation-config", '{"mode":0}']],
    [
      "compilation_config.cudagraph_mode: FULL",
      ["--compilation-config.cudagraph_mode", "FULL"],
    ],
    [
      "cudagraph-capture-sizes: [1, 2]",
      ["--cudagraph-capture-sizes", "1", "2"],
    ],
    ["allowed-origins: ['*']", ["--allowed-origins", '["*"]']],
    ["middleware: [a.b, c.d]", ["--middleware", "a.b", "--middleware", "c.d"]],
    ["revision: 1.10", ["--revision", "1.10"]],
    ["chat-template: '-x'", ["--chat-template=-x"]],
    ["kv-cache-memory: 22G", ["--kv-cache-memory", "22G"]],
  ])("%s", (line, argv) => {
    expect(flagsOf(`args:\n  ${line}`)).toMatchObject({ argv, codes: [] });
  });
});

describe("extra-args", () => {
  test.each([
    [
      "--max_model_len=32k --max-logprobs -1",
      ["--max-model-len=32k", "--max-logprobs", "-1"],
    ],
    ['-cc {"mode": 0} -O3', ["-cc", '{"mode": 0}', "-O3"]],
    [`--hf-overrides '{"a": "it's }"}'`, ["--hf-overrides", `{"a": "it's }"}`]],
    [`--hf-overrides='{"a": 1}'`, ['--hf-overrides={"a": 1}']],
    [
      '--chat-template "a $(b) c" \\ --enforce-eager',
      ["--chat-template", "a $(b) c", "--enforce-eager"],
    ],
    [
      "-cc.mode 0 -cc.custom_ops+ all",
      ["-cc.mode", "0", "-cc.custom_ops+", "all"],
    ],
    ["--served-model-name a b", ["--served-model-name", "a", "b"]],
    ["--gpu-memory-util 0.9", ["--gpu-memory-util", "0.9"]],
  ])("%s", (line, argv) => {
    expect(flagsOf(`extra-args: >-\n  ${line}`)).toMatchObject({
      argv,
      codes: [],
    });
  });

  test.each([
    ["--max-modle-len 1", "misspelt-flag", "did you mean `--max-model-len`?"],
    ["--max-num-seq 1", "misspelt-flag", "did you mean `--max-num-seqs`?"],
    ["-enforce-eager", "misspelt-flag", "did you mean `--enforce-eager`?"],
    ["--warp-drive 9", "unknown-flag", "import vllm-help"],
    ["--kv-cache-dtype fp8_e4n3", "misspelt-flag-value", "`fp8_e4m3`"],
    ["--kv-cache-dtype fp4", "unknown-flag-value", ""],
    ["--gpu-memory-utilization 90", "bad-flag-value", "`0.9`"],
    ["--max-num-seqs 0", "bad-flag-value", ""],
    ["--max-num-seqs", "bad-flag-value", "write one"],
    ["--kv-cache-memory-bytes 5.5G", "bad-flag-value", "`5905580032`"],
    [
      "--enable-prefix-caching false",
      "bad-flag-value",
      "`--no-enable-prefix-caching`",
    ],
    ["-cc {'mode': 0}", "bad-json", "double quotes"],
    ['-cc {"mode": 0 --enforce-eager', "bad-json", "brackets"],
    ['-cc {"cudagraph_mod": "FULL"}', "misspelt-flag", "`cudagraph_mode`"],
    ["--chat-template 'a --enforce-eager", "bad-extra-args", "end the word"],
    ["--max-num-seqs 1 2", "bad-extra-args", "start a flag"],
    ["--max-num-seqs 1 --max_num_seqs=2", "duplicate-flag", "keep one"],
    ["--enforce-eager --no-enforce-eager", "duplicate-flag", "keep one"],
    ['-cc {"mode": 0} -cc.backend eager', "duplicate-flag", "drops the JSON"],
    ["-tp 2", "owned-flag", "use `tp`"],
    ["--tensor-parallel 2", "owned-flag", "use `tp`"],
    ["--no-enable-expert-parallel", "owned-flag", "use its key"],
  ])("%s is reported", (line, code, hint) => {
    const { codes, diagnostics } = flagsOf(`extra-args: >-\n  ${line}`);
    expect(codes).toEqual([code]);
    expect(diagnostics[0]?.hint ?? "").toContain(hint);
  });
});

describe("layers", () => {
  const base = {
    "base.yaml": `extra-args: '--max-num-seqs 16 -cc {"mode":0,"backend":"eager"}'`,
  };

  test("a nearer setting replaces an inherited one", () => {
    const { argv, codes } = flagsOf(
      "extends: base.yaml\nargs: {max-num-seqs: 64}",
      base,
    );
    expect([codes, argv.slice(0, 3)]).toEqual([
      [],
      ["--max-num-seqs", "64", "-cc"],
    ]);
  });

  test("a nearer dotted key changes that key alone", () => {
    const { argv } = flagsOf(
      "extends: base.yaml\nargs: {compilation-config.mode: 3}",
      base,
    );
    expect(argv.slice(0, 2)).toEqual([
      "--compilation-config",
      '{"mode":3,"backend":"eager"}',
    ]);
  });

  test("twice in one file is an error", () => {
    const yaml = "args: {max-num-seqs: 64}\nextra-args: --max-num-seqs 64";
    expect(flagsOf(yaml).codes).toEqual(["duplicate-flag"]);
  });
});

test.each([
  ["32k", 32_000],
  ["32K", 32_768],
  ["auto", undefined],
  ["-1", undefined],
])("max-model-len %s counts %s tokens", (typed, tokens) => {
  const { flags } = flagsOf(`args: {max-model-len: ${typed}}`);
  expect(readTokenCount(flags[0])).toBe(tokens);
});

test("refuses more flags than the limit", () => {
  expect(flagsOf(`extra-args: ${"--a 1 ".repeat(1001)}`).codes).toEqual([
    "over-limit",
  ]);
});
