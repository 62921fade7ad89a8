// Mistakes that vLLM's configuration takes, and that only a boot refuses.
import { expect, test, type TestContext } from "vitest";
import { planExample } from "../../src/project/explain/example.js";
import { until } from "../support/processes.js";
import { Machine } from "../system/rig/machine.js";
import {
  CPU_ENV,
  MODELS,
  SHORT_SWEEP,
  TINY_ARGS,
  VLLM_BIN,
} from "./engine-job.js";

const MENDED = {
  ...TINY_ARGS,
  "block-size": 128,
  "num-gpu-blocks-override": 16,
  "logits-processors": [
    "vllm.v1.sample.logits_processor.builtin:MinPLogitsProcessor",
  ],
};

/** What rigsmith refuses of these settings, and real vLLM started with them. */
async function boot(context: TestContext, changed: object, env: object) {
  const args = { ...MENDED, ...changed };
  const { diagnostics } = planExample(
    {
      model: "experts",
      given: `vllm-version: "0.26"\nbenchmark: ${JSON.stringify(SHORT_SWEEP)}`,
    },
    `aggregated: ${JSON.stringify({ args, env })}`,
  );
  const flags = Object.entries(args).map(([name, value]: [string, unknown]) => {
    const [one] = [value].flat();
    if (one === true) return `--${name}`;
    return `--${name}=${typeof one === "string" ? one : JSON.stringify(one)}`;
  });
  const machine = await Machine.start();
  context.onTestFinished(() => machine.stop());
  const serve = [`${VLLM_BIN}/vllm`, "serve", MODELS.experts, ...flags];
  return {
    errors: diagnostics.flatMap((d) => (d.severity === "error" ? d.code : [])),
    engine: machine.spawn(serve, {
      env: { ...CPU_ENV, VLLM_HOST_IP: "127.0.0.1", ...env },
    }),
  };
}

test.for([
  {
    id: "too-few-blocks",
    args: { "num-gpu-blocks-override": 4 },
    says: /KV cache is needed, which is larger than/,
  },
  {
    id: "retention-interval",
    env: { VLLM_PREFIX_CACHE_RETENTION_INTERVAL: "1024" },
    says: /no sliding-window or Mamba/,
  },
  {
    id: "malformed-variable",
    env: { VLLM_LOGGING_LEVEL: "verbose" },
    says: /Unknown level/,
  },
  {
    id: "speculation-conflict",
    args: {
      "speculative-config": { method: "ngram", num_speculative_tokens: 2 },
    },
    says: /logits processors are not supported/,
  },
])("$id: vLLM does not boot", async ({ id, args, env, says }, context) => {
  const { errors, engine } = await boot(context, args ?? {}, env ?? {});
  expect(errors).toEqual([id]);
  const { status, output } = await engine.done;
  expect(output).toMatch(says);
  expect(status).not.toBe(0);
});

test("with all of these fixed, vLLM boots", async (context) => {
  const env = { VLLM_LOGGING_LEVEL: "info" };
  const { errors, engine } = await boot(context, {}, env);
  expect(errors).toEqual([]);
  await until(
    () => engine.output(),
    () => engine.output().includes("Application startup complete"),
    300,
  );
});
