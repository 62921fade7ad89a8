import { describe, expect, test } from "vitest";
import { SlurmJob } from "./slurm-job.js";

const SMALL = { "enable-expert-parallel": false };
const SERVING = { benchmark: undefined, serve: {} };

/** Asks for a completion from the login machine or a node, and gives the HTTP status. */
function complete(
  from: SlurmJob["slurm"]["login"],
  url: string,
  headers: string[] = [],
) {
  const body = JSON.stringify({ model: "org/model", prompt: "from outside" });
  const curl = [
    "curl",
    "-s",
    "-m60",
    "-o/dev/null",
    "-w%{http_code}",
    "--json",
    body,
  ];
  return from
    .run([
      ...curl,
      ...headers.flatMap((h) => ["-H", h]),
      `${url}/v1/completions`,
    ])
    .then(({ stdout }) => stdout);
}

async function serve(job: SlurmJob): Promise<string> {
  await job.submit();
  await job.waitFor("the URL", () => job.find("status.json") && job.status.url);
  expect(job.output).toContain(job.status.url);
  return job.status.url;
}

describe.concurrent("on real Slurm", () => {
  test("prefill and decode share a node, each engine with its own GPUs", async (context) => {
    const job = await SlurmJob.create(context, {
      job: {
        "share-nodes": true,
        prefill: { ...SMALL, workers: 2 },
        decode: { ...SMALL, workers: 2 },
      },
    });
    await job.submit();
    await job.expectEnd("COMPLETED");
    const gpus = job.standIns
      .starts("vllm")
      .map(({ env }) => env.CUDA_VISIBLE_DEVICES);
    expect(gpus.sort()).toEqual(["0", "1", "2", "3"]);
    expect(job.results()).toContain("job_c1_gpus_4_ctx_2_gen_2.json");
    for (const { stage, port } of job.standIns.requests())
      expect(stage).toBe(port < 8202 ? "prefill" : "decode");
  });

  test.for([
    ["has its node to itself", {}, /cpu=16,mem=(64000M|62.50G),/],
    ["shares its node", { exclusive: false, gres: "gpu:2" }, /cpu=12,mem=60G,/],
  ] as const)(
    "a job that %s is given the CPUs and memory for it",
    async ([, options, given], context) => {
      const job = await SlurmJob.create(context, {
        cluster: { slurm: { options } },
        job: { "share-nodes": true, prefill: SMALL, decode: SMALL },
      });
      await job.submit();
      await job.expectEnd("COMPLETED");
      expect((await job.slurm.job(job.id)).TRES).toMatch(given);
    },
  );

  test("an aggregated job runs with no sidecar and no KV transfer", async (context) => {
    const job = await SlurmJob.create(context, {
      job: {
        prefill: undefined,
        decode: undefined,
        aggregated: { ...SMALL, workers: 4, tp: 2 },
      },
    });
    await job.submit();
    await job.expectEnd("COMPLETED");
    expect(job.standIns.starts("vllm").map(({ rank }) => rank)).toEqual([
      0, 0, 1, 1,
    ]);
    expect(job.standIns.requests().map(({ stage }) => stage)).toEqual(
      Array(9).fill("whole"),
    );
  });

  test("a serving job listens on loopback only, until it is cancelled", async (context) => {
    const job = await SlurmJob.create(context, { job: SERVING });
    const url = await serve(job);
    expect(await complete(job.slurm.nodes[1]!, url)).toBe("200");
    expect(job.output).toContain("ssh -L 8080:127.0.0.1:8080 node2");
    expect(await complete(job.slurm.login, "http://node2:8080")).toBe("000");
    await job.cancel();
    await job.expectEnd("CANCELLED");
  });

  test.for([
    ["prefill and decode", {}, ["prefill", "decode"]],
    // Here EPP names no prefill engine, so it would not overwrite the client's choice.
    ["decode alone", { epp: "decode-only-in-sweep" }, ["whole"]],
  ] as const)(
    "routing headers cannot choose the upstream when EPP picks %s",
    async ([, faults, stages], context) => {
      const job = await SlurmJob.create(context, {
        job: { ...SERVING, router: { listen: "0.0.0.0" } },
        faults,
      });
      const url = await serve(job);
      const { login } = job.slurm;
      const decoyCode =
        "require('http').createServer((_, r) => r.end(console.log('reached'))).listen(7000, () => console.log('up'))";
      const decoy = await login.daemon(["node", "-e", decoyCode], /up/);
      const headers = [
        "x-gateway-destination-endpoint",
        "x-prefiller-host-port",
      ].map((name) => `${name}: 10.77.0.1:7000`);

      expect(await complete(login, url, headers)).toBe("200");
      expect(decoy.output()).not.toContain("reached");
      const served = job.standIns
        .requests()
        .filter(({ prompt }) => prompt === "from outside");
      expect(served.map(({ stage }) => stage)).toEqual(stages);
    },
  );

  test("addresses come from the nodes when the recipe names an interface", async (context) => {
    const job = await SlurmJob.create(context, {
      cluster: { network: { interface: "fast0" } },
    });
    await job.slurm.link("fast0", "10.78.0");
    await job.submit();
    await job.expectEnd("COMPLETED");
    for (const { rank, env } of job.standIns.starts("vllm"))
      expect(env).toMatchObject({
        VLLM_NIXL_SIDE_CHANNEL_HOST: `10.78.0.${rank + 2}`,
        GLOO_SOCKET_IFNAME: "fast0",
      });
  });

  test("addresses come from the nodes when one knows its own name as loopback", async (context) => {
    const job = await SlurmJob.create(context);
    job.slurm.nodes[0]!.write(
      "/etc/hosts",
      "127.0.1.1 node1\n10.77.0.1 login\n10.77.0.3 node2\n",
    );
    await job.submit();
    await job.expectEnd("COMPLETED");
    expect(job.read("endpoints.yaml")).toContain("10.77.0.2");
  });

  test("an interface that a node lacks fails the job before it starts anything", async (context) => {
    const job = await SlurmJob.create(context, {
      cluster: { network: { interface: "ib0" } },
    });
    await job.submit();
    await job.expectEnd("FAILED");
    expect(job.status.cause.reason).toContain("no IPv4 address on ib0");
  });

  test("job.slurm can be given to sbatch without submit.sh", async (context) => {
    const job = await SlurmJob.create(context);
    const { login } = job.slurm;
    const env = { PATH: `${job.standIns.bin}:${login.env.PATH}` };
    const id = await login.must(
      ["sbatch", "--parsable", `${job.folder}/job.slurm`],
      { env },
    );
    expect(await job.slurm.finalState(id.trim())).toBe("COMPLETED");
    expect(job.results()).toHaveLength(2);
  });

  test("`rigsmith report` reads a job's own results, and marks the failed point", async (context) => {
    const job = await SlurmJob.create(context, {
      job: { eval: {} },
      faults: { "client@4": "complete-90-percent" },
    });
    await job.submit();
    await job.expectEnd("FAILED");
    const rows = JSON.parse(await job.rigsmith("report", "--json", job.logs));
    // The stand-in reports 60 tokens a second for each completed request, and the job has 8 GPUs.
    expect(rows).toMatchObject([
      {
        job: "job",
        concurrency: 1,
        status: "ok",
        pareto: true,
        tput_per_gpu: (16 * 60) / 8,
        scores: [{ task: "gsm8k", score: 0.5 }],
      },
      { job: "job", concurrency: 4, status: "failed", pareto: false },
    ]);
  });
});
