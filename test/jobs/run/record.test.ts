import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { expect, test } from "vitest";
import { LoopbackJob, valueOf } from "./loopback.js";

const SECRET = `hf_pl"an'ted/0123`;
const WITH_SECRETS = {
  env: { LOGIN: { expand: "https://me:${MY_PASSWORD}@example.com" } },
  prefill: { nodes: 1, args: { "hf-token": { expand: "${HUB}" } } },
};

function filesWith(part: string, folder: string): string[] {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .filter((path) => readFileSync(path, "utf8").includes(part))
    .map((path) => relative(folder, path));
}

test.each([
  ["FAILED", { "vllm@0": "print-all" }, ["logs/vllm-prefill-0.log"]],
  ["COMPLETED", {}, []],
] as const)(
  "a secret is in no file of a %s run but the log of a program that prints it",
  async (state, faults, files) => {
    const job = await LoopbackJob.create({ job: WITH_SECRETS, faults });
    const { output } = await job.run({
      HUB: SECRET,
      MY_PASSWORD: `${SECRET}4`,
      RIGSMITH_TRACE: "1",
    });
    expect(job.status.state, output).toBe(state);
    const engine = job.standIns.starts("vllm").find(({ rank }) => rank === 0)!;
    expect(valueOf(engine.argv, "--hf-token")).toBe(SECRET);
    expect(output).not.toContain("hf_pl");
    const [run] = job.runDirs();
    await job.rigsmith("report", run!, "--html", join(run!, "page.html"));
    expect(filesWith("hf_pl", run!)).toEqual(files);
    expect(filesWith("hf_pl", job.folder)).toEqual([]);
  },
);

test.each([{}, { SCRATCH: "" }])(
  "a variable to expand stops the job at its checks, given %j",
  async (env) => {
    const job = await LoopbackJob.create({
      job: { env: { HF_HOME: { expand: "${SCRATCH}/hf" } } },
    });
    await job.expectEnd("FAILED", env);
    expect(job.status.cause).toMatchObject({
      program: "preflight",
      reason: expect.stringContaining("expands SCRATCH, which is empty"),
    });
    expect(job.standIns.starts("vllm")).toEqual([]);
  },
);

test("`expand` inside a flag's JSON is refused", async () => {
  const args = { "additional-config": { path: { expand: "${HOME}" } } };
  await expect(
    LoopbackJob.create({ job: { prefill: { nodes: 1, args } } }),
  ).rejects.toThrow("`expand` inside a flag's JSON");
});

test("what the engines take from the shell is in the output, the record and the report", async () => {
  const job = await LoopbackJob.create();
  job.write("other/config.json", "{}");
  const shell = {
    UCX_TLS: "tcp",
    VLLM_USE_DEEP_GEMM: "0",
    MODEL_DIR: join(job.dir, "other"),
  };
  const { output } = await job.run({
    ...shell,
    CUDA_VISIBLE_DEVICES: "4,5,6,7",
    EDITOR: "vi",
  });
  expect(output).toContain("vllm-decode-0 has UCX_TLS=tcp, not cuda_copy");
  expect(output).toContain("differs from the plan: MODEL_DIR is");
  const { services, nodes } = JSON.parse(job.read("record.json"));
  expect(services["vllm-decode-0"]).toMatchObject({
    node: 1,
    gpus: ["4", "5", "6", "7"],
    env: { UCX_TLS: "tcp", VLLM_USE_DEEP_GEMM: "0" },
  });
  expect(services["vllm-decode-0"].env.EDITOR).toBeUndefined();
  expect(nodes[0]).toMatchObject({
    cpu: expect.any(String),
    rdma: expect.any(Array),
  });
  const report = await job.rigsmith("report", job.logs);
  for (const [name, value] of Object.entries(shell))
    expect(report).toContain(`differs from the plan: ${name}=${value}`);
});
