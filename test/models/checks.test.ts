import { describe, expect, test } from "vitest";
import { GIB, MIB, hostOf, outputOf, planOf } from "../hosts/support.js";
import { jobFiles } from "../support/jobs.js";
import { messagesOf, renderFiles } from "../support/project.js";
import { MODELS } from "./support.js";

const configFile = (model: string) => ({
  "recipes/m.json": JSON.stringify(MODELS[model]),
});
const MODEL = { name: "org/m", config: "../m.json" };
const DENSE = { "enable-expert-parallel": false };

describe("a job", () => {
  const files = (model: string, aggregated: object, more: object = {}) => ({
    ...jobFiles(
      { model: MODEL, "vllm-version": "0.26", aggregated, ...more },
      { "gpus-per-node": 8, gpu: "h100-80gb" },
    ),
    ...configFile(model),
  });

  test.each([
    [
      "Llama-3.1-70B",
      DENSE,
      /error\[out-of-memory\].*weights take 131.4 GiB[^]*use tp 4 × pp 1 × dp 1, on 4 GPUs/,
    ],
    [
      "Llama-3.1-70B",
      { ...DENSE, tp: 2 },
      /error\[out-of-memory\].*131,072 tokens needs 20.0 GiB[^]*set `max-model-len` to/,
    ],
    ["Qwen3-32B", DENSE, /warning\[tight-memory\].*40,960 tokens/],
    [
      "Llama-3.1-8B",
      { ...DENSE, args: { "kv-cache-memory-bytes": "70G" } },
      /error\[out-of-memory\].*KV cache of 70.0 GiB/,
    ],
    [
      "Llama-3.1-8B",
      { ...DENSE, args: { "gpu-memory-utilization": 1 } },
      /error\[out-of-memory\].*at boot/,
    ],
    [
      "Qwen3.5-27B",
      DENSE,
      /error\[out-of-memory\].*each of its 1,024 `max-num-seqs`/,
    ],
    [
      "DeepSeek-V4-Pro",
      { nodes: 2, args: { "max-model-len": 4096, "kv-cache-dtype": "fp8" } },
      /out-of-memory.*weights take 74.9 GiB/,
    ],
  ])("of %s with %j is told why it may not boot", (model, role, message) => {
    expect(messagesOf(files(model, role))).toMatch(message);
  });

  test("that fits gets no word, and its README shows the budget", () => {
    const fitting = files("Llama-3.1-70B", { ...DENSE, tp: 8 });
    expect(messagesOf(fitting)).toBe("");
    expect(renderFiles(fitting).get("jobs/job/README.md")?.text).toMatch(
      /\[W+K+a+\+*\.*\]\nW +16.5 GiB {2}weights/,
    );
  });

  test("is warned of a sweep that its caches cannot hold", () => {
    const benchmark = { isl: 8192, osl: 1024, concurrency: [8, 256] };
    const sweep = (workers: number) =>
      messagesOf(files("Llama-3.1-8B", { ...DENSE, workers }, { benchmark }));
    expect(sweep(1)).toMatch(
      /sweep-exceeds-cache.*concurrency 256 .*enough for 55 requests/,
    );
    expect(sweep(8)).toBe("");
  });

  test("is not refused for a configuration that lacks its quantisation", () => {
    const model = { ...MODEL, name: "org/m-NVFP4" };
    expect(messagesOf(files("Llama-3.1-70B", DENSE, { model }))).toMatch(
      /^\S+ warning\[fit-unknown\].*says NVFP4/,
    );
  });
});

describe("a seat", () => {
  const host = (seat: object, others: object = {}) =>
    hostOf([{ index: 0, type: "h100-80gb" }], {
      chat: {
        model: MODEL,
        overhead: undefined,
        args: { "max-model-len": 32_768 },
        ...seat,
      },
      ...others,
    });
  const llama = configFile("Llama-3.1-8B");

  test("without an overhead gets an estimate, which is marked", () => {
    const pinned = host({ "kv-cache": "8 GiB" });
    const [seat] = planOf(pinned, llama).seats;
    // Measured after traffic: 15,365 MiB of weights, and up to 5,131 more.
    expect(seat?.overheadMiB).toBeGreaterThan(20_496);
    expect(seat?.overheadMiB).toBeLessThan(20_496 + 4096);
    expect(seat?.overheadEstimated).toBe(true);
    expect(outputOf(pinned, llama)["README.md"]).toContain("(estimated)");
    const typed = planOf(
      host({ "kv-cache": "8 GiB", overhead: "21 GiB" }),
      llama,
    );
    expect(typed.seats[0]).toMatchObject({
      overheadMiB: (21 * GIB) / MIB,
      overheadEstimated: false,
    });
  });

  test("that is unpinned is booked with what it takes beyond its share", () => {
    const unpinned = { "gpu-memory-utilization": 0.5 };
    // At 0.92 it took 4,410 MiB more.
    expect(
      planOf(host(unpinned), llama).seats[0]?.footprintMiB,
    ).toBeGreaterThan(81_079 / 2 + 4410);
    const crowded = host(unpinned, {
      other: { kind: "container", gpus: [0], memory: "38 GiB" },
    });
    const messages = messagesOf({ "recipes/hosts/h.yaml": crowded, ...llama });
    expect(messages).toContain("warning[unpinned-overrun]");
    expect(messages).not.toContain("error[");
  });

  test("of a sliding-window model is sized in tokens as vLLM counts them", () => {
    const { seats } = planOf(
      host({ "kv-cache": "255957 tokens" }),
      configFile("gemma-3-1b"),
    );
    expect(seats[0]).toMatchObject({ kvBytes: 4 * GIB, kvTokens: 255_957 });
  });
});
