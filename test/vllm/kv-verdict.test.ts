import { describe, expect, test } from "vitest";
import { card, hostOf, planOf } from "../hosts/support.js";
import { jobFiles } from "../support/jobs.js";
import {
  planFiles,
  rigsmith,
  tempProject,
  type Files,
} from "../support/project.js";

// On each of two GPUs, a token takes 20 layers x 2 x 1 head x 64 x 2 = 5,120 bytes.
const TOKEN = 5120;
const CONFIG = JSON.stringify({
  num_hidden_layers: 20,
  num_attention_heads: 4,
  num_key_value_heads: 1,
  head_dim: 64,
  max_position_embeddings: 4096,
});
const MODEL = { name: "org/model", path: "/m", config: "../config.json" };

function codesOf(files: Files) {
  const { diagnostics } = planFiles({
    ...files,
    "recipes/config.json": CONFIG,
  });
  return diagnostics.map(({ code }) => code);
}

function asJob(pin: number, words: string, version?: string) {
  const engine = {
    tp: 2,
    "enable-expert-parallel": false,
    "extra-args": `--kv-cache-memory-bytes ${pin} ${words}`,
  };
  const job = {
    model: MODEL,
    "vllm-version": version,
    prefill: engine,
    decode: engine,
  };
  return codesOf(jobFiles(job)).includes("pinned-kv-too-small");
}

function seatHost(pin: number | string, words: string, version?: string) {
  const chat = {
    gpus: [0, 1],
    image: "own/image",
    model: MODEL,
    "vllm-version": version,
    "kv-cache": pin,
    "extra-args": words,
  };
  return hostOf([card(0, 24_576), card(1, 24_576)], { chat });
}

function seatFaults(pin: number, words: string, version?: string) {
  const files = {
    "recipes/hosts/h.yaml": seatHost(pin, words, version),
    "recipes/config.json": CONFIG,
  };
  return planFiles(files).diagnostics.flatMap(({ code, message }) =>
    code === "kv-too-small" ? message : [],
  );
}

/** Whether the seat could not even boot. */
function asSeat(pin: number, words: string, version?: string) {
  return seatFaults(pin, words, version).some(
    (message) => !message.includes("it would boot"),
  );
}

test("a pin of exactly one request lacks the block that vLLM keeps back", () => {
  expect(seatFaults(4096 * TOKEN, "--seed 1").join()).toContain(
    "would wait for ever",
  );
  expect(seatFaults(4112 * TOKEN - 1, "--seed 1")).toHaveLength(1);
  expect(seatFaults(4112 * TOKEN, "--seed 1")).toEqual([]);
  const plan = planOf(seatHost("4096 tokens", "--seed 1"), {
    "recipes/config.json": CONFIG,
  });
  expect(plan.seats[0]).toMatchObject({
    kvBytes: 4112 * TOKEN,
    kvTokens: 4112,
  });
});

function underKv(pin: number, words: string, version?: string) {
  const options = `--tp 2 --bytes ${pin} ${words.replace("-dcp", "--dcp")} ${version ? `--vllm-version ${version}` : ""}`;
  const dir = tempProject({ "config.json": CONFIG });
  const { stderr } = rigsmith(dir, [
    "kv",
    "config.json",
    ...options.trim().split(/ +/),
  ]);
  return stderr.includes("only if max-model-len is lowered");
}

type Refuses = typeof asJob;

/** The verdicts on the pin that just holds one request, and on a byte less. */
const around = (
  refuses: Refuses,
  pin: number,
  words: string,
  version?: string,
) => [refuses(pin, words, version), refuses(pin - 1, words, version)];

describe.each([
  ["a job", asJob],
  ["a seat", asSeat],
  ["`kv`", underKv],
])("%s needs whole blocks for one request", (_, refuses) => {
  test.each([
    ["--kv-cache-dtype auto", 4096 * TOKEN],
    ["--max-model-len 4001", 4016 * TOKEN],
    ["--max-model-len 4001 -dcp 2", 2016 * TOKEN],
    [
      "--max-model-len 4001 --block-size 128 --kv-cache-dtype fp8",
      2048 * TOKEN,
    ],
  ])("with %s", (words, pin) => {
    expect(around(refuses, pin, words)).toEqual([false, true]);
  });
});

test.each([asSeat, underKv])(
  "blocks hold 64 tokens from vLLM 0.34 (%#)",
  (refuses) => {
    expect(
      around(refuses, 4032 * TOKEN, "--max-model-len 4001", "0.34"),
    ).toEqual([false, true]);
  },
);

test("a job's blocks hold 64 tokens from vLLM 0.34", () => {
  expect(around(asJob, 4032 * TOKEN, "--max-model-len 4001", "0.34")).toEqual([
    false,
    true,
  ]);
});

test.each([asJob, asSeat])(
  "a draft model can only add to the least pin (%#)",
  (refuses) => {
    const words = "-sc.method mtp -sc.num_speculative_tokens 1";
    expect(around(refuses, 4096 * TOKEN, words)).toEqual([false, true]);
  },
);

test.each([asJob, asSeat])(
  "no length is assumed for a changed model (%#)",
  (refuses) => {
    const words = '--hf-overrides {"max_position_embeddings":2048}';
    expect(refuses(2048 * TOKEN, words)).toBe(false);
  },
);

test("context parallel ranks share a seat's tokens", () => {
  const host = seatHost("8192 tokens", "-dcp 2");
  const [seat] = planOf(host, { "recipes/config.json": CONFIG }).seats;
  expect(seat).toMatchObject({ kvBytes: 4096 * TOKEN, kvTokens: 8192 });
});
