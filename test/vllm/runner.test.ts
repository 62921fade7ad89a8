// The model runner and the batch that the memory model assumes, held to `VllmConfig.use_v2_model_runner` of vLLM 0.26.
import { expect, test } from "vitest";
import { hostOf, planOf } from "../hosts/support.js";
import { MODELS, estimateOf } from "../models/support.js";
import { jobFiles } from "../support/jobs.js";
import { messagesOf, renderFiles } from "../support/project.js";

const RUNNER = "VLLM_USE_V2_MODEL_RUNNER";
const [DENSE, MIXTURE] = ["Llama-3.1-8B", "Qwen3-30B-A3B"];
const NGRAM = '--speculative-config {"method":"ngram"}';
const DSPARK = '--speculative-config {"method":"dspark"}';

test.each([
  [DENSE, "", undefined, "0.26", true],
  [DENSE, "", "0", "0.26", false],
  [DENSE, NGRAM, undefined, "0.26", false],
  [DENSE, "--enable-prompt-embeds", undefined, "0.26", false],
  [DENSE, "--runner pooling", undefined, "0.26", false],
  [DENSE, "", undefined, "0.20", false],
  [DENSE, "", "1", "0.20", true],
  [DENSE, "", "1", "0.11", false],
  [MIXTURE, "", undefined, "0.26", false],
  [MIXTURE, "", "1", "0.26", true],
  [MIXTURE, "", "2", "0.26", true],
  [MIXTURE, DSPARK, undefined, "0.26", true],
  [MIXTURE, "", undefined, "0.35", true],
])(
  "%s %s with the variable at %s in %s: V2 is %s",
  (model, words, value, version, isV2) => {
    const environment = new Map(value ? [[RUNNER, { value }]] : []);
    const { inputs } = estimateOf(model, words, { environment, version });
    expect(inputs.hasNewRunner).toBe(isV2);
  },
);

test("a low-latency all-to-all has a batch of 256 tokens", () => {
  const { inputs } = estimateOf(
    MIXTURE,
    "--all2all-backend deepep_low_latency",
    { dp: 2, expertParallel: true },
  );
  expect([inputs.batchTokens, inputs.requests]).toEqual([256, 256]);
});

const CONFIG = { "recipes/m.json": JSON.stringify(MODELS[DENSE]) };
const MODEL = { name: "org/m", config: "../m.json" };
const job = (env: object) => ({
  ...jobFiles(
    { model: MODEL, "vllm-version": "0.26", aggregated: { tp: 1, env } },
    { "gpus-per-node": 1, gpu: "h100-80gb" },
  ),
  ...CONFIG,
});

test("a role's variable reaches its estimate", () => {
  const readme = (env: object) =>
    renderFiles(job(env))
      .get("jobs/job/README.md")!
      .text.match(/[\d,.]+ (?:GiB|tokens)/g);
  expect(readme({ [RUNNER]: 1 })).toEqual(readme({}));
  expect(readme({ [RUNNER]: 0 })).not.toEqual(readme({}));
});

test("a seat's variable reaches its estimate", () => {
  const used = (env: object) => {
    const seat = {
      model: MODEL,
      "vllm-version": "0.26",
      "kv-cache": "20 GiB",
      overhead: undefined,
      env,
    };
    return planOf(hostOf([{ index: 0, type: "h100-80gb" }], { seat }), CONFIG)
      .gpus;
  };
  expect(used({ [RUNNER]: 1 })).toEqual(used({}));
  expect(used({ [RUNNER]: 0 })).not.toEqual(used({}));
});

test("a word in the variable stops vLLM", () => {
  expect(messagesOf(job({ [RUNNER]: "on" }))).toContain(
    "error[bad-variable-value]",
  );
});
