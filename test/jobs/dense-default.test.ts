import { describe, expect, test } from "vitest";
import { JOB, jobFiles, plansOf } from "../support/jobs.js";

const SIZES = { num_hidden_layers: 4, num_attention_heads: 8 };

describe.each([
  ["vllm", "--enable-expert-parallel"],
  ["sglang", "--ep-size"],
])("expert parallel under %s", (engine, flag) => {
  const argvOf = (config: object, role: object = {}) =>
    plansOf({
      ...jobFiles({
        engine,
        model: { ...JOB.model, config: "m.json" },
        aggregated: { tp: 4, ...role },
      }),
      "recipes/jobs/m.json": JSON.stringify({ ...SIZES, ...config }),
    })[0].processes[0].argv;

  test("is off for a dense model, and refused if it is asked for", () => {
    const dense = { model_type: "llama" };
    expect(argvOf(dense)).not.toContain(flag);
    expect(() => argvOf(dense, { "enable-expert-parallel": true })).toThrow(
      "the model is dense",
    );
  });

  test.each([
    { model_type: "qwen3_moe", num_experts: 8 },
    { model_type: "mixtral" },
  ])("stays on for %j", (config) => {
    expect(argvOf(config)).toContain(flag);
  });
});
