import { chownSync, readFileSync, readdirSync, statSync } from "node:fs";
import { expect, test, type TestContext } from "vitest";
import type { Scenario } from "../support/job-site.js";
import { until } from "../support/processes.js";
import type { Faults } from "../support/stand-ins/index.js";
import { startDocker } from "./rig/docker.js";
import { buildImage } from "./rig/image.js";
import { tool } from "./rig/tools.js";
import { REAL, SlurmJob } from "./slurm-job.js";

const PROGRAMS =
  "bash curl cat chmod chown cut dirname env mkdir python3 realpath rm sleep tail timeout tr wc".split(
    " ",
  );

/** Each node has a Docker engine and an image without the router, whose programs are mounted in. */
async function dockerSite(context: TestContext, scenario: Scenario) {
  const job = await SlurmJob.create(context, scenario);
  const { bin, dir } = job.standIns;
  const router = ["epp", "pd-sidecar", "envoy"].map((name) => [
    name,
    REAL.includes(name) ? tool(name) : `${bin}/${name}`,
  ]);
  const container = {
    runtime: "docker",
    image: "rig/vllm",
    // No GPU or InfiniBand device is here.
    options: [],
    mounts: [
      dir,
      `${process.execPath}:/usr/local/bin/node:ro`,
      `${bin}/vllm:/usr/local/bin/vllm:ro`,
    ],
    programs: Object.fromEntries(router),
  };
  await job.generate({ ...scenario, cluster: { container } });
  await Promise.all(
    job.slurm.nodes.map(async (node) => {
      await startDocker(node);
      await buildImage(node, "rig/vllm", {
        programs: PROGRAMS,
        librariesFor: ["node", ...REAL],
        changes: ['ENTRYPOINT ["vllm", "serve"]', "ENV UCX_TLS=from-the-image"],
      });
      job.slurm.login.env.DOCKER_HOST = node.env.DOCKER_HOST;
      job.slurm.login.env.DOCKER_CONFIG = node.env.DOCKER_CONFIG;
    }),
  );
  return job;
}

async function dockerJob(
  context: TestContext,
  faults: Faults = {},
  options: string[] = [],
) {
  return (await dockerSite(context, { faults })).submit(...options);
}

function containersOf(job: SlurmJob): Promise<string[]> {
  return Promise.all(
    job.slurm.nodes.map((node) =>
      node.must(["docker", "ps", "--all", "--quiet"]),
    ),
  );
}

test.concurrent(
  "a healthy job under Docker ends COMPLETED",
  async (context) => {
    const job = await dockerJob(context);
    await job.expectEnd("COMPLETED");
    expect(job.results()).toHaveLength(2);
    const imageId = expect.stringMatching(/^sha256:/);
    expect(JSON.parse(job.read("record.json"))).toMatchObject({
      versions: { envoy: expect.stringMatching(/\d\.\d+\.\d/) },
      image: { name: "rig/vllm" },
      nodes: [{ imageId }, { imageId }],
    });
    for (const { env } of job.standIns.starts("vllm"))
      expect(env).toMatchObject({
        UCX_TLS: "from-the-image",
        CUDA_VISIBLE_DEVICES: "0,1,2,3",
      });
    expect(await containersOf(job)).toEqual(["", ""]);
  },
);

test.concurrent("no container outlives a failed job", async (context) => {
  const job = await dockerJob(context, {
    "vllm@0": "die-in-sweep",
    "vllm@1": "stubborn",
    client: "hang",
  });
  await job.expectEnd("FAILED");
  expect(job.status.cause).toMatchObject({
    node: 0,
    reason: "exited with status 4",
  });
  expect(await containersOf(job)).toEqual(["", ""]);
});

test.concurrent("no container outlives a cancelled job", async (context) => {
  const job = await dockerJob(context, { vllm: "stubborn", client: "hang" });
  await job.waitFor("the sweep", () => job.standIns.isMidSweep());
  await job.cancel();
  await job.expectEnd("CANCELLED");
  expect(await containersOf(job)).toEqual(["", ""]);
});

test.concurrent(
  "a container ends when its docker client is killed",
  async (context) => {
    const job = await dockerJob(context, { client: "hang" });
    await job.waitFor("the sweep", () => job.standIns.isMidSweep());
    await job.slurm.nodes[1]!.kill(/^\S*docker run /);
    await job.expectEnd("FAILED");
    await job.waitFor(
      "the containers to go",
      async () => (await containersOf(job)).join("") === "",
    );
    expect(job.status.cause.program).toBe("srun");
  },
);

