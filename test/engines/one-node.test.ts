// Real jobs of one node: whom they measure, and where they listen.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { JobSite } from "../support/job-site.js";
import {
  CPU_ENV,
  DENSE,
  ENGINES,
  INSTALLED,
  MODELS,
  SGLANG_ROLE,
  offline,
} from "./engine-job.js";

const REQUESTS = 5;
/** Sends its requests, and lists the machine's listeners while all of its JOBS are up. */
const CLIENT = `for _ in $(seq ${REQUESTS}); do
  curl -fsS "$BASE_URL/v1/completions" -H 'Content-Type: application/json' -d '{"model":"tiny","prompt":"a b","max_tokens":2}' || exit
done
await_all() { touch "$1"; until (($(ls ../*/"$1" | wc -l) >= \${JOBS:-1})); do sleep 0.1; done; }
await_all up && ss -Hltnp >listeners.txt && await_all listed`;

/** An interface that leads nowhere, so that a program could listen on more than loopback. */
const INTERFACE =
  "ip link add eth0 type veth peer eth1 && ip address add 10.9.0.1/24 dev eth0 && ip link set eth0 up && ip link set eth1 up";

async function run(engine: "vllm" | "sglang", keys: object, script: string) {
  const job = new JobSite();
  onTestFinished(() => job.remove());
  await job.generate({
    cluster: {
      "gpus-per-node": 2,
      env: CPU_ENV,
      network: { interface: "eth0" },
    },
    job: {
      ...ENGINES[engine].job,
      model: { name: "tiny", path: MODELS.dense },
      benchmark: {
        client: "command",
        command: CLIENT,
        isl: 2,
        osl: 2,
        concurrency: [1],
      },
      timeouts: { ready: "6m", benchmark: "3m" },
      ...keys,
    },
  });
  const argv = [
    "bash",
    "-c",
    `${INTERFACE} && ${script}`,
    `${job.folder}/run.sh`,
  ];
  const path = `${ENGINES[engine].path}:${INSTALLED}/bin`;
  const { status, output } = await offline(argv, job.dir, {}, path).done;
  expect(status, output).toBe(0);
  return job;
}

/** The program of each listener that is not on loopback. */
function openListeners(job: JobSite): string[] {
  const lines = job.read("listeners.txt").trim().split("\n");
  return lines
    .filter(
      (line) => !/^\S+\s+\d+\s+\d+\s+(127\.|\[::1\]|\[::ffff:127\.)/.test(line),
    )
    .map((line) => /"(.*?)"/.exec(line)![1]!)
    .toSorted();
}

// torch's rendezvous, of which each engine has one.
const VLLM_STORE = "VLLM::EngineCor";
const SGLANG_STORE = "sglang::schedul";
// It has two listeners, in the same process.
const MOONCAKE = [SGLANG_STORE, SGLANG_STORE];
const DYNAMO_EVENTS = "python3";

const ONE_ENGINE = {
  prefill: undefined,
  decode: undefined,
  aggregated: { ...DENSE, dp: 1 },
};
const split = (role: object) => ({
  "share-nodes": true,
  prefill: { ...role, dp: 1 },
  decode: { ...role, dp: 1 },
});

test("two jobs that start together each count their own requests, in their own vLLM", async () => {
  const job = await run(
    "vllm",
    { ...ONE_ENGINE, router: { kind: "none" } },
    'export JOBS=2 && { "$0" & "$0" && wait $!; }',
  );
  const finished = job.runDirs().map((dir) => {
    const file = join(dir, "metrics/benchmark-c1/vllm-aggregated-0.prom");
    const samples = readFileSync(file, "utf8").matchAll(
      /^vllm:request_success_total\{.*\} (\S+)/gm,
    );
    return [...samples].reduce((sum, [, count]) => sum + Number(count), 0);
  });
  // With the job's first completion.
  expect(finished).toEqual([REQUESTS + 1, REQUESTS + 1]);
  expect(openListeners(job)).toEqual([VLLM_STORE, VLLM_STORE]);
});

/** With the engine's port taken, so that every program must follow the ports as they move. */
const ON_MOVED_PORTS = `exec python3 -c '
import os, socket, sys
held = [socket.create_server(("127.0.0.1", port)) for port in (8200, 30000)]
os.spawnv(os.P_WAIT, sys.argv[1], sys.argv[1:]) and sys.exit(1)' "$0"`;

test.for([
  ["vllm", "vllm-router", split(DENSE), [VLLM_STORE, VLLM_STORE]],
  ["vllm", "dynamo", ONE_ENGINE, [VLLM_STORE, DYNAMO_EVENTS]],
  [
    "sglang",
    "sglang-router",
    split(SGLANG_ROLE),
    [SGLANG_STORE, MOONCAKE, SGLANG_STORE, MOONCAKE].flat(),
  ],
  [
    "sglang",
    "dynamo",
    { ...ONE_ENGINE, aggregated: { ...SGLANG_ROLE, dp: 1 } },
    [DYNAMO_EVENTS, SGLANG_STORE],
  ],
] as const)(
  "%s behind %s listens on loopback, but for what the manual names",
  async ([engine, kind, keys, open]) => {
    const job = await run(
      engine,
      { ...keys, router: { kind } },
      ON_MOVED_PORTS,
    );
    expect(job.read("run.out")).toContain("this run's are 20 higher");
    expect(openListeners(job)).toEqual(open);
  },
);
