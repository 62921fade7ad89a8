// Real vLLM builds its configuration from the commands that rigsmith plans, and the two verdicts are compared.
import fc from "fast-check";
import { stringify } from "yaml";
import { beforeAll, expect, test } from "vitest";
import { compareVersions } from "../../src/engines/version.js";
import { ask } from "../../src/probe/ask.js";
import { questionOf, type Answer } from "../../src/probe/question.js";
import {
  EXAMPLES,
  loadExample,
  type RecipeExample,
} from "../../src/project/explain/example.js";
import { subjectsOf } from "../../src/project/probe.js";
import { REFUSAL_CASES } from "../support/refusals.js";
import { VLLM_BIN, offlinePython } from "./engine-job.js";

/** Another release can be the judge: docs/contributing/testing.md says how. */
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

/** The first process of a recipe, and the errors that rigsmith finds in it. */
function caseOf(example: Omit<RecipeExample, "bad" | "good">, text: string) {
  const project = loadExample(example, text);
  const [first] = subjectsOf(project);
  return {
    text: `${example.model}: ${text}`,
    errors: project.log
      .list()
      // A key that the release lacks is only warned of, as builds are patched.
      .filter((d) => d.severity === "error" || d.code === "unknown-flag")
      .map((d) => `${d.code}: ${d.message}`),
    // With no suspects, no time goes on finding the flag at fault.
    question: { ...questionOf(first!), suspects: [] },
    answer: {} as Answer,
  };
}

const known = [
  ...Object.entries(REFUSALS).map(([id, says]) => ({
    id,
    says,
    version: "0.26",
    example: EXAMPLES.get(id) as RecipeExample,
  })),
  ...REFUSAL_CASES,
].filter(({ says }) => says);
// A release with no cases of its own is given those of the last one before it, so that none is lost unseen.
const release = known
  .map(({ version }) => version as string)
  .filter((version) => compareVersions(version, ORACLE_VERSION) <= 0)
  .sort(compareVersions)
  .at(-1);
const pairs = known
  .filter(({ version }) => version === release)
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

const cases = [...pairs.flatMap(({ bad, good }) => [bad, good]), ...drawn];

beforeAll(async () => {
  const questions = cases.map(({ question }) => question);
  const answers = await ask(offlinePython(ORACLE_PYTHON), questions);
  for (const [index, one] of cases.entries()) one.answer = answers[index]!;
});

test("the judge is the release that was named, and has cases", () => {
  const { version = "none", said } = drawn[0]!.answer;
  expect(compareVersions(version, ORACLE_VERSION), said).toBe(0);
  expect(pairs.length).toBeGreaterThan(0);
});

test.each(pairs)(
  "$id: vLLM refuses the mistake, and takes the fix",
  ({ words, bad, good }) => {
    expect(bad.answer.said).toMatch(new RegExp(words));
    expect([bad.answer.verdict, good.answer.said]).toEqual([
      "refused",
      undefined,
    ]);
  },
);

test("on random recipes, rigsmith and vLLM agree", () => {
  // The other rules are about what a worker does on its GPU.
  const isDecidable = (error: string) => error.split(":")[0]! in REFUSALS;
  const [refused, taken, unsure] = ["refused", "taken", "unsure"].map((kind) =>
    drawn.filter(({ answer }) => answer.verdict === kind),
  ) as [typeof drawn, typeof drawn, typeof drawn];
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
    missed: refused.flatMap(({ text, errors, answer }) =>
      errors.length > 0 ? [] : `${text} => ${answer.said?.slice(0, 250)}`,
    ),
    unsure: unsure.map(({ text, answer }) => `${text} => ${answer.said}`),
  }).toEqual({ falseAlarms: [], missed: [], unsure: [] });
});