test.concurrent(
  "results belong to the owner of the run's folder, not to root",
  async (context) => {
    const job = await dockerJob(context, {}, ["--hold"]);
    const [run] = job.runDirs();
    chownSync(run!, 4242, 4243);
    await job.slurm.login.must(["scontrol", "release", job.id]);
    await job.expectEnd("COMPLETED");
    for (const name of [...job.results(), "logs/vllm-prefill-0.log"])
      expect(statSync(job.find(name)!)).toMatchObject({ uid: 4242, gid: 4243 });
  },
);

test("two of run.sh run side by side under Docker, with no Slurm, and kill -9 of a third leaves no container", async (context) => {
  const job = await dockerSite(context, {
    job: {
      prefill: undefined,
      decode: undefined,
      aggregated: {},
      router: { kind: "none" },
    },
  });
  const [node] = job.slurm.nodes;
  const runSh = [`${job.folder}/run.sh`];
  for (const output of await Promise.all([
    node!.must(runSh),
    node!.must(runSh),
  ]))
    expect(output).toMatch(/^COMPLETED/m);
  expect(job.results()).toHaveLength(4);
  expect(new Set(job.standIns.requests().map(({ port }) => port)).size).toBe(2);
  expect(await containersOf(job)).toEqual([""]);

  job.write("stand-ins/faults.json", '{"vllm": "never-ready"}');
  const killed = node!.spawn(runSh);
  await until(
    () => killed.output(),
    () => job.standIns.starts("vllm").length === 3,
  );
  killed.kill("SIGKILL");
  await until(
    "the container's end",
    async () => (await containersOf(job))[0] === "",
    30,
  );
});

test("compile caches outlive a container, and another image gets neither them nor the points", async (context) => {
  const job = await dockerSite(context, {
    job: {
      prefill: undefined,
      decode: undefined,
      aggregated: {},
      router: { kind: "none" },
      "cache-dir": { expand: "${CACHES}" },
      "setup-script": "compile.sh",
    },
    // An engine that compiles once, and tells how it booted.
    files: {
      "compile.sh": `mkdir -p /usr/local/sbin
cat >/usr/local/sbin/vllm <<'END'
#!/usr/bin/env bash
if [[ $1 == serve && -f $TRITON_CACHE_DIR/kernel ]]; then echo warm >boot; fi
if [[ $1 == serve && ! -f boot ]]; then echo cold >boot; mkdir -p "$TRITON_CACHE_DIR"; echo >"$TRITON_CACHE_DIR/kernel"; fi
exec /usr/local/bin/vllm "$@"
END
chmod +x /usr/local/sbin/vllm
# In the last run, the folder is as a user's other than root.
[[ ! -v REBUILT || -f resume.json ]] || chown 4242:4243 "$RIGSMITH_CACHE_DIR"`,
    },
    faults: { "client@4": "crash" },
  });
  const [node] = job.slurm.nodes;
  const caches = `${job.dir}/caches`;
  const last = () => job.runDirs().sort().at(-1)!;
  const run = async (...words: string[]) =>
    (
      await node!.spawn([
        "env",
        `CACHES=${caches}`,
        `${job.folder}/run.sh`,
        ...words,
      ]).done
    ).output;
  const boot = () => readFileSync(`${last()}/boot`, "utf8").trim();

  const first = await run();
  expect(boot(), first).toBe("cold");
  expect(first).not.toContain("TRITON_CACHE_DIR");
  expect(statSync(`${caches}/user-0`).mode & 0o777).toBe(0o700);
  expect(await run("--resume", last())).toContain(
    "concurrency 1: passed before",
  );
  expect(boot()).toBe("warm");

  await buildImage(node!, "rig/vllm", {
    programs: PROGRAMS,
    librariesFor: ["node", ...REAL],
    changes: ["ENV REBUILT=1", "ENV UCX_TLS=from-the-image"],
  });
  expect(await run("--resume", last())).toMatch(
    /^FAILED .* the image's id was sha256:/m,
  );
  await run();
  expect(boot()).toBe("cold");
  const owners = readdirSync(caches, { recursive: true, encoding: "utf8" })
    .filter((path) => path.split("/").length === 3)
    .map((path) => statSync(`${caches}/${path}`).uid);
  expect(new Set(owners)).toEqual(new Set([0, 4242]));
});
