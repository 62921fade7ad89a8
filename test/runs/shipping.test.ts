// From the README's job, and its run on a GPU, to a gate and to Kubernetes.
import { cpSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readPage } from "../docs/page.js";
import { MODELS } from "../models/support.js";
import { ROOT, rigsmith, tempProject, writeFiles } from "../support/project.js";

const RUN = join(ROOT, "test/fixtures/h100/chat/20261231-024541-1");
const CHAT = readPage("README.md").blocks.find(({ file }) => file)!.body;
const WRITE = "choose logs --rate 100 --write served.yaml --cluster prod";

function project(chat = CHAT) {
  const dir = tempProject({
    "recipes/jobs/chat.yaml": chat,
    "recipes/models/Llama-3.1-8B.json": JSON.stringify(MODELS["Llama-3.1-8B"]),
    "recipes/clusters/h100.yaml": { "gpus-per-node": 1, gpu: "h100-80gb" },
    "recipes/clusters/prod.yaml": {
      "gpus-per-node": 8,
      container: { image: "vllm/vllm-openai:v0.26.0" },
      kubernetes: {
        "model-volume": { claim: "models", mount: "/models" },
        "node-selector": { pool: "h100" },
      },
    },
  });
  cpSync(RUN, join(dir, "logs"), { recursive: true });
  return {
    dir,
    run: (line: string) => rigsmith(dir, line.split(" ")),
    read: (path: string) => readFileSync(join(dir, path), "utf8"),
  };
}

test.each([
  [{ state: "finished", answer: 9.4, missed: 10.3 }, "from 18.8 to 9.4"],
  [{ state: "finished", answer: null, missed: 0.1 }, "from 18.8 to none"],
  [{ state: "out-of-time", answer: 5.2, missed: 40 }, "from 18.8 to 5.2"],
  [{ state: "finished", answer: 17.2, missed: 18.9 }, undefined],
])("the gate judges a search that ended as %j", (ending, fall) => {
  const { dir, run, read } = project();
  cpSync(RUN, join(dir, "new"), { recursive: true });
  const status = JSON.parse(read("new/status.json"));
  Object.assign(status.searches[0], ending);
  writeFiles(dir, { "new/status.json": JSON.stringify(status) });
  const gate = run("compare logs new --max-regression 5 --json");
  const falls = JSON.parse(gate.stdout).gaps.map(
    (gap: string) => /from .*\w/.exec(gap)?.[0],
  );
  expect([gate.status, falls]).toEqual(fall ? [1, [fall]] : [0, []]);
});

test("the winner is served with real weights, and its recipe names what the run had beside the plan", () => {
  const { run, read } = project();
  expect(run(WRITE).stderr).toContain("VLLM_USE_DEEP_GEMM=0");
  expect(run("generate")).toMatchObject({ status: 0, stderr: "" });
  expect(read("out/jobs/served/kubernetes.yaml")).not.toContain("dummy");
  const readme = read("out/jobs/served/README.md");
  expect(readme).toMatch(/--load-format.*dummy/);
  expect(readme).toMatch(/nvidia.com\/gpu[^]*pool=h100/);
});

test("weights outside the pods' volume are looked for in it", () => {
  const path = "path: /shared/llama, config:";
  const { dir, run, read } = project(CHAT.replace("config:", path));
  run("generate");
  cpSync(join(dir, "out/jobs/chat/plan.json"), join(dir, "logs/plan.json"));
  expect(run(WRITE).stderr).toContain("/models/llama");
  expect(run("generate").status).toBe(0);
  expect(read("out/jobs/served/kubernetes.yaml")).toContain("/models/llama");
});

const PLAIN = "{ args: { max-model-len: 2048, load-format: dummy } }";

/** As if the run had been of this recipe. */
function measured(chat: string, files: Record<string, string | object> = {}) {
  const all = project(chat);
  const { dir, run } = all;
  writeFiles(dir, files);
  expect(run("generate").status).toBe(0);
  cpSync(join(dir, "out/jobs/chat/plan.json"), join(dir, "logs/plan.json"));
  return all;
}

const NGRAM = {
  method: "ngram",
  num_speculative_tokens: 3,
  prompt_lookup_max: 3,
};
const SYNTHETIC = {
  ...NGRAM,
  rejection_sample_method: "synthetic",
  synthetic_acceptance_length: 2.5,
};

test.each([
  { args: { "speculative-config": SYNTHETIC } },
  { args: { speculative_config: JSON.stringify(SYNTHETIC) } },
  { "extra-args": `--speculative-config '${JSON.stringify(SYNTHETIC)}'` },
])("the winner is served without the simulations of %j", (role) => {
  const env = { VLLM_MOE_ROUTING_SIMULATION_STRATEGY: "uniform_random" };
  const { run, read } = measured(
    CHAT.replace(PLAIN, JSON.stringify({ ...role, env })),
  );
  expect(run(WRITE).stderr).toContain("measured with simulated acceptance");
  expect(run("generate served")).toMatchObject({ status: 0, stderr: "" });
  const objects = read("out/jobs/served/kubernetes.yaml");
  expect(objects).toContain(JSON.stringify(NGRAM));
  expect(objects).not.toMatch(/synthetic|SIMULATION/);
});

test("a job that has given way to its candidates names them", () => {
  const { run } = project();
  run("candidates chat");
  for (const line of ["generate chat", "submit chat --dry-run"])
    expect(run(line).stderr).toContain("use `chat-candidates`");
  expect(run(WRITE).status).toBe(0);
});

