import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { SWEEP } from "../support/job-site.js";
import { CLI } from "../support/project.js";
import { SlurmJob } from "./slurm-job.js";

test(
  "a sweep is submitted, watched, partly fails, is resumed, and is compared with an earlier one",
  { timeout: 900_000 },
  async (context) => {
    const site = await SlurmJob.create(context, {
      job: {
        prefill: undefined,
        decode: undefined,
        aggregated: { "enable-expert-parallel": false },
        router: { kind: "none" },
        "router-version": undefined,
        benchmark: undefined,
        benchmarks: { short: SWEEP, long: { ...SWEEP, concurrency: [2] } },
      },
    });
    site.write(
      "recipes/jobs/other.yaml",
      "extends: job.yaml\nbenchmarks: { short: { concurrency: [1] } }\n",
    );
    await site.rigsmith("generate");
    const { login } = site.slurm;
    const rigsmith = (line: string, logs = "new") =>
      login.run([process.execPath, CLI, "-C", site.dir, ...line.split(" ")], {
        env: {
          PATH: `${site.standIns.bin}:${login.env.PATH}`,
          BENCHMARK_LOGS_DIR: join(site.dir, logs),
        },
      });
    const printed = async (line: string, logs?: string) => {
      const { status, stdout, stderr } = await rigsmith(line, logs);
      expect(status, stdout + stderr).toBe(0);
      return stdout;
    };
    const runsIn = async (logs: string) =>
      JSON.parse(await printed(`status ${logs} --json`));
    const setFaults = (faults: object) =>
      writeFileSync(
        join(site.standIns.dir, "faults.json"),
        JSON.stringify(faults),
      );

    await printed("submit", "old");
    expect(await printed("status old --watch")).toMatch(
      /2 runs: 2 completed\.\n$/,
    );

    setFaults({ "client@4": "crash" });
    const ids = (
      await printed("submit job other --max-running 1 -- --hold")
    ).match(/(?<= )\d+$/gm)!;
    expect((await site.slurm.job(ids[1]!)).Dependency).toContain(
      `afterany:${ids[0]}`,
    );
    const held = await runsIn("new");
    expect(held).toMatchObject([{ state: "QUEUED" }, { state: "QUEUED" }]);
    expect((await rigsmith(`submit --resume ${held[0].run}`)).stderr).toContain(
      "is still PENDING",
    );
    await login.must(["scontrol", "release", ids.join()]);
    expect(await printed("status new --watch")).toContain(
      "cause: benchmark: at concurrency 4 of short",
    );
    const failed = (await runsIn("new")).find(
      ({ state }: any) => state === "FAILED",
    );
    expect(failed.points).toEqual({ passed: 2, failed: 1, planned: 3 });
    const broken = await rigsmith("compare old new --max-regression 5");
    expect([broken.status, broken.stdout]).toEqual([
      1,
      expect.stringContaining("1 broke"),
    ]);

    setFaults({});
    const { length: before } = site.standIns.starts("client");
    await printed(`submit --resume ${failed.run}`);
    expect(await printed("status new --watch")).toMatch(/COMPLETED +- +3\/3 /);
    expect(site.standIns.starts("client")).toHaveLength(before + 1);
    expect(await printed("compare old new --max-regression 5")).toContain(
      "Compared 5 points: 5 same.",
    );
    const rows = JSON.parse(await printed("report new --json"));
    expect(rows.map((row: any) => row.watts_per_gpu)).toContain(250);

    const [, id] = (await printed(`submit ${failed.job} -- --hold`, "lost"))
      .trim()
      .split(" ");
    await login.must(["scancel", id!]);
    expect(await runsIn("lost")).toMatchObject([
      { state: "CANCELLED", jobId: id },
    ]);
    const gone = { state: "RUNNING", jobId: "99999" };
    site.write("gone/status.json", JSON.stringify(gone));
    expect(await runsIn("gone")).toMatchObject([{ state: "LOST" }]);
  },
);
