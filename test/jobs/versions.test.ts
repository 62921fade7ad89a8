// An engine's version is never guessed in silence, in jobs and in seats.
import { describe, expect, test } from "vitest";
import { flagsOf, jobFiles, planOf } from "../support/jobs.js";
import { planFiles, type Files } from "../support/project.js";

const VLLM = "vllm/vllm-openai";
const SGLANG = "lmsysorg/sglang";

const said = (files: Files) =>
  planFiles(files).diagnostics.map((d) => `${d.severity} ${d.code}`);
const job = (image: string, rest: object = {}, args: object = {}) =>
  said({
    ...jobFiles({
      container: { runtime: "pyxis", image },
      aggregated: { tp: 4, args },
      ...rest,
    }),
    "recipes/jobs/setup.sh": "true\n",
  });
const seat = (image: string, { allow, ...rest }: any = {}, args: object = {}) =>
  said({
    "recipes/hosts/h.yaml": {
      gpus: [{ index: 0, memory: "24 GiB" }],
      stacks: { main: { dir: "/opt/main" } },
      allow,
      seats: {
        chat: {
          stack: "main",
          gpus: [0],
          model: "org/chat",
          port: 8001,
          bind: "127.0.0.1",
          "kv-cache": "4 GiB",
          overhead: "6 GiB",
          image,
          args,
          ...rest,
        },
      },
    },
  });

const MISMATCH = ["error image-mismatch"];
const NOTICE = ["warning unknown-version"];

describe.each([
  ["a job", job],
  ["a seat", seat],
])("vLLM in %s", (_, check) => {
  test.each([
    [`${VLLM}:v0.26.0`, undefined, []],
    [`${VLLM}:v0.35.1`, "0.35", []],
    [`${VLLM}:v0.26.0-cu130`, "v0.26.0", []],
    [`${VLLM}:nightly-0a1b2c3d`, "0.26", []],
    [`${VLLM}:latest@sha256:0a`, "0.26", []],
    ["team/vllm:1.2", "0.26", []],
    ["team/vllm-and-sglang:1.2", undefined, []],
    [`${VLLM}:v0.26.0`, "0.35", MISMATCH],
    [`${VLLM}:v0.26.0`, "0.26.1", MISMATCH],
    [`${VLLM}:v0.26.0`, "nightly", MISMATCH],
    [`${SGLANG}:v0.5.16`, undefined, MISMATCH],
    [`${SGLANG}:some-model`, undefined, MISMATCH],
    ["rocm/sglang-dev:20260101", undefined, MISMATCH],
    ["llm-d/llm-d-cuda:v0.8.0", "0.26", []],
    ["ai-dynamo/sglang-runtime:1.4.2", undefined, MISMATCH],
    [`${VLLM}:v0.36.0`, undefined, NOTICE],
    [`${VLLM}:v1.0.0`, "1.0", NOTICE],
    [`${VLLM}:nightly`, undefined, NOTICE],
    [`${VLLM}:latest`, "0.26", NOTICE],
    [`${VLLM}:some-model`, undefined, NOTICE],
    [`${VLLM}@sha256:0a`, undefined, NOTICE],
    [VLLM, undefined, NOTICE],
  ])("%s stated as %s gives %j", (image, version, expected) => {
    expect(check(image, { "vllm-version": version })).toEqual(expected);
  });

  test.each([
    ["v0.26.0", "error"],
    ["v0.35.0-cu130", "error"],
    ["v0.26.0-patched", "warning"],
    ["v0.30.0", "warning"],
  ])("a flag that %s lacks is an %s", (tag, severity) => {
    expect(check(`${VLLM}:${tag}`, {}, { "of-my-build": 1 })).toEqual([
      `${severity} unknown-flag`,
    ]);
  });

  test("that error is waived only with a reason", () => {
    const allowing = (allow: object) =>
      check(`${VLLM}:v0.26.0`, { allow }, { "of-my-build": 1 });
    expect(allowing(["unknown-flag"])).toEqual(["error unknown-flag"]);
    expect(allowing({ "unknown-flag": "a patch is mounted" })).toEqual([]);
  });

  test.each([
    { "enable-auto-tool-choice": true },
    { "max-num-seqs": 8, "speculative-config": { method: "ngram" } },
  ])("what 0.35 refuses only warns past it: %j", (args) => {
    const at = (tag: string) =>
      check(`${VLLM}:${tag}`, {}, args).filter(
        (line) => line !== "warning raw-speculation",
      );
    const [refusal = ""] = at("v0.35.0");
    expect(refusal).toMatch(/^error /);
    for (const tag of ["nightly", "v0.36.0", "v1.0.0"]) {
      expect(at(tag).sort()).toEqual(
        [...NOTICE, refusal.replace("error", "warning")].sort(),
      );
    }
  });
});

test("a setup script may add flags to a stock image", () => {
  expect(
    job(
      `${VLLM}:v0.26.0`,
      { "setup-script": "setup.sh" },
      { "of-my-build": 1 },
    ),
  ).toEqual(["warning unknown-flag"]);
});

test("vLLM 0.36's new flags are known in it alone", () => {
  const args = { "enable-prefill-hold": true };
  expect(job(`${VLLM}:v0.36.0`, {}, args)).toEqual(NOTICE);
  expect(job(`${VLLM}:v0.35.0`, {}, args)).toEqual(["error unknown-flag"]);
});

test("Dynamo's flags are those of `router-version`", () => {
  const router = { kind: "dynamo", args: { "ais-tp-size": 2 } };
  const at = (version: string) =>
    job(`${VLLM}:v0.26.0`, { router, "router-version": version });
  expect(at("1.6.1")).toEqual([]);
  expect(at("1.4.2")).not.toEqual([]);
});

describe("SGLang", () => {
  const engine = "sglang";

  test.each([
    [`${VLLM}:v0.26.0`, {}, MISMATCH],
    [`${SGLANG}:v0.5.16`, { "of-my-build": 1 }, ["error unknown-flag"]],
    [`${SGLANG}:v0.5.16`, { "disable-cuda-graph": true }, []],
    [`${SGLANG}:v0.5.20`, {}, NOTICE],
    [`${SGLANG}:v1.0.1`, { "c128-page-size": 16 }, NOTICE],
    [
      `${SGLANG}:v1.0.1`,
      { "of-my-build": 1 },
      [...NOTICE, "error unknown-flag"],
    ],
    [
      `${SGLANG}:v1.0.1`,
      { "disable-cuda-graph": true },
      [...NOTICE, "error flag-conflict"],
    ],
    [
      `${SGLANG}:v1.0.1`,
      { "attn-dp-size": 2 },
      [...NOTICE, "error owned-flag"],
    ],
  ])("%s with %j gives %j", (image, args, expected) => {
    expect(job(image, { engine }, args)).toEqual(expected);
  });

  test.each([
    ["0.5.16", true, "4 2 true -"],
    ["0.5-dev", true, "4 2 true -"],
    ["1.0", true, "4 - - 2"],
    ["nightly", true, "4 - - 2"],
    ["1.0", false, "2 2 - -"],
  ])("%s, with dp-attention %s, gets the sizes %s", (version, on, sizes) => {
    const aggregated = { tp: 2, dp: 2, "dp-attention": on };
    const plan = planOf({ engine, "engine-version": version, aggregated });
    const flags = flagsOf(plan.processes[0].argv);
    const names = ["tp-size", "dp-size", "enable-dp-attention", "attn-dp-size"];
    expect(names.map((name) => flags[name] ?? "-").join(" ")).toBe(sizes);
  });
});
