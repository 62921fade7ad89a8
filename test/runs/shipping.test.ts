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
