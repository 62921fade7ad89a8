import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import type { Scenario } from "../../support/job-site.js";
import { until } from "../../support/processes.js";
import { LoopbackJob, valueOf } from "./loopback.js";

const ALONE = {
  prefill: undefined,
  decode: undefined,
  aggregated: { "enable-expert-parallel": false },
  router: { kind: "none" },
  allow: ["idle-gpus"],
};
const ROUTER = ["epp", "pd-sidecar", "envoy"];

const create = (scenario: Scenario = {}) =>
  LoopbackJob.create({ ...scenario, job: { ...ALONE, ...scenario.job } });
const runSh = (job: LoopbackJob, env = {}) =>
  job.start([join(job.folder, "run.sh")], { env });

test("run.sh benchmarks one engine with no Slurm and no router, and `report` reads it", async () => {
  const job = await create({ without: ROUTER });
  for (const name of ["srun", "sbatch", "scontrol", "getent"])
    job.standIns.script(name, "echo called >&2; exit 1");
  const { status, stdout, stderr } = await runSh(job).done;
  expect([status, stderr], stdout).toEqual([0, ""]);
  expect(job.status).toMatchObject({ state: "COMPLETED", jobId: null });
  expect(job.read("run.out")).toBe(stdout);
  job.expectPlannedServices();
  expect(valueOf(job.standIns.starts("client")[0]!.argv, "--base-url")).toBe(
    `http://127.0.0.1:${job.ports.vllm}`,
  );
  expect(readdirSync(job.folder).join()).not.toMatch(/yaml/);
  const rows = JSON.parse(await job.rigsmith("report", "--json", job.logs));
  expect(rows).toMatchObject([{ concurrency: 1 }, { concurrency: 4 }]);
});

test("it leaves the files and the status that Slurm's run does", async () => {
  const small = { tp: 2, "enable-expert-parallel": false };
  const job = await LoopbackJob.create({
    job: { "share-nodes": true, prefill: small, decode: small },
  });
  await job.run();
  expect((await runSh(job).done).status).toBe(0);
  const [slurm, local] = job.runDirs().toSorted();
  const filesOf = (dir: string) =>
    readdirSync(dir, { recursive: true, encoding: "utf8" }).sort();
  expect([...filesOf(local!), "submission.json"].sort()).toEqual(
    [...filesOf(slurm!), "run.out"].sort(),
  );
});

test("only a job of one node has it", async () => {
  const job = await LoopbackJob.create();
  expect(existsSync(join(job.folder, "run.sh"))).toBe(false);
});

test("a failure ends with 1, and names its cause", async () => {
  const job = await create({ faults: { vllm: "die-at-boot" } });
  expect(await runSh(job).done).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/^FAILED on node 0 .*vllm-aggregated-0/m),
  });
  expect(job.status.cause.program).toBe("vllm-aggregated-0");
});

test.each([
  ["SIGINT", -1],
  ["SIGTERM", 1],
  ["SIGHUP", -1],
] as const)("after %s nothing is left", async (signal, sign) => {
  const job = await create({ faults: { vllm: "stubborn", client: "hang" } });
  const run = runSh(job);
  await until(
    () => run.output(),
    () => job.standIns.isMidSweep(),
  );
  process.kill(sign * run.pid, signal);
  expect((await run.done).status).toBe(1);
  expect(job.status.state).toBe("CANCELLED");
  await until(
    () => job.leftOver().join("; "),
    () => job.leftOver().length === 0,
    2,
  );
});

test("a signal that lands as the phase changes leaves a sound status", async () => {
  const job = await create();
  job.standIns.script(
    "date",
    `command -p date "$@"
    [[ $1 == +%s%3N ]] || exit 0
    echo >>${job.dir}/phases
    (($(wc -l <${job.dir}/phases) != 3)) || { kill -TERM $PPID && sleep 0.1; }`,
  );
  await runSh(job).done;
  expect(job.status.state).toBe("CANCELLED");
  expect(Object.keys(job.status.phaseSeconds)).toEqual([
    "check",
    "boot",
    "routing",
    "shutdown",
  ]);
});

