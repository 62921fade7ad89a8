import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { storedPlan } from "../../src/jobs/render/plan-json.js";
import { SEEDED } from "../support/arbitrary.js";
import { flagsOf, jobFiles, planOf } from "../support/jobs.js";
import { planFiles } from "../support/project.js";

const dense = { "enable-expert-parallel": false };
const places = (plan: any) =>
  plan.processes
    .map((p: any) => `${p.role[0]}${p.worker}@${p.node}:${p.gpus.join("")}`)
    .join(" ");
const parallelFlags = ({ argv }: any) =>
  Object.entries(flagsOf(argv))
    .filter(([name]) => /parallel|node|master|headless|api-server/.test(name))
    .map(([name, value]) =>
      (value === true ? name : `${name}=${value}`).replace(
        "data-parallel",
        "dp",
      ),
    )
    .sort()
    .join(" ");

describe("placement", () => {
  test.each<[string, object, string]>([
    [
      "whole nodes",
      { prefill: { nodes: 4, workers: 2 }, decode: {} },
      "p0@0:0123 p0@1:0123 p1@2:0123 p1@3:0123 d0@4:0123",
    ],
    [
      "packed",
      { aggregated: { ...dense, workers: 3, tp: 2 } },
      "a0@0:01 a1@0:23 a2@1:01",
    ],
    [
      "spread",
      { aggregated: { ...dense, nodes: 2, workers: 3, tp: 2, spread: true } },
      "a0@0:01 a1@1:01 a2@0:23",
    ],
    [
      "data parallel filling a share of a node",
      { aggregated: { nodes: 2, workers: 3 } },
      "a0@0:01 a1@0:23 a2@1:01",
    ],
    [
      "decode on a fresh node",
      { prefill: { dp: 2 }, decode: { dp: 2 } },
      "p0@0:01 d0@1:01",
    ],
    [
      "a shared node",
      {
        "share-nodes": true,
        prefill: { dp: 1 },
        decode: { workers: 2, dp: 2 },
      },
      "p0@0:0 d0@0:12 d1@1:01",
    ],
    [
      "a large engine beside a shared node",
      { "share-nodes": true, prefill: { dp: 1 }, decode: { dp: 8 } },
      "p0@0:0 d0@1:0123 d0@2:0123",
    ],
    [
      "both roles spread over the same nodes",
      {
        "share-nodes": true,
        prefill: { nodes: 2, workers: 2, dp: 2, spread: true },
        decode: { nodes: 2, workers: 2, dp: 1, spread: true },
      },
      "p0@0:01 p1@1:01 d0@0:2 d1@1:2",
    ],
  ])("%s", (_, job, expected) => {
    expect(places(planOf(job))).toBe(expected);
  });
});

describe("parallel flags", () => {
  const flagsFor = (aggregated: object, gpus = 4) =>
    planOf({ aggregated }, { "gpus-per-node": gpus }).processes.map(
      parallelFlags,
    );

  test("tp 2 with expert parallel on two 8-GPU nodes is 8 ranks, 4 on each", () => {
    expect(flagsFor({ nodes: 2, tp: 2 }, 8)).toEqual(
      [0, 4].map(
        (start) =>
          `api-server-count=4 dp-address=<node-0> dp-hybrid-lb dp-rpc-port=5555 dp-size-local=4 dp-size=8 dp-start-rank=${start} enable-expert-parallel tensor-parallel-size=2`,
      ),
    );
  });

  test("a replica across nodes has headless followers, without an API server count", () => {
    expect(
      flagsFor({ ...dense, tp: 4, pp: 2, args: { "api-server-count": 2 } }),
    ).toEqual([
      "api-server-count=2 master-addr=<node-0> master-port=29501 nnodes=2 node-rank=0 pipeline-parallel-size=2 tensor-parallel-size=4",
      "headless master-addr=<node-0> master-port=29501 nnodes=2 node-rank=1 pipeline-parallel-size=2 tensor-parallel-size=4",
    ]);
  });

  test("data-parallel replicas that each span nodes join one leader", () => {
    expect(flagsFor({ tp: 8, dp: 2 }).at(-1)).toBe(
      "dp-rpc-port=5555 dp-size=2 enable-expert-parallel headless master-addr=<node-0> master-port=29501 nnodes=4 node-rank=3 tensor-parallel-size=8",
    );
  });

  test("a dense model with one replica on each node avoids external balancing", () => {
    expect(flagsFor({ ...dense, tp: 4, dp: 2 })[1]).toContain("headless");
  });
});