test("candidates that another job extends are kept", () => {
  const { dir, run, read } = project();
  run("candidates chat");
  const before = read("recipes/jobs/chat-candidates.yaml");
  writeFiles(dir, {
    "recipes/jobs/own.yaml": "extends: chat-candidates.yaml\n",
  });
  const again = run("candidates chat --max-gpus 1");
  expect(again.stderr).toContain("recipes/jobs/own.yaml extends");
  expect(read("recipes/jobs/chat-candidates.yaml")).toBe(before);
});

test("candidates reports a mistake in the file that has it", () => {
  const { dir, run } = project(CHAT.replace("2048", "1100"));
  expect(run("candidates chat --max-gpus 4").stderr).toMatch(
    /^recipes\/jobs\/chat.yaml:5:\d+: error\[workload-too-long\]/,
  );
  expect(existsSync(join(dir, "recipes/jobs/chat-candidates.yaml"))).toBe(
    false,
  );
});

const PROD = {
  "gpus-per-node": 8,
  container: { image: "vllm/vllm-openai:v0.26.0" },
  kubernetes: { "model-volume": { claim: "models" } },
};

test.each([
  ["the job names the GPU", "gpu: h100", "h100"],
  ["the measuring cluster has changed", "", "l40s"],
])("another GPU is refused where %s", (_, line, gpu) => {
  const { dir, run } = project(`${CHAT}\n${line}`);
  writeFiles(dir, {
    "recipes/clusters/h100.yaml": { "gpus-per-node": 1, gpu },
    "recipes/clusters/prod.yaml": { ...PROD, gpu: "l40s" },
  });
  expect(run(WRITE).stderr).toMatch(
    /prod.yaml:.* measured on h100-80gb, and `prod` has l40s/,
  );
  expect(existsSync(join(dir, "recipes/jobs/served.yaml"))).toBe(false);
});

test.each([
  [
    "apptainer",
    "docker://vllm/vllm-openai:v0.24.0",
    "vllm/vllm-openai:v0.24.0",
  ],
  ["pyxis", "reg.io#team/vllm:tuned", "reg.io/team/vllm:tuned"],
  ["pyxis", "/shared/vllm.sqsh", PROD.container.image],
])("what %s measured in %s is served in %s", (runtime, image, served) => {
  const { run, read } = measured(
    `${CHAT}\nvllm-version: "0.24.0"\ncontainer: ${JSON.stringify({ runtime, image })}`,
  );
  const { status, stderr } = run(WRITE);
  expect([status, stderr.includes("is served in")]).toEqual([
    0,
    image.endsWith(".sqsh"),
  ]);
  run("generate");
  expect(read("out/jobs/served/kubernetes.yaml")).toContain(served);
});

const routed = (policy: string, more = "") =>
  CHAT.replace(
    "kind: none",
    `kind: vllm-router, args: { policy: ${policy} }${more}`,
  );

test("a router that has changed since the run is refused, unless it only listens elsewhere", () => {
  const { dir, run } = measured(routed("cache_aware"));
  writeFiles(dir, { "recipes/jobs/chat.yaml": routed("random") });
  expect(run(WRITE).stderr).toContain("since it was measured: router --policy");
  writeFiles(dir, {
    "recipes/jobs/chat.yaml": `${routed("cache_aware")}\nports: { router: 9000 }`,
  });
  expect(run(WRITE).status).toBe(0);
});

test("runs behind two policies are two choices, and the README has the router's drift", () => {
  const { dir, run, read } = measured(routed("cache_aware"));
  writeFiles(dir, {
    "recipes/jobs/chat.yaml": routed("random"),
    "recipes/jobs/own.yaml":
      "extends: chat.yaml\ncluster: prod\nbenchmark: null\nserve: {}\nrouter: { args: { policy: round_robin } }",
  });
  run("generate");
  cpSync(RUN, join(dir, "new"), { recursive: true });
  cpSync(join(dir, "out/jobs/chat/plan.json"), join(dir, "new/plan.json"));
  const { stdout } = run("choose logs new --rate 100 --json");
  expect(stdout.match(/"replicas"/g)).toHaveLength(2);
  expect(read("out/jobs/own/README.md")).toMatch(
    /router: `--policy` +\| `random` +\| `round_robin`/,
  );
});

test("a winner's other files are looked for in the pods' volume", () => {
  const { run, read } = measured(
    CHAT.replace("load-format: dummy", "chat-template: /shared/t.jinja"),
  );
  expect(run(WRITE).stderr).toContain("/shared/t.jinja at /models/t.jinja");
  run("generate");
  expect(read("out/jobs/served/kubernetes.yaml")).toContain("/models/t.jinja");
});

test("pods get no interface or GPUs of the measuring cluster", () => {
  const { dir, run, read } = measured(
    `${CHAT}\nenv: { GLOO_SOCKET_IFNAME: ib0, NCCL_SOCKET_IFNAME: ib0, NVIDIA_VISIBLE_DEVICES: all }`,
  );
  writeFiles(dir, {
    "recipes/clusters/prod.yaml": {
      ...PROD,
      env: { NCCL_SOCKET_IFNAME: "net1" },
    },
  });
  expect(run(WRITE).stderr).toContain("not given its GLOO_SOCKET_IFNAME");
  run("generate");
  const objects = read("out/jobs/served/kubernetes.yaml");
  expect(objects).toMatch(/GLOO_SOCKET_IFNAME\s+value: "?eth0/);
  expect(objects).not.toMatch(/ib0|NVIDIA_VISIBLE/);
  expect(read("out/jobs/served/README.md")).toMatch(
    /Left out.*env.GLOO_SOCKET_IFNAME[^]*NCCL_SOCKET_IFNAME` +\| `ib0` +\| `net1`/,
  );
});
