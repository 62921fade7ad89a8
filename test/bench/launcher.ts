/** What the generated scripts themselves cost, on real Slurm with real Envoy and stand-in engines. Needs root. */
import { availableParallelism } from "node:os";
import { JobSite } from "../support/job-site.js";
import type { Faults } from "../support/stand-ins/index.js";
import { Slurm } from "../system/rig/slurm.js";

const RUNS = 5;
const NODE_COUNTS = [4, 16];

/** Runs one job to its end, and notes when it was submitted and when its nodes were free. */
async function runJob(slurm: Slurm, faults: Faults, expected: string) {
  const site = new JobSite({ faults, without: ["envoy"] });
  const half = slurm.nodes.length / 2;
  try {
    const role = { nodes: half, workers: half };
    await site.generate({ job: { prefill: role, decode: role } });
    const env = { PATH: `${site.standIns.bin}:${slurm.login.env.PATH}` };
    const submitted = Date.now();
    const id = await slurm.login.must([`${site.folder}/submit.sh`], { env });
    const state = await slurm.finalState(id.trim());
    const free = Date.now();
    if (state !== expected)
      throw new Error(`The job ended ${state}: ${site.read("status.json")}`);
    const { standIns } = site;
    return {
      submitted,
      free,
      launched: Math.max(...standIns.starts("vllm").map(({ time }) => time)),
      up: Math.max(...standIns.times("up")),
      firstRequest: standIns.requests()[0]!.time,
      firstClient: standIns.starts("client")[0]!.time,
      end: Math.max(...standIns.times("end"), ...standIns.times("death")),
    };
  } finally {
    site.remove();
  }
}

async function measure(slurm: Slurm): Promise<Record<string, number>> {
  // The engine that is probed first comes up last, which leaves the most to do afterwards.
  const good = await runJob(slurm, { "vllm@0": "slow-boot" }, "COMPLETED");
  const bad = await runJob(
    slurm,
    { "vllm@0": "die-in-sweep", client: "hang" },
    "FAILED",
  );
  return {
    "submit.sh to the last engine started": good.launched - good.submitted,
    "last engine up to the first request": good.firstRequest - good.up,
    "last engine up to the benchmark client": good.firstClient - good.up,
    "last result to nodes free": good.free - good.end,
    "an engine's death to nodes free": bad.free - bad.end,
  };
}

function summary(milliseconds: number[]): string {
  const sorted = milliseconds
    .toSorted((a, b) => a - b)
    .map((ms) => (ms / 1000).toFixed(2));
  return `${sorted[sorted.length >> 1]} (${sorted[0]} to ${sorted.at(-1)})`;
}

const table: Record<string, Record<string, string>> = {};
for (const nodes of NODE_COUNTS) {
  const slurm = await Slurm.start(nodes);
  const runs = [];
  try {
    for (let run = 0; run < RUNS; run++) runs.push(await measure(slurm));
  } finally {
    await slurm.stop();
  }
  for (const name of Object.keys(runs[0]!))
    (table[name] ??= {})[`${nodes} nodes`] = summary(
      runs.map((run) => run[name]!),
    );
}
console.log(
  `Seconds: the median of ${RUNS} runs, and their range. All nodes share ${availableParallelism()} cores.`,
);
console.table(table);
