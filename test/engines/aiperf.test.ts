import { join } from "node:path";
import { expect, test } from "vitest";
import { tempProject } from "../support/project.js";
import { DENSE, INSTALLED, VLLM_BIN, engineJob } from "./engine-job.js";

/** Three turns, each of which starts with the one before. */
const conversation = (id: string) =>
  JSON.stringify({
    id,
    models: ["agent"],
    block_size: 16,
    hash_id_scope: "local",
    requests: [4, 6, 8].map((blocks, turn) => ({
      t: turn / 5,
      type: "s",
      model: "agent",
      in: 16 * blocks,
      out: 8,
      hash_ids: Array.from({ length: blocks }, (_, at) => at + 1),
    })),
  });

test("aiperf is searched, and replays conversations", async (context) => {
  const traces = tempProject({
    "a.json": conversation("a"),
    "b.json": conversation("b"),
  });
  const job = await engineJob(
    context,
    {
      job: {
        aggregated: DENSE,
        router: { kind: "none" },
        "router-version": undefined,
        benchmark: undefined,
        benchmarks: {
          random: {
            client: "aiperf",
            isl: 200,
            osl: 8,
            "request-rate": { search: { min: 5, max: 5 } },
            duration: "6s",
            slo: { ttft: "30s", attainment: "50%" },
          },
          agents: {
            client: "aiperf",
            dataset: { path: traces, format: "weka" },
            concurrency: [2],
            "prompts-per-concurrency": 2,
            "min-prompts": 1,
          },
        },
      },
    },
    `${VLLM_BIN}:${join(INSTALLED, "aiperf/bin")}`,
  );
  await job.expectEnd("COMPLETED");
  const [random, agents] = job.status.points.map(({ record }: any) =>
    JSON.parse(job.read(record)),
  );
  // The 5 requests of the warm-up are in the engines' counts alone.
  expect(random).toMatchObject({
    requestRate: 5,
    completed: 30,
    figures: { mean_isl: 200, mean_osl: 8 },
    engines: { requests: 35, outputTokens: 35 * 8, cacheHits: 0 },
    slo: { requests: expect.any(Number) },
  });
  expect(job.status.searches).toMatchObject([{ state: "finished", loads: 1 }]);
  expect(agents).toMatchObject({ status: "ok", requested: 12, completed: 12 });
  // A first turn has 64 tokens and the template's.
  expect(agents.figures.mean_isl).toBeGreaterThan(80);
});
