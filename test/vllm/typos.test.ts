import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { flagsOf } from "./flags-support.js";

const read = (name: string) =>
  JSON.parse(readFileSync(`src/engines/vllm/catalogues/${name}.json`, "utf8"));
const errorsOf = (line: string, version = "") =>
  flagsOf(
    `${version && `vllm-version: ${version}\n`}extra-args: ${JSON.stringify(line)}`,
  ).diagnostics.filter(({ severity }) => severity === "error");

test.each([
  ["--max-model-length 1", "--max-model-len"],
  ["--max-num-sequences 1", "--max-num-seqs"],
  ["--gpu-mem-utilization 0.9", "--gpu-memory-utilization"],
  ["--gpu-memory-utilisation 0.9", "--gpu-memory-utilization"],
  ["--enable-prefix-cache", "--enable-prefix-caching"],
  ["--no-enable-prefix-cachng", "--no-enable-prefix-caching"],
  ["--no-disable-log-stats", "--disable-log-stats"],
  ["--kv-cache-type fp8", "--kv-cache-dtype"],
  ["--kvcache-dtype fp8", "--kv-cache-dtype"],
  ["--Enforce-Eager", "--enforce-eager"],
  ["--dcp 2", "-dcp"],
  ["--dtype bf16", "bfloat16"],
  ["--dtype bfloat61", "bfloat16"],
  ["--dtype AUTO", "auto"],
  ["--kv-cache-dtype FP8", "fp8"],
  ["--kv-cache-dtype pf8", "fp8"],
  ["--kv-cache-dtype fp88", "fp8"],
  ["--kv-cache-dtype fp8-e4m3", "fp8_e4m3"],
  ["--kv-cache-dtype fp8_e4m", "fp8_e4m3"],
  ["--attention-backend FLASHINFR", "FLASHINFER"],
  ["--all2all-backend deepep_low_latnecy", "deepep_low_latency"],
  ['-cc {"cudagraph_mode":"FULL_DECODE_ONY"}', "FULL_DECODE_ONLY"],
  ['--kv-transfer-config {"kv_connector":"NixlConector"}', "NixlConnector"],
])("%s is a typo of %s", (line, meant) => {
  expect(errorsOf(line).map(({ hint }) => hint)).toEqual([
    `did you mean \`${meant}\`?`,
  ]);
});

test.each([
  "--tokenizer-mode deepseek_v5",
  "--reasoning-parser qwen4",
  "--kv-cache-dtype fp4",
  "--attention-backend TRITON_DSA",
  "--attention-backend my_plugin.backends.Fast",
  "--moe-backend flashinfer_cutile",
  "--min-num-seqs 1",
  "--dbo-encode-token-threshold 1",
  "--device cuda",
  "--swap-space 4",
  "--cuda-graph-sizes 8",
  "--quantization gptq_marlin_24",
])("%s may be real, and is no error", (line) => {
  expect(errorsOf(line)).toEqual([]);
});

describe.each([
  ["0.26.0", "0.35.0"],
  ["0.35.0", "0.26.0"],
  ["0.35.0", ""],
  ["0.26.0", ""],
])("the names of %s, read as version '%s'", (from, version) => {
  test("give no error", () => {
    const specs = Object.entries<any>(read(from).flags);
    const lines = specs.flatMap(([name, { kind, choices }]) =>
      kind === "boolean"
        ? `--${name}`
        : (choices ?? []).map((c: string) => `--${name} ${c}`),
    );
    const errors = lines.flatMap((line) => errorsOf(line, version));
    expect(errors.filter(({ code }) => code !== "owned-flag")).toEqual([]);
  });
});

test("a flag of another release is a warning that names the catalogue", () => {
  const { diagnostics } = flagsOf(
    "vllm-version: 0.30\nargs: {monokernel: true}",
  );
  expect(diagnostics).toMatchObject([
    {
      severity: "warning",
      message: "`--monokernel` is not a flag of vLLM 0.26.0",
    },
  ]);
});
