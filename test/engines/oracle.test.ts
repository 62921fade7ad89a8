// Real vLLM builds its configuration from the commands that rigsmith plans, and the two verdicts are compared.
import { cpSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { stringify } from "yaml";
import { afterAll, beforeAll, expect, test } from "vitest";
import { storedPlan } from "../../src/jobs/render/plan-json.js";
import {
  EXAMPLES,
  MODELS,
  planExample,
  type RecipeExample,
} from "../../src/project/explain/example.js";
import { outputOf } from "../support/processes.js";
import { ROOT, writeFiles } from "../support/project.js";
import { REFUSAL_CASES } from "../support/refusals.js";
import { MODELS as TINY, VLLM_BIN, offline } from "./engine-job.js";

/** Another release can be the judge: docs/testing.md says how. */
const { ORACLE_VERSION = "0.26", ORACLE_PYTHON = `${VLLM_BIN}/python` } =
  process.env;

/** The rules that vLLM decides before it touches a GPU, each with words of its refusal. */
const REFUSALS: Record<string, RegExp> = {
  "flag-conflict": /greater than or equal to max_num_seqs/,
  "model-mismatch": /Number of experts/,
  "batch-below-sequences": /greater than or equal to max_num_seqs/,
  "partial-prefills": /Partial Prefill/,
  "limit-above-its-ceiling": /max_cpu_loras/,
  "set-in-two-places": /mutually exclusive/,
  "graph-sizes": /consistent with the max value/,
  "custom-op-syntax": /custom op/,
  "overlap-back-end": /Microbatching/,
  "context-parallel-setting": /dcp_comm_backend/,
  "context-parallel-heads": /q per kv/,
  "layer-partition": /sum\(partitions\)/,
  "async-eplb": /async EPLB/,
  "elastic-experts": /Elastic EP/,
  "routed-experts": /return-routed-experts/,
  "nvfp4-cache": /nvfp4 KV cache/,
  "float16-model": /does not support float16/,
  "quantized-dtype": /not supported for quantization/,
  "quantization-mismatch": /does not match the quantization/,
  "retired-quantization": /deprecated/,
  "model-lacks-feature": /Pipeline parallelism is not supported/,
  "state-cache-setting": /Chunked prefill is required/,
  "speculation-incomplete": /num_speculative_tokens must be provided/,
  "draft-parallel-size": /draft_tensor_parallel_size/,
  "draft-length": /cannot be larger/,
  "lookup-range": /prompt_lookup_min/,
  "synthetic-acceptance": /synthetic_acceptance_length/,
  "no-mtp-layers": /Unsupported speculative method/,
  "mtp-depth": /divisible by n_predict/,
  "speculation-with-pipeline": /Pipeline parallelism is not supported/,
  "draft-slots": /does not allow any tokens/,
  "speculation-conflict": /async scheduling/,
  "expandable-segments": /expandable_segments/,
  "feature-needs-flag": /numa_bind/,
  "feature-conflict": /per-request-metrics/,
  "profiler-setting": /torch_profiler_dir/,
  "structured-output-setting": /disable_any_whitespace/,
  "bad-variable-value": /invalid literal/,
  "runner-conflict": /Model Runner V2/,
  "media-cache-setting": /renderer-num-workers/,
  "compilation-conflict": /Invalid backend/,
  "unreadable-checkpoint": /dynamic activation/,
  "load-time-quantization": /quantization_config is only supported/,
  "speculation-option": /only works with/,
  "media-setting": /non multimodal/,
  "refused-value": /must be ascending/,
  "loader-setting": /Unexpected extra config keys/,
  "malformed-variable": /Expected 'True' or 'False'/,
  "variable-conflict": /must be set together/,
};

const speculating = (method: string, more = {}) => ({
  method,
  num_speculative_tokens: 2,
  ...more,
});

/** What the random recipes are drawn from. */
const FLAGS: Record<string, unknown[]> = {
  "max-num-seqs": [8, 256, 4096],
  "max-num-batched-tokens": [128, 4096, 32768],
  "max-model-len": [2048, 32768],
  "enable-chunked-prefill": [true, false],
  "enable-prefix-caching": [true, false],
  "async-scheduling": [true, false],
  "enforce-eager": [true],
  dtype: ["float16", "bfloat16", "float32"],
  "kv-cache-dtype": ["fp8", "auto"],
  quantization: ["fp8"],
  "block-size": [16, 64],
  "enable-dbo": [true],
  "all2all-backend": ["deepep_low_latency", "allgather_reducescatter"],
  "enable-eplb": [true],
  "eplb-config": [{ num_redundant_experts: 8 }, { communicator: "pynccl" }],
  "decode-context-parallel-size": [2, 4],
  "enable-lora": [true],
  "enable-prompt-embeds": [true],
  "kv-sharing-fast-prefill": [true],
  "mamba-block-size": [64],
  "cudagraph-capture-sizes": [
    [8, 16],
    [64, 256],
  ],
  "max-cudagraph-capture-size": [16, 256],
  "compilation-config": [
    { cudagraph_mode: "NONE" },
    { cudagraph_mode: "FULL_DECODE_ONLY" },
  ],
  "speculative-config": [
    speculating("ngram"),
    speculating("mtp"),
    speculating("mtp", { parallel_drafting: true }),
    speculating("mtp", { disable_padded_drafter_batch: true }),
  ],
};

const randomRecipe = fc.record({
  model: fc.constantFrom("experts", "few-heads", "deepseek", "fp8", "hybrid"),
  role: fc.record({
    tp: fc.constantFrom(1, 2, 8),
    pp: fc.constantFrom(1, 1, 1, 2),
    "enable-expert-parallel": fc.constantFrom(true, true, false),
    args: fc
      .uniqueArray(fc.constantFrom(...Object.keys(FLAGS)), {
        minLength: 2,
        maxLength: 6,
      })
      .chain((names) =>
        fc.record(
          Object.fromEntries(
            names.map((name) => [name, fc.constantFrom(...FLAGS[name]!)]),
          ),
        ),
      ),
  }),
});

const dir = mkdtempSync(join(tmpdir(), "rigsmith-"));
afterAll(() => rmSync(dir, { recursive: true, force: true }));

/** The first process of a recipe, and the errors that rigsmith finds in it. */
function caseOf(example: Omit<RecipeExample, "bad" | "good">, text: string) {
  const { jobs, diagnostics } = planExample(example, text);
  const [first] = storedPlan(jobs[0]!).processes;
  const local = (word: string) =>
    word
      .replace("/models/model", join(dir, example.model!))
      .replace(/<node-\d+>/, "127.0.0.1");
  return {
    text: `${example.model}: ${text}`,
    errors: diagnostics
      // A key that the release lacks is only warned of, as builds are patched.
      .filter((d) => d.severity === "error" || d.code === "unknown-flag")
      .map((d) => `${d.code}: ${d.message}`),
    argv: first!.argv.slice(1).map(local),
    env: Object.fromEntries(
      Object.entries(first!.env)
        .filter(([name]) => /^(VLLM|PYTORCH)_/.test(name))
        .map(([name, value]) => [name, local(value)]),
    ),
    refusal: undefined as string | null | undefined,
  };
}

const pairs = [
  ...Object.entries(REFUSALS).map(([id, says]) => ({
    id,
    says,
    version: "0.26",
    example: EXAMPLES.get(id) as RecipeExample,
  })),
  ...REFUSAL_CASES,
]
  .filter(({ says, version }) => says && version === ORACLE_VERSION)
  .map(({ id, says, example }) => ({
    id,
    words: says,
    bad: caseOf(example, example.bad),
    good: caseOf(example, example.good),
  }));
const drawn = fc
  .sample(randomRecipe, {
    seed: Number(process.env.ORACLE_SEED ?? 1),
    numRuns: Number(process.env.ORACLE_RECIPES ?? 150),
  })
  .map(({ model, role }) =>
    caseOf(
      { model, given: `gpu: h200\nvllm-version: "${ORACLE_VERSION}"` },
      stringify({ aggregated: role }, { collectionStyle: "flow", lineWidth: 0 })
        .trim()
        .slice(2, -2),
    ),
  );

beforeAll(async () => {
  for (const [name, { config }] of MODELS) {
    cpSync(TINY.dense, join(dir, name), {
      recursive: true,
      filter: (file) => !file.endsWith(".safetensors"),
    });
    writeFiles(dir, { [`${name}/config.json`]: JSON.stringify(config) });
  }
  const cases = [...pairs.flatMap(({ bad, good }) => [bad, good]), ...drawn];
  writeFiles(dir, { "cases.json": JSON.stringify(cases) });
  await outputOf(
    offline(
      [
        ORACLE_PYTHON,
        "-B",
        `${ROOT}/scripts/vllm/judge_commands.py`,
        "cases.json",
        "verdicts.json",
      ],
      dir,
    ),
  );
  const verdicts = JSON.parse(readFileSync(`${dir}/verdicts.json`, "utf8"));
  for (const [index, one] of cases.entries()) one.refusal = verdicts[index];
});

test.each(pairs)(
  "$id: vLLM refuses the mistake, and takes the fix",
  ({ words, bad, good }) => {
    expect([bad.refusal, good.refusal]).toEqual([
      expect.stringMatching(words),
      null,
    ]);
  },
);

test("on random recipes, rigsmith and vLLM agree", () => {
  // The other rules are about what a worker does on its GPU.
  const isDecidable = (error: string) => error.split(":")[0]! in REFUSALS;
  const refused = drawn.filter(({ refusal }) => refusal);
  const taken = drawn.filter(({ refusal }) => !refusal);
  console.log(
    `vLLM refused ${refused.length} recipes, and took ${taken.length}`,
  );
  expect(Math.min(refused.length, taken.length)).toBeGreaterThan(
    drawn.length / 5,
  );
  expect({
    falseAlarms: taken.flatMap(({ text, errors }) =>
      errors.filter(isDecidable).map((error) => `${text} => ${error}`),
    ),
    missed: refused.flatMap(({ text, errors, refusal }) =>
      errors.length > 0 ? [] : `${text} => ${refusal?.slice(0, 250)}`,
    ),
  }).toEqual({ falseAlarms: [], missed: [] });
});
