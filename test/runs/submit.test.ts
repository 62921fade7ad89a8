import { spawnSync } from "node:child_process";
import { chmodSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { JOB, jobFiles } from "../support/jobs.js";
import { ROOT, rigsmith, tempProject, writeFiles } from "../support/project.js";
import { shellcheck } from "../support/shellcheck.js";

const SBATCH = `#!/bin/bash
[[ $PWD != */\${REFUSED-none}/* ]] || { echo "sbatch: error: invalid partition" >&2; exit 1; }
echo "\${*:2:$#-2}" >>"$CALLS"
echo $((100 + $(wc -l <"$CALLS")))
`;

function project() {
  const dir = tempProject({
    ...jobFiles({ aggregated: {} }),
    "recipes/jobs/sweep.yaml": {
      ...JOB,
      aggregated: { nodes: 2 },
      slurm: { "time-limit": "01:10:00" },
      matrix: { axes: { "benchmark.isl": [1, 2, 3, 4] } },
    },
    "recipes/jobs/sweep-other.yaml": { ...JOB, aggregated: {} },
    "bin/sbatch": SBATCH,
  });
  chmodSync(join(dir, "bin/sbatch"), 0o755);
  rigsmith(dir, ["generate"]);
  const env: Record<string, string> = {
    PATH: `${dir}/bin:${process.env.PATH}`,
    BENCHMARK_LOGS_DIR: "logs",
    CALLS: join(dir, "calls"),
  };
  return {
    dir,
    env,
    command: (...args: string[]) => rigsmith(dir, ["submit", ...args], env),
    script: (...args: string[]) =>
      spawnSync("out/submit.sh", args, { cwd: dir, env, encoding: "utf8" }),
    calls: () =>
      existsSync(env.CALLS!)
        ? readFileSync(env.CALLS!, "utf8").split("\n").slice(0, -1)
        : [],
  };
}

const BOTH = ["command", "script"] as const;

test.each(BOTH)(
  "the %s submits a matrix in lanes, with sbatch's arguments",
  (way) => {
    const site = project();
    const { status, stdout } = site[way](
      "sweep",
      "sweep-isl-1",
      "--max-running",
      "2",
      "--",
      "--qos=high",
    );
    expect([status, stdout]).toEqual([
      0,
      [1, 2, 3, 4].map((n) => `sweep-isl-${n} 10${n}\n`).join(""),
    ]);
    expect(site.calls()).toEqual([
      "--qos=high",
      "--qos=high",
      "--dependency=afterany:101 --qos=high",
      "--dependency=afterany:102 --qos=high",
    ]);
  },
);

test.each(BOTH)(
  "the %s's dry run counts GPU-hours, and its refusals submit nothing",
  (way) => {
    const site = project();
    const { stdout } = site[way]("--dry-run");
    expect(stdout).toMatch(/^sweep-isl-1 +8 GPUs {2}9.33 GPU-hours$/m);
    expect(stdout).toContain(
      "take 37.33 GPU-hours.\nThat leaves out 2 with no time limit.",
    );
    const refused = [
      ["job", "swep"],
      ["--max-running=0"],
      ["--qos=high"],
      ["--max-running=1", "--", "-d", "singleton"],
    ];
    expect(refused.map((args) => site[way](...args).status)).toEqual([
      1, 2, 2, 2,
    ]);
    expect([site.calls(), existsSync(join(site.dir, "logs"))]).toEqual([
      [],
      false,
    ]);
  },
);

test("a job that sbatch refuses is named, and holds back no other", () => {
  const site = project();
  site.env.REFUSED = "sweep-isl-2";
  const { status, stdout, stderr } = site.script("sweep", "--max-running=1");
  expect([status, stdout.match(/\d{3}/g)]).toEqual([1, ["101", "102", "103"]]);
  expect(stderr).toContain("not submitted: sweep-isl-2");
  expect(site.calls().at(-1)).toBe("--dependency=afterany:101:102");
});

test("a stale job is refused, and one that is current is not", () => {
  const site = project();
  writeFiles(site.dir, jobFiles({ aggregated: { tp: 2 } }));
  for (const names of [[], ["job"]]) {
    expect(site.command(...names)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("stale in 1 job"),
    });
  }
  expect(site.calls()).toEqual([]);
  expect(site.command("sweep-other").stdout).toBe("sweep-other 101\n");
});

test("the script passes ShellCheck", () => {
  expect(shellcheck([join(ROOT, "templates/submit.sh")])).toEqual([]);
});