const role = fc.record(
  {
    nodes: fc.integer({ min: 1, max: 12 }),
    workers: fc.integer({ min: 1, max: 5 }),
    tp: fc.constantFrom(1, 1, 2, 2, 3, 4, 8, 16),
    pp: fc.constantFrom(1, 1, 2),
    dp: fc.constantFrom(1, 2, 4, 8),
    "enable-expert-parallel": fc.boolean(),
    spread: fc.boolean(),
  },
  { requiredKeys: [] },
);
const topology = fc.tuple(
  fc.oneof(
    fc.record({ aggregated: role }),
    fc.record({ prefill: role, decode: role, "share-nodes": fc.boolean() }),
  ),
  fc.constantFrom(1, 2, 4, 6, 8),
);

/** The ports that a process opens, read from its command line and environment. */
function portsOf({ argv, env, ports }: any, engineGpus: number) {
  const flags = flagsOf(argv);
  const from = (first: unknown, length = 1) =>
    first === undefined
      ? []
      : Array.from({ length }, (_, i) => Number(first) + i);
  return [
    ...from(flags.port),
    ...from(ports.sidecar),
    ...from(flags["data-parallel-rpc-port"]),
    ...from(flags.nnodes && (flags["master-port"] ?? 29_501)),
    ...from(env.VLLM_NIXL_SIDE_CHANNEL_PORT, engineGpus),
    ...from(env.VLLM_PORT, 100),
  ];
}

/** The engine-wide ranks of a process's GPUs, as vLLM works them out from its flags. */
function ranksOf({ argv, gpus }: any) {
  const flags = flagsOf(argv);
  const replica =
    Number(flags["tensor-parallel-size"]) *
    Number(flags["pipeline-parallel-size"] ?? 1);
  const first = flags.nnodes
    ? Number(flags["node-rank"]) * gpus.length
    : Number(flags["data-parallel-start-rank"] ?? 0) * replica;
  const size = replica * Number(flags["data-parallel-size"] ?? 1);
  const local = flags["data-parallel-size-local"];
  expect(gpus).toHaveLength(
    local ? Number(local) * replica : size / Number(flags.nnodes ?? 1),
  );
  return gpus.map((_: number, index: number) => first + index);
}

test("any topology is refused, or placed without a clash", () => {
  let placed = 0;
  fc.assert(
    fc.property(topology, ([job, gpusPerNode]) => {
      const { jobs, diagnostics } = planFiles(
        jobFiles(job, { "gpus-per-node": gpusPerNode }),
      );
      // NIXL's rules for a pair are no matter of placement.
      const errors = diagnostics.filter(
        ({ severity, code }) =>
          severity === "error" && code !== "prefill-decode-mismatch",
      );
      expect(errors.map(({ code }) => code).join()).toMatch(
        jobs[0] ? /^$/ : /does-not-fit|uneven-span/,
      );
      if (!jobs[0]) return;
      placed += 1;
      const plan: any = storedPlan(jobs[0]);
      const taken = Object.values(plan.router.ports).map(
        (port: any) => `${plan.coordinator}:${port}`,
      );

      for (const { role: name, workers, tp, pp, dp } of plan.roles) {
        for (let worker = 0; worker < workers; worker++) {
          const parts = plan.processes.filter(
            (p: any) => p.role === name && p.worker === worker,
          );
          expect(parts.flatMap(ranksOf)).toEqual([
            ...Array(tp * pp * dp).keys(),
          ]);
          for (const part of parts) {
            expect(part.node).toBeLessThan(plan.nodes);
            expect(Math.max(...part.gpus)).toBeLessThan(gpusPerNode);
            taken.push(
              ...part.gpus.map((gpu: number) => `${part.node}/gpu${gpu}`),
            );
            taken.push(
              ...portsOf(part, tp * pp * dp).map(
                (port) => `${part.node}:${port}`,
              ),
            );
          }
        }
      }
      expect(new Set(taken).size).toBe(taken.length);

      const servers = plan.processes.filter(
        (p: any) => !p.argv.includes("--headless"),
      );
      expect(
        plan.router.endpoints.map((e: any) => [e.address, e.port]),
      ).toEqual(
        servers.map((p: any) => [
          `<node-${p.node}>`,
          p.role === "decode" ? p.ports.sidecar : p.ports.http,
        ]),
      );
      expect(plan.coordinator).toBe(
        servers.find((p: any) => p.role !== "prefill").node,
      );
    }),
    { ...SEEDED, numRuns: 600 },
  );
  expect(placed).toBeGreaterThan(200);
});
