import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { LoopbackJob } from "./loopback.js";

test("submit.sh passes its arguments to sbatch, and prints only the job's id", async () => {
  const job = await LoopbackJob.create();
  expect(
    await job.submit(["--qos=high", "--comment", "two words"]).done,
  ).toMatchObject({ status: 0, stdout: "4242\n" });
  expect(job.standIns.starts("sbatch")[0]!.argv).toEqual([
    "--parsable",
    "--qos=high",
    "--comment",
    "two words",
    job.find("job.slurm"),
  ]);
});

test("two runs at once get a folder each", async () => {
  const job = await LoopbackJob.create();
  await Promise.all([1, 2, 3].map(() => job.submit().done));
  expect(job.runDirs()).toHaveLength(3);
});

test("a refused job gives sbatch's status, and leaves no folder", async () => {
  const job = await LoopbackJob.create();
  job.standIns.script("sbatch", "echo 'invalid partition' >&2; exit 7");
  expect(await job.submit().done).toMatchObject({
    status: 7,
    stdout: "",
    stderr: "invalid partition\n",
  });
  expect(job.runDirs()).toEqual([]);
});

test("a logs folder that cannot be made stops the job before the queue", async () => {
  const job = await LoopbackJob.create();
  const { status, stderr } = await job.submit([], {
    env: { BENCHMARK_LOGS_DIR: "/dev/null/logs" },
  }).done;
  expect([status, job.standIns.starts("sbatch")]).toEqual([1, []]);
  expect(stderr).toContain("cannot make a run folder in /dev/null/logs");
});

test("BENCHMARK_LOGS_DIR and MODEL_DIR override the recipe, relative and oddly named too", async () => {
  const job = await LoopbackJob.create();
  const [logs, model] = ["it's $(a) 100% [log]", 'a "model" *'];
  job.logs = join(job.dir, logs);
  job.write(`${model}/config.json`, "{}");
  await job.submit([], {
    cwd: job.dir,
    env: { BENCHMARK_LOGS_DIR: logs, MODEL_DIR: model },
  }).done;
  const { cwd, env } = job.standIns.starts("sbatch")[0]!;
  expect(await job.startSpooled(cwd, env).done).toMatchObject({ status: 0 });
  expect(job.standIns.starts("vllm")[0]!.argv[1]).toBe(join(job.dir, model));
  expect(job.results()).toHaveLength(2);
});

test("a queued run keeps the files that were submitted", async () => {
  const job = await LoopbackJob.create();
  const plan = readFileSync(join(job.folder, "plan.json"), "utf8");
  const batch = await job.startBatch();
  rmSync(job.folder, { recursive: true });
  expect(await batch.done).toMatchObject({ status: 0 });
  expect(job.read("plan.json")).toBe(plan);
});

test("a requeued job gets a new folder", async () => {
  const job = await LoopbackJob.create({ faults: { vllm: "die-at-boot" } });
  await job.run();
  const first = job.read("status.json");
  await job.startSpooled(job.runDirs()[0]!).done;
  expect(job.runDirs()).toHaveLength(2);
  expect(job.read("status.json")).toBe(first);
});

async function runIn(container: object, env: NodeJS.ProcessEnv = {}) {
  const job = await LoopbackJob.create({
    cluster: {
      slurm: { "srun-options": { mpi: "none" } },
      container: {
        image: "vllm:1",
        mounts: ["/scratch"],
        programs: { epp: "/opt/epp" },
        ...container,
      },
      env: { SECRET: { expand: "${TOKEN}" } },
    },
  });
  await job.expectEnd("COMPLETED", { TOKEN: "t", ...env });
  const [run] = job.runDirs();
  const cache = `${job.dir}/.cache/rigsmith/user-${process.getuid!()}`;
  const mounts = [
    "/scratch:/scratch",
    "/opt/epp:/usr/local/bin/epp:ro",
    `${cache}:${cache}`,
    `${run}:${run}`,
    `${job.model}:${job.model}:ro`,
  ];
  return { job, mounts, script: `${run}/server.sh` };
}

test("Pyxis gets the image and the mounts through srun", async () => {
  const { job, mounts, script } = await runIn({ runtime: "pyxis" });
  expect(job.standIns.starts("srun").at(-1)!.argv).toEqual([
    "--nodes=2",
    "--ntasks-per-node=1",
    "--distribution=cyclic",
    "--cpu-bind=none",
    "--kill-on-bad-exit=1",
    "--export=ALL",
    "--mpi=none",
    "--container-image=vllm:1",
    `--container-mounts=${mounts.join()}`,
    "--container-writable",
    "--no-container-entrypoint",
    "bash",
    script,
  ]);
});

test("Apptainer runs the image with the GPUs", async () => {
  const { job, mounts, script } = await runIn({ runtime: "apptainer" });
  expect(job.standIns.starts("apptainer")[1]!.argv).toEqual([
    "exec",
    "--nv",
    ...mounts.map((mount) => `--bind=${mount}`),
    "docker://vllm:1",
    "bash",
    script,
  ]);
});

