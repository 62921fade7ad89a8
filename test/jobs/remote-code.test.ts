// A model's own code runs only where the recipe asks for it.
import { describe, expect, test } from "vitest";
import { JOB, jobFiles, planOf } from "../support/jobs.js";
import { planFiles } from "../support/project.js";

const TRUST = { args: { "trust-remote-code": true } };
const EVAL = { tasks: ["gsm8k"], chat: false };
const ENGINES = ["vllm", "sglang"];

describe.each([
  ["vllm", "llm-d", "vllm"],
  ["vllm", "dynamo", "inferencex"],
  ["vllm", "vllm-router", "vllm"],
  ["sglang", "sglang-router", "sglang"],
  ["sglang", "dynamo", "sglang"],
])("%s behind %s, with the client %s", (engine, kind, client) => {
  const jobWith = (aggregated: object) => ({
    engine,
    router: { kind },
    benchmark: { ...JOB.benchmark, client },
    eval: EVAL,
    aggregated,
  });
  const planWith = (aggregated: object) => planOf(jobWith(aggregated));
  const blocksCode = (aggregated: object) =>
    planFiles(
      jobFiles(jobWith(aggregated)),
    ).jobs[0]!.work.benchmarks[0]!.points[0]!.command.env.some(
      ({ name }) => name === "HF_MODULES_CACHE",
    );

  test("no program is told to trust", () => {
    const plan = JSON.stringify(planWith({}));
    expect(plan).not.toMatch(/--trust-remote-code|trust_remote_code/);
    expect(blocksCode({})).toBe(client === "sglang");
  });

  test("asking once reaches the engine and the tokenizers", () => {
    const plan = planWith(TRUST);
    expect(plan.processes[0].argv).toContain("--trust-remote-code");
    expect(blocksCode(TRUST)).toBe(false);
    expect(plan.benchmark.argv.includes("--trust-remote-code")).toBe(
      client !== "sglang",
    );
    expect(plan.eval.argv.join(" ").includes("trust_remote_code=True")).toBe(
      client !== "inferencex",
    );
  });
});

test("Dynamo's front end follows where it loads the tokenizer in Python", () => {
  const router = { kind: "dynamo", args: { "dyn-chat-processor": "vllm" } };
  const argvWith = (aggregated: object) =>
    planOf({ router, aggregated }).services.find(
      ({ name }: any) => name === "dynamo-frontend",
    ).argv;
  expect(argvWith(TRUST)).toContain("--trust-remote-code");
  expect(argvWith({})).not.toContain("--trust-remote-code");
});

describe.each(ENGINES)("%s and model.config", (engine) => {
  const auto_map = { AutoConfig: "own.Config" };
  const said = (config: object, aggregated: object = {}) =>
    planFiles({
      ...jobFiles({
        engine,
        model: { ...JOB.model, config: "m.json" },
        aggregated,
      }),
      "recipes/jobs/m.json": JSON.stringify(config),
    })
      .diagnostics.filter(({ code }) => code === "remote-code")
      .map(({ severity }) => severity);

  test.each([
    [{ model_type: "in_house", auto_map }, ["error"]],
    [{ model_type: "kimi_k2", auto_map }, ["warning"]],
    [{ model_type: "deepseek_v3", auto_map }, []],
    [{ model_type: "deepseek_v32", auto_map }, []],
    [{ model_type: "phi3", auto_map }, []],
    [{ model_type: "in_house" }, []],
  ])("%j gives %j", (config, severities) => {
    expect(said(config)).toEqual(severities);
    expect(said(config, TRUST)).toEqual([]);
  });
});
