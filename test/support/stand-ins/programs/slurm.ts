/** Slurm and the container runtimes, for tests without root. Nodes are addresses on the loopback interface. */
import { spawn, spawnSync } from "node:child_process";
import { copyFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { argv, flag, recordStart, worldFile } from "./world.js";

const JOB_ID = "4242";

/** Only spools the script, as Slurm does: the test decides when it runs. */
export function sbatch(): void {
  recordStart("sbatch");
  copyFileSync(argv.at(-1)!, worldFile("slurm_script"));
  console.log(
    argv.includes("--parsable")
      ? `${JOB_ID};site`
      : `Submitted batch job ${JOB_ID}`,
  );
}

/** Starts a task for each node, gives all of them its input, and passes on whole lines. */
export function srun(): void {
  recordStart("srun");
  const [program, ...args] = argv.slice(
    argv.findIndex((word) => !word.startsWith("-")),
  );
  let running = Number(flag("--nodes"));
  const tasks = Array.from({ length: running }, (_, rank) =>
    spawn(program!, args, { env: { ...process.env, SLURM_PROCID: `${rank}` } }),
  );
  const endAll = () => tasks.forEach((task) => task.kill());
  process.on("SIGTERM", endAll);
  for (const task of tasks) {
    process.stdin.pipe(task.stdin.on("error", () => {}));
    for (const input of [task.stdout, task.stderr])
      createInterface({ input }).on("line", (line) => console.log(line));
    task.on("close", (status) => {
      process.exitCode ||= status ?? 143;
      if (status !== 0 && flag("--kill-on-bad-exit") === "1") endAll();
      if (--running === 0) process.stdin.destroy();
    });
  }
}

/** Runs the container's script with no container. Like the real one, `docker` passes only the variables it is told to. */
export function runtime(name: "docker" | "apptainer"): void {
  recordStart(name);
  const passed = Object.entries(process.env).filter(
    ([key]) =>
      name !== "docker" ||
      ["PATH", "SHLVL"].includes(key) ||
      argv.includes(`--env=${key}`),
  );
  const env = Object.fromEntries(passed);
  const { status } = spawnSync("bash", [argv.at(-1)!], {
    env,
    stdio: "inherit",
  });
  process.exitCode = status ?? 143;
}
