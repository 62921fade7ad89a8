import { expect, test } from "vitest";
import {
  DENSE,
  MODELS,
  SHORT_SWEEP,
  TINY_ARGS,
  engineJob,
  metricsAfter,
  resultOf,
} from "./engine-job.js";

test("one prefill with one decode: KV moves over NIXL, and the answers are an aggregated engine's", async (context) => {
  const split = await engineJob(context, {
    job: { prefill: DENSE, decode: DENSE },
  });
  await split.expectEnd("COMPLETED");
  const decode = metricsAfter(split, "benchmark-c2", "vllm-decode-0");
  expect(decode("nixl_bytes_transferred_count")).toBeGreaterThanOrEqual(8);
  expect(decode("nixl_num_failed_transfers_total")).toBe(0);
  expect(split.status.points[0].kvTransfers).toMatchObject({ succeeded: 8 });
  expect(split.status.points[0].flags).toBeUndefined();
  expect(JSON.parse(split.read("record.json")).versions).toMatchObject({
    "vllm-decode-0": expect.stringMatching(/^0\.26/),
  });
  expect(split.read("logs/pd-sidecar-decode-0.log")).not.toMatch(/refused/);

  const rows = JSON.parse(await split.rigsmith("report", "--json", split.logs));
  expect(rows).toMatchObject([{ concurrency: 2, status: "ok" }]);
  expect(rows[0].tput_per_gpu).toBe(resultOf(split).total_token_throughput / 2);
  console.log(await split.rigsmith("report", split.logs));

  const whole = await engineJob(context, { job: { aggregated: DENSE } });
  await whole.expectEnd("COMPLETED");
  const { generated_texts: answers } = resultOf(whole);
  expect(new Set(answers).size).toBe(8);
  expect(resultOf(split).generated_texts).toEqual(answers);
});

test("aggregated: several workloads on one boot, of which none replays another's prompts", async (context) => {
  const job = await engineJob(context, {
    job: {
      aggregated: DENSE,
      benchmark: undefined,
      benchmarks: {
        plain: { ...SHORT_SWEEP, repeats: 2 },
        chat: { ...SHORT_SWEEP, "chat-template": true, "request-rate": 50 },
      },
    },
  });
  await job.expectEnd("COMPLETED");
  const engine = metricsAfter(job, "benchmark-chat-c2", "vllm-aggregated-0");
  expect(job.results()).toHaveLength(3);
  expect(engine("prefix_cache_queries_total")).toBeGreaterThan(16 * 160);
  expect(engine("prefix_cache_hits_total")).toBe(0);
  expect(job.read("logs/vllm-aggregated-0.log")).toContain(
    'POST /v1/chat/completions HTTP/1.1" 200',
  );
});

test("an engine over two nodes", async (context) => {
  const job = await engineJob(context, {
    job: { aggregated: { ...DENSE, tp: 2 } },
  });
  await job.expectEnd("COMPLETED");
  expect(resultOf(job).completed).toBe(8);
  expect(job.read("logs/vllm-aggregated-0.1.log")).toMatch(
    /world_size=2 rank=1/,
  );
});

test("data parallel with experts, over two nodes", async (context) => {
  const args = { ...TINY_ARGS, "api-server-count": 1 };
  const job = await engineJob(context, {
    job: {
      model: { name: "tiny", path: MODELS.experts },
      aggregated: { nodes: 2, args },
    },
  });
  await job.expectEnd("COMPLETED");
  expect(resultOf(job).completed).toBe(8);
  for (const rank of [0, 1]) {
    const log = job.read(`logs/vllm-aggregated-${rank}.log`);
    expect(log).toContain(`[EP Rank ${rank}/2] Expert parallelism is enabled`);
    expect(log).toContain('POST /v1/completions HTTP/1.1" 200');
  }
});

test("with no router, one endpoint balances an engine's ranks on two nodes", async (context) => {
  const job = await engineJob(context, {
    job: {
      model: { name: "tiny", path: MODELS.experts },
      router: { kind: "none" },
      "router-version": undefined,
      aggregated: { nodes: 2, args: TINY_ARGS },
    },
  });
  await job.expectEnd("COMPLETED");
  expect(resultOf(job).completed).toBe(8);
  expect(job.read("logs/vllm-aggregated-0.1.log")).toContain("[EP Rank 1/2]");
});
