// `npm run bench [ROUNDS]`: whole processes writing a fresh out/, against a bare Node.js in the same run.
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { markdownTable } from "../../src/formats/markdown.js";
import { OVERSIZED } from "../support/oversized.js";
import { host, jobs, wholeJobs, type Files } from "./workloads.js";

const CLI = resolve(import.meta.dirname, "../../dist/cli.cjs");
const ROUNDS = Number(process.argv[2] ?? 11);
const scratch = mkdtempSync(join(tmpdir(), "rigsmith-bench-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));

const MEMORY_PROBE = join(scratch, "memory.cjs");
writeFileSync(
  MEMORY_PROBE,
  'process.on("exit", () => require("node:fs").writeSync(3, `${process.resourceUsage().maxRSS}`));',
);

function run(args: string[], expected: number) {
  const start = performance.now();
  const { status, stderr, output } = spawnSync(process.execPath, args, {
    stdio: ["ignore", "ignore", "pipe", "pipe"],
  });
  const ms = performance.now() - start;
  if (status !== expected)
    throw new Error(`${args.join(" ")}: ${stderr.toString()}`);
  return { ms, megabytes: (Number(output[3]) * 1024) / 1e6 };
}

function workload(name: string, files: Files | undefined, expected = 0) {
  const dir = mkdtempSync(join(scratch, "project-"));
  for (const [path, text] of Object.entries(files ?? {})) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), text);
  }
  const args = files ? [CLI, "-C", dir, "generate"] : ["-e", "0"];
  const fresh = (before: string[] = []) => {
    rmSync(join(dir, "out"), { recursive: true, force: true });
    return run([...before, ...args], expected);
  };
  // This run also warms the file cache.
  const { megabytes } = fresh(["--require", MEMORY_PROBE]);
  return { name, fresh, megabytes, times: [] as number[] };
}

const workloads = [
  workload("`node -e 0`", undefined),
  workload("1 job", jobs(1)),
  workload("100 jobs", jobs(100)),
  workload("100 jobs, none extending a base", wholeJobs(100)),
  workload("1,000 jobs", jobs(1000)),
  workload("One job of 1,024 nodes", jobs(1, 512)),
  workload("One host of 16 GPUs and 64 seats", host(16, 64)),
];
// Interleaved, so that a busy moment slows every row alike.
for (let round = 0; round < ROUNDS; round++) {
  for (const { fresh, times } of workloads) times.push(fresh().ms);
}

const median = (times: number[]) =>
  times.toSorted((a, b) => a - b)[times.length >> 1]!;
const bare = median(workloads[0]!.times);
const rows = workloads.map(({ name, times, megabytes }) => [
  name,
  `${median(times).toFixed(0)} ms`,
  `${(median(times) / bare).toFixed(1)} ×`,
  `${megabytes.toFixed(0)} MB`,
]);
console.log(
  `Node.js ${process.version}, ${cpus().length} × ${cpus()[0]?.model}, median of ${ROUNDS}\n`,
);
console.log(markdownTable(["Work", "Time", "Ratio", "Peak memory"], rows));

const refusals = Object.entries(OVERSIZED).map(([name, files]) => {
  const cluster = { "recipes/clusters/c.yaml": "gpus-per-node: 4" };
  const { fresh, megabytes } = workload(name, { ...cluster, ...files }, 1);
  return [name, `${fresh().ms.toFixed(0)} ms`, `${megabytes.toFixed(0)} MB`];
});
console.log(
  `\n${markdownTable(["Refused for its", "Time", "Peak memory"], refusals)}`,
);