test("Docker gets the host's network, InfiniBand and memlock, and secrets only by name", async () => {
  const { job, mounts } = await runIn(
    { runtime: "docker" },
    { TOKEN: "s3cret", NCCL_DEBUG: "WARN", OTHER: "1" },
  );
  const { argv } = job.standIns.starts("docker")[0]!;
  const devices = [
    "--network=host",
    "--ipc=host",
    "--gpus=all",
    "--cap-add=IPC_LOCK",
    "--ulimit=memlock=-1",
  ];
  expect(argv).toEqual(
    expect.arrayContaining([
      "--rm",
      ...devices,
      ...mounts.map((mount) => `--volume=${mount}`),
    ]),
  );
  expect(argv.includes("--device=/dev/infiniband")).toBe(
    existsSync("/dev/infiniband"),
  );
  expect(argv.join()).not.toContain("s3cret");
  const { env } = job.standIns.starts("vllm")[0]!;
  expect([env.SECRET, env.NCCL_DEBUG, env.OTHER]).toEqual([
    "s3cret",
    "WARN",
    undefined,
  ]);
});

test("a cache folder that cannot be made fails no job", async () => {
  const job = await LoopbackJob.create({
    cluster: {
      container: { runtime: "docker", image: "vllm:1" },
      "cache-dir": { expand: "${HOME}/a-file/caches" },
    },
  });
  job.write("a-file", "");
  const { status, stdout } = await job.run();
  expect(status, stdout).toBe(0);
  expect(stdout).toContain("warning: compile caches are not kept");
  expect(job.standIns.starts("docker")[0]!.argv.join()).not.toContain("a-file");
});

test("`container.options` replaces the default device and limit options", async () => {
  const { job } = await runIn({
    runtime: "docker",
    options: ["--shm-size=1g"],
  });
  const { argv } = job.standIns.starts("docker")[0]!;
  expect(
    argv.filter((word) => /shm|gpus|device=|ulimit|network/.test(word)),
  ).toEqual(["--network=host", "--shm-size=1g"]);
});

test.each(["apptainer", "pyxis"])(
  "under %s, the login shell's Python and compilers stay out, unless the recipe reads them",
  async (runtime) => {
    const job = await LoopbackJob.create({
      cluster: {
        container: { runtime, image: "/vllm.sif" },
        env: { CXX: { expand: "${CXX}" } },
      },
    });
    const shell = { PYTHONPATH: "/own", CC: "icc", CXX: "g++", HF_HOME: "/hf" };
    await job.expectEnd("COMPLETED", shell);
    const { env } = job.standIns.starts("vllm")[0]!;
    expect([env.PYTHONPATH, env.CC]).toEqual([undefined, undefined]);
    expect(env).toMatchObject({
      PYTHONNOUSERSITE: "1",
      CXX: "g++",
      HF_HOME: "/hf",
    });
  },
);

test("a relative image and model count from where the job is submitted", async () => {
  const job = await LoopbackJob.create({
    cluster: { container: { runtime: "apptainer", image: "images/vllm.sif" } },
    job: { model: { name: "org/model", path: "./model" } },
  });
  expect(await job.submit().done).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("there is no image images/vllm.sif in /;"),
  });
  job.write("images/vllm.sif", "");
  await job.submit([], { cwd: job.dir }).done;
  const { cwd, env } = job.standIns.starts("sbatch")[0]!;
  expect(await job.startSpooled(cwd, env).done).toMatchObject({ status: 0 });
  expect(job.standIns.starts("apptainer")[0]!.argv).toContain(
    join(job.dir, "images/vllm.sif"),
  );
  expect(job.standIns.starts("vllm")[0]!.argv[1]).toBe(job.model);
});

test.each([
  ["by their UUIDs", {}, "GPU-4,GPU-5,GPU-6,GPU-7"],
  [
    "by Slurm's numbers, without nvidia-smi",
    { without: ["nvidia-smi"] },
    "1,3,5,7",
  ],
])(
  "on a shared node, Docker gets only the granted GPUs, %s",
  async (_, scenario, devices) => {
    const job = await LoopbackJob.create({
      ...scenario,
      cluster: {
        container: { runtime: "docker", image: "vllm:1" },
        slurm: { options: { exclusive: false } },
      },
    });
    await job.expectEnd("COMPLETED", {
      CUDA_VISIBLE_DEVICES: "4,5,6,7",
      SLURM_STEP_GPUS: "1,3,5,7",
    });
    const { argv } = job.standIns.starts("docker")[0]!;
    expect(argv.filter((word) => word.startsWith("--gpus"))).toEqual([
      `--gpus="device=${devices}"`,
    ]);
    expect(job.standIns.starts("vllm")[0]!.env.CUDA_VISIBLE_DEVICES).toBe(
      "0,1,2,3",
    );
  },
);

test("Docker gets NVIDIA_GDRCOPY as it creates the container, for an engine that spans nodes", async () => {
  const job = await LoopbackJob.create({
    cluster: { container: { runtime: "docker", image: "vllm:1" } },
    job: { prefill: undefined, decode: undefined, aggregated: { nodes: 2 } },
  });
  await job.expectEnd("COMPLETED");
  const { argv, env } = job.standIns.starts("docker")[0]!;
  expect(argv).toContain("--env=NVIDIA_GDRCOPY");
  expect(env.NVIDIA_GDRCOPY).toBe("enabled");
});
