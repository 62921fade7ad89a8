import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { JobSite, SWEEP, type Scenario } from "../../support/job-site.js";
import { ROOT } from "../../support/project.js";
import { shellcheck } from "../../support/shellcheck.js";

function scriptsIn(folder: string): string[] {
  return readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((name) => /^(?!fixtures).*\.(sh|slurm)$/.test(name))
    .map((name) => join(folder, name));
}

// The parts in templates/jobs are checked as they are joined, in a job's lib/.
test.each(["src", "scripts", "test"])("the scripts in %s", (folder) => {
  expect(shellcheck(scriptsIn(join(ROOT, folder)))).toEqual([]);
});

test("the examples' scripts, of which none turns off the check for unassigned variables", () => {
  const texts = scriptsIn(join(ROOT, "out/jobs")).map((path) => [
    readFileSync(path, "utf8"),
    path,
  ]);
  const paths = [...new Map(texts as [string, string][]).values()];
  expect(shellcheck(paths)).toEqual([]);
  expect(
    texts
      .filter(([text]) => /^# shellcheck.*SC2154/m.test(text!))
      .map(([, path]) => path),
  ).toEqual([]);
});

const ODD = 'it\'s "$odd" `text` #1';
const container = (runtime: string) => ({
  container: {
    runtime,
    image: ODD,
    mounts: [`/${ODD}:/data`],
    programs: { envoy: "/opt/envoy" },
  },
  slurm: { options: { comment: ODD }, "srun-options": { "job-name": ODD } },
  "logs-dir": { expand: "${SCRATCH}/logs" },
});

// Each part of the run-time bash, with and without the parts that it might lean on.
test.each<[string, Scenario]>([
  ["no container", {}],
  [
    "Docker and an evaluation alone",
    {
      cluster: container("docker"),
      job: { benchmark: undefined, eval: { chat: false, "min-score": 0.5 } },
    },
  ],
  [
    "Pyxis and InferenceX's client",
    {
      cluster: container("pyxis"),
      job: { benchmark: { ...SWEEP, client: "inferencex" }, eval: {} },
    },
  ],
  [
    "Apptainer and a command",
    {
      cluster: container("apptainer"),
      job: {
        benchmark: undefined,
        benchmarks: {
          "8k.1k": {
            ...SWEEP,
            client: "command",
            command: ODD,
            dataset: { path: `/${ODD}` },
            profile: 4,
          },
        },
      },
    },
  ],
  [
    "aggregated serving",
    {
      job: {
        prefill: undefined,
        decode: undefined,
        aggregated: { nodes: 1 },
        benchmark: undefined,
        serve: {},
      },
    },
  ],
  [
    "SGLang, replicas of Dynamo and a service",
    {
      job: {
        engine: "sglang",
        router: { kind: "dynamo", replicas: 2, "request-plane": "nats" },
        services: {
          store: {
            command: ODD,
            files: { odd: `${ODD} \${services.store.host}` },
          },
        },
      },
    },
  ],
  ["vllm-router", { job: { router: { kind: "vllm-router" } } }],
  [
    "a set-up script and a table of processes",
    {
      job: { prefill: { nodes: 70 }, "setup-script": "s.sh" },
      files: { "s.sh": "#!/bin/bash\necho hello\n" },
    },
  ],
])("the scripts of a job with %s", async (_, scenario) => {
  const site = new JobSite();
  onTestFinished(() => site.remove());
  await site.generate(scenario);
  expect(
    shellcheck(
      scriptsIn(site.folder).filter((path) => !/lib\/\w+\.sh$/.test(path)),
    ),
  ).toEqual([]);
});
