// Faults around a job, in which none of its programs has a part.
import { chmodSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, type TestContext } from "vitest";
import { SWEEP, type Scenario } from "../support/job-site.js";
import { SlurmJob } from "./slurm-job.js";

const ONE_NODE = {
  prefill: undefined,
  decode: undefined,
  aggregated: { nodes: 1 },
  router: { kind: "none" },
  "router-version": undefined,
};

/** A client that waits for the file `go`. */
const HELD = {
  ...SWEEP,
  concurrency: [1],
  client: "command",
  command: `: >held; until [[ -e go ]]; do sleep 0.2; done
    curl -s "$BASE_URL/v1/completions" -H 'Content-Type: application/json' -d '{"prompt": "a"}'`,
};

async function heldJob(context: TestContext, { job, cluster }: Scenario) {
  const site = await SlurmJob.create(context, {
    job: { benchmark: HELD, ...job },
    cluster,
  });
  await site.submit();
  await site.waitFor("the client", () => site.find("held"));
  return site;
}

const release = (job: SlurmJob, run: string) =>
  job.write(join(run, "go").slice(job.dir.length), "");

const withStandIns = (job: SlurmJob) => ({
  env: { PATH: `${job.standIns.bin}:${job.slurm.login.env.PATH}` },
});

describe.concurrent("on real Slurm", () => {
  const STALL = { timeouts: { stall: "15s" } };

  test("a frozen coordinator ends the job", async (context) => {
    const job = await heldJob(context, { job: STALL });
    const supervisor = job.standIns.starts("vllm")[1]!.ppid;
    await job.slurm.nodes[1]!.must(["kill", "-STOP", `${supervisor}`]);
    await job.expectEnd("FAILED");
    expect(job.status.cause).toMatchObject({
      node: 1,
      reason: expect.stringMatching(/^the coordinator gave no sign .* frozen/),
    });
  });

  test("a partition between the nodes ends the job", async (context) => {
    const job = await heldJob(context, { job: STALL });
    await job.slurm.nodes[1]!.must(
      "ip route add blackhole 10.77.0.2".split(" "),
    );
    await job.waitFor("the verdict", () => /^FAILED/m.test(job.output));
    expect(job.status.cause).toMatchObject({
      node: 1,
      reason: expect.stringContaining("cut off from the network"),
    });
  });

  test.for(["B:USR1@60", "TERM@60"])(
    "`signal: %s` is only a warning",
    async (signal, context) => {
      const job = await heldJob(context, {
        cluster: { slurm: { options: { signal } } },
        job: ONE_NODE,
      });
      // As Slurm sends it, a minute before the time limit.
      const name = signal.replaceAll(/B:|@.*/g, "");
      const scancel = ["scancel", `--signal=${name}`, job.id];
      expect(job.read("job.slurm")).toContain(`--signal=B:${name}@60`);
      await job.slurm.login.must([...scancel, "--batch"]);
      if (name === "USR1") await job.slurm.login.must(scancel);
      await job.waitFor("the warning", () => job.output.includes("warns"));
      release(job, job.runDirs()[0]!);
      await job.expectEnd("COMPLETED");
    },
  );

  test("a requeue keeps the first try's output and verdict", async (context) => {
    const job = await heldJob(context, {
      cluster: { slurm: { options: { requeue: true } } },
      job: ONE_NODE,
    });
    const { login } = job.slurm;
    await login.must(["scontrol", "requeue", job.id]);
    await job.waitFor("the second try", async () => {
      await login.run(["scontrol", "update", `job=${job.id}`, "StartTime=now"]);
      return job.runDirs().length === 2;
    });
    const second = job.runDirs()[1]!;
    release(job, second);
    expect(await job.slurm.finalState(job.id)).toBe("COMPLETED");
    expect(job.status.cause.reason).toBe("the job was requeued");
    expect(job.output).toMatch(/^CANCELLED: .*^COMPLETED: /ms);
    expect(readFileSync(join(second, "run.out"), "utf8")).toMatch(
      /^COMPLETED/m,
    );
  });

  test("inside an allocation, a job runs, or says that the nodes are too few", async (context) => {
    const job = await SlurmJob.create(context);
    const inside = (...allocation: string[]) =>
      job.slurm.login.run(
        [
          ...allocation,
          "--gres=gpu:4",
          "--exclusive",
          `${job.folder}/job.slurm`,
        ],
        withStandIns(job),
      );
    expect(await inside("salloc", "--nodes=1")).toMatchObject({
      status: 1,
      stdout: expect.stringContaining(
        "too few nodes: the job needs 2, and the allocation has 1",
      ),
    });
    await job.generate({ job: ONE_NODE });
    for (const allocation of [
      ["salloc", "--nodes=2", "--ntasks=8"],
      ["srun", "--nodes=1"],
    ]) {
      const { status, output } = await inside(...allocation);
      expect(status, output).toBe(0);
    }
  });

  test("a full disk ends the run with a verdict", async (context) => {
    const fill = "cat /dev/zero >filler; sleep 1";
    const job = await SlurmJob.create(context, {
      job: { ...ONE_NODE, benchmark: { ...HELD, command: fill } },
    });
    const { login } = job.slurm;
    mkdirSync(job.logs);
    await login.must([
      "mount",
      "-t",
      "tmpfs",
      "-o",
      "size=2m",
      "logs",
      job.logs,
    ]);
    const { status, output } = await login.run(
      [`${job.folder}/run.sh`],
      withStandIns(job),
    );
    expect(status, output).toBe(1);
    job.logs = login.path(job.logs);
    expect(job.status).toMatchObject({
      state: "FAILED",
      phase: null,
      cause: { reason: expect.stringContaining("the disk is full") },
    });
  });

  test("two users submit into one sticky logs folder", async (context) => {
    const job = await SlurmJob.create(context, { job: ONE_NODE });
    mkdirSync(job.logs);
    chmodSync(job.logs, 0o1777);
    chmodSync(job.dir, 0o755);
    job.standIns.script("sbatch", "echo 7");
    for (const [USER, id] of [
      ["first", 4001],
      ["second", 4002],
    ] as const) {
      const user = [`--reuid=${id}`, `--regid=${id}`, "--clear-groups"];
      await job.slurm.login.must(
        ["setpriv", ...user, `${job.folder}/submit.sh`],
        { env: { ...withStandIns(job).env, USER }, cwd: "/" },
      );
    }
    expect(readdirSync(job.logs)).toEqual(["job", "job@second"]);
  });
});
