// Files as people and their editors really write them give the same plan as clean ones.
import { describe, expect, test } from "vitest";
import { Refusal, readDuration, readSize } from "../../src/recipe/scalars.js";
import { flagsOf, plansOf } from "../support/jobs.js";
import { messagesOf, renderFiles } from "../support/project.js";

const CLUSTER = { "recipes/clusters/c.yaml": "gpus-per-node: 4\n" };
const CLEAN = `cluster: c
model: { name: org/model, path: /models/m }
slurm: { time-limit: "08:00:00" }
prefill:
  nodes: 2
  args: { max-model-len: 9280, enable-prefix-caching: false }
decode:
  enable-expert-parallel: false
  tp: 4
  args: { max-model-len: 9280, enable-prefix-caching: false }
benchmark: { isl: 8192, osl: 1024, concurrency: [256, 512] }
`;
const ARGS = "{ max-model-len: 9280, enable-prefix-caching: false }";

const project = (job: string | Uint8Array) => ({
  ...CLUSTER,
  "recipes/jobs/job.yaml": job,
});
const planOf = (job: string) => plansOf(project(job))[0];

test.each<[string, string | Uint8Array]>([
  ["CRLF", CLEAN.replaceAll("\n", "\r\n")],
  ["CR", CLEAN.replaceAll("\n", "\r")],
  ["a byte order mark", `\ufeff${CLEAN}`],
  ["UTF-16LE", Buffer.from(`\ufeff${CLEAN}`, "utf16le")],
  ["UTF-16BE", Buffer.from(`\ufeff${CLEAN}`, "utf16le").swap16()],
  ["UTF-16 without a mark", Buffer.from(CLEAN, "utf16le")],
  ["document markers", `%YAML 1.1\n---\n${CLEAN}...\n`],
  ["a closing marker", `---\n${CLEAN}---\n# nothing\n`],
  ["no final newline", CLEAN.trimEnd()],
  [
    "anchors",
    CLEAN.replace(ARGS, `&a ${ARGS}`).replace(`args: ${ARGS}`, "args: *a"),
  ],
  ["merge keys", `x-a: &a ${ARGS}\n${CLEAN.replaceAll(ARGS, "{ <<: *a }")}`],
  ["no for false", CLEAN.replaceAll("false", "no")],
  ["Off for false", CLEAN.replaceAll("false", "Off")],
  ["quoted booleans", CLEAN.replaceAll("false", '"False"')],
  ["quoted numbers", CLEAN.replaceAll(/(?<=[ []) *(\d+)(?=[,\] \n])/g, '"$1"')],
  ["thousands commas", CLEAN.replace("8192", '"8,192"')],
  ["underscores", CLEAN.replaceAll(/(?<=[a-z])-(?=[a-z])/g, "_")],
  ["leading dashes", CLEAN.replaceAll("max-model", "--max-model")],
  ["an unquoted time", CLEAN.replace('"08:00:00"', "8:00:00")],
  ["a duration for the time", CLEAN.replace('"08:00:00"', "8h")],
  ["minutes for the time", CLEAN.replace('"08:00:00"', "480")],
  ["256x512", CLEAN.replace("[256, 512]", "256x512")],
  ["256,512", CLEAN.replace("[256, 512]", '"256,512"')],
])("%s", (_, job) => {
  expect(job).not.toEqual(CLEAN);
  expect(renderFiles(project(job))).toEqual(renderFiles(project(CLEAN)));
});

test(".yml", () => {
  const [plan] = plansOf({
    "recipes/clusters/c.yml": "gpus-per-node: 4",
    "recipes/jobs/job.yml": CLEAN,
  });
  expect(plan).toEqual({ ...planOf(CLEAN), source: "recipes/jobs/job.yml" });
});

test("an environment value arrives exactly as typed", () => {
  const typed =
    "n on 010 1.10 True yes 1e3 0x1F 1_000 22:22 .5 +1 12345678901234567890".split(
      " ",
    );
  const lines = typed.map((value, index) => `  V${index}: ${value}\n`);
  const { env } = planOf(`${CLEAN}env:\n${lines.join("")}  E: ""\n`);
  expect(Object.values(env)).toEqual([...typed, ""]);
});

test("an unquoted version keeps its zero", () => {
  const job = CLEAN.replace(
    "tp: 4",
    "tp: 4\n  extra-args: --wholly-unheard-of",
  );
  const quoted = messagesOf(project(`${job}vllm-version: "0.30"`));
  expect(messagesOf(project(`${job}vllm-version: 0.30`))).toBe(quoted);
  expect(quoted).toContain("--wholly-unheard-of");
});

test("a file in another encoding is refused at its first bad character", () => {
  const job = Buffer.from(`${CLEAN}# caf\u00e9\n`, "latin1");
  expect(messagesOf(project(job))).toContain(
    "job.yaml:12:6: error[bad-encoding]",
  );
});

describe("extends", () => {
  const extending = (job: string, bases: Record<string, string> = {}) =>
    plansOf({ ...project(job), "recipes/base.yaml": CLEAN, ...bases })[0];

  test("merges maps, replaces lists, and removes with null", () => {
    const plan = extending(`extends: ../base.yaml
decode: { args: { max_model_len: 10000, enable-prefix-caching: null } }
benchmark: { concurrency: [1] }
slurm: { time_limit: ~ }`);
    const flags = flagsOf(plan.processes.at(-1).argv);
    expect(flags).toMatchObject({
      "max-model-len": "10000",
      "tensor-parallel-size": "4",
    });
    expect(flags).not.toHaveProperty("no-enable-prefix-caching");
    expect(plan.benchmark.points).toHaveLength(1);
    expect(plan.slurm.sbatch).not.toHaveProperty("time");
  });

  test("lets later files win, each with paths relative to itself", () => {
    const plan = extending("extends: [../a/one.yaml, ../a/two.yaml]", {
      "recipes/a/one.yaml": "extends: ../base.yaml\nenv: { A: 1, B: 1 }",
      "recipes/a/two.yaml": "env: { B: 2 }",
    });
    expect(plan.env).toEqual({ A: "1", B: "2" });
  });
});

test.each<[string, number | string]>([
  ["22 GiB", 22 * 2 ** 30],
  ["22GiB", 22 * 2 ** 30],
  ["22 gib", 22 * 2 ** 30],
  ["5.5Gi", 5.5 * 2 ** 30],
  ["97,249 MiB", 97_249 * 2 ** 20],
  ["1,104,674,816", 1_104_674_816],
  ["512 bytes", 512],
  ["22 GB", "ambiguous-value"],
  ["22G", "ambiguous-value"],
  ["5,5 GiB", "ambiguous-value"],
  ["97.249 MiB", "ambiguous-value"],
  ["5.5", "bad-value"],
  ["-1 GiB", "bad-value"],
  ["22 gigs", "wrong-type"],
])("the size %s is %s", (typed, expected) => {
  const size = readSize(typed);
  expect(size instanceof Refusal ? size.code.id : size).toBe(expected);
});

test.each<[string, number | string]>([
  ["90s", 90],
  ["30 min", 1800],
  ["1.5h", 5400],
  ["1h30m", 5400],
  ["1:30:00", 5400],
  ["30", "ambiguous-value"],
  ["0s", "bad-value"],
  ["500ms", "bad-value"],
  ["-5m", "bad-value"],
])("the duration %s is %s", (typed, expected) => {
  const seconds = readDuration(typed);
  expect(seconds instanceof Refusal ? seconds.code.id : seconds).toBe(expected);
});