test.each(["docker", "apptainer"])(
  "it runs under %s, and reads the variables that submit.sh does",
  async (runtime) => {
    const job = await create({
      cluster: {
        container: { runtime, image: "vllm:1", programs: { epp: "/opt/epp" } },
      },
    });
    job.logs = join(job.dir, "elsewhere");
    job.write("other/config.json", "{}");
    const MODEL_DIR = join(job.dir, "other");
    const run = await runSh(job, { BENCHMARK_LOGS_DIR: job.logs, MODEL_DIR })
      .done;
    expect([run.status, job.status.state]).toEqual([0, "COMPLETED"]);
    expect(job.standIns.starts("vllm")[0]!.argv[1]).toBe(MODEL_DIR);
    expect(job.standIns.starts(runtime as any)[0]!.argv.join()).not.toContain(
      "/opt/epp",
    );
  },
);

test("under Pyxis it says what would do", async () => {
  const job = await create({
    cluster: { container: { runtime: "pyxis", image: "vllm:1" } },
  });
  expect(await runSh(job).done).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("Pyxis runs only under Slurm"),
  });
});

test("every script answers --help, and starts nothing", async () => {
  const job = await create({
    job: {
      router: undefined,
      aggregated: { workers: 32, "enable-expert-parallel": false },
      ports: undefined,
      "setup-script": "s.sh",
    },
    cluster: { "gpus-per-node": 32 },
    files: { "s.sh": "exit 9\n" },
  });
  const scripts = readdirSync(job.folder).filter((f) =>
    /\.(sh|slurm)$/.test(f),
  );
  expect(scripts).toHaveLength(6);
  for (const name of scripts) {
    const answer = await job.start([join(job.folder, name), "--help"]).done;
    expect(answer, name).toMatchObject({ status: 0, stderr: "" });
    expect(answer.stdout, name).toMatch(/^[A-Z].* \w+\.sh\b|^(Submits|Runs) /);
  }
  for (const name of ["run.sh", "server.sh"])
    expect((await job.start([join(job.folder, name), "-x"]).done).status).toBe(
      1,
    );
  expect([job.runDirs(), job.standIns.starts("sbatch")]).toEqual([[], []]);
});

test("progress has the time, a log opens with its command line, and the trace holds no secret", async () => {
  const args = { "chat-template": "it's {{ a }}\n$b" };
  const job = await create({
    job: {
      aggregated: { ...ALONE.aggregated, args },
      env: { KEY: { expand: "${TOKEN}" } },
    },
  });
  const { output } = await runSh(job, { RIGSMITH_TRACE: "1", TOKEN: "s3cret" })
    .done;
  expect(output).toMatch(/^\d{4}-\d\d-\d\d [\d:]{8} \[node 0\] starting vllm/m);
  expect(output).toMatch(/^\++ [\d:]{8} supervisor.sh:\d+: check_node$/m);
  const log = job.read("logs/vllm-aggregated-0.log");
  expect(output + log).not.toContain("s3cret");

  const line = log.split("\n")[0]!.replace(/^\$ /, "");
  const words = await job.start(["bash", "-c", `printf '%s\\0' ${line}`]).done;
  expect(words.stdout.split("\0").slice(0, -1)).toEqual([
    "vllm",
    ...job.standIns.starts("vllm")[0]!.argv,
  ]);
});

test.each(["none", "docker"])(
  "a variable in lower case is expanded, though the scripts have one of its name (%s)",
  async (runtime) => {
    const job = await create({
      cluster: { container: { runtime, image: "vllm:1" } },
      job: { env: { A: { expand: "${name}/${state}/${image}/${command:-}" } } },
    });
    await runSh(job, { name: "n", state: "s", image: "i" }).done;
    expect(job.standIns.starts("vllm")[0]!.env.A).toBe("n/s/i/");
  },
);
