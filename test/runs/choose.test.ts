import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { MODELS } from "../models/support.js";
import {
  rigsmith,
  tempProject,
  writeFiles,
  type Files,
} from "../support/project.js";
import { json, plan, record } from "./support.js";

const SLO = { ttft: 2, tpot: 0.03, attainment: 0.99 };
const MET = { met: true, sure: true, used: { ttft: 0.4, tpot: 0.9 } };
const UNSURE = { ...MET, sure: false };
const MISSED = { met: false, sure: true, used: { ttft: 3, tpot: 1.1 } };

/** `loads` has a verdict for each rate, or with `concurrency` set for each of those. */
function run(
  folder: string,
  stored: string,
  loads: Record<number, any>,
  key = "requestRate",
): Files {
  const records = Object.entries(loads).map(
    ([load, { status = "ok", ...slo }]) =>
      record(`p${load}`, {
        workload: null,
        concurrency: null,
        [key]: Number(load),
        status,
        slo,
        figures: {
          output_throughput: 1000,
          total_token_throughput: 9000,
          mean_isl: 4000,
          mean_osl: 500,
          attainment: slo.met ? 0.995 : 0.5,
        },
      }),
  );
  const points = records.map(({ result, status }) => ({
    result,
    status,
    state: "passed",
  }));
  return {
    [`logs/${folder}/plan.json`]: stored,
    [`logs/${folder}/status.json`]: json({ state: "COMPLETED", points }),
    ...Object.fromEntries(
      records.map((own) => [
        `logs/${folder}/points/${own.name}.json`,
        json(own),
      ]),
    ),
  };
}

const job = (
  name: string,
  gpus: number,
  loads: Record<number, any>,
  more: any = {},
) =>
  run(
    `${name}/2026010${more.day ?? 1}-120000-1`,
    plan(
      { aggregated: gpus },
      {
        name,
        model: { name: "org/model" },
        gpuHourPrice: more.price,
        benchmark: { isl: 4000, osl: 500, slo: more.slo ?? SLO },
      },
    ),
    loads,
    more.key,
  );

function choose(files: Files, ...args: string[]) {
  const ran = rigsmith(tempProject(files), ["choose", "logs", ...args]);
  return {
    ...ran,
    rows: args.includes("--json") ? JSON.parse(ran.stdout) : [],
  };
}

const THREE = {
  ...job("small", 2, { 4: MET, 6: MET, 8: MISSED }, { price: 3.5 }),
  ...job("large", 4, { 10: MET, 14: MET, 15: MISSED }, { price: 3.5 }),
  ...job("huge", 8, { 10: MET, 11: MISSED }, { price: 3.5 }),
  ...job("slow", 1, { 1: MISSED }, { price: 3.5 }),
};

test("layouts are ranked by the cost of the demand", () => {
  const { status, rows } = choose(THREE, "--rate=40", "--json");
  expect(status).toBe(0);
  expect(rows).toMatchObject([
    {
      job: "large",
      workload: null,
      requestRate: 14,
      concurrency: null,
      attainment: 0.995,
      replicas: 3,
      gpus: 12,
      costPerHour: 42,
      bindingLimit: "ttft",
      bindingLimitUsed: 0.4,
    },
    { job: "small", replicas: 7, gpus: 14, tooClose: true },
    { job: "huge", gpus: 32, tooClose: false, headroom: 0 },
  ]);
  expect(rows[0].costPerMillionTokens).toBeCloseTo(
    42 / ((40 * 4500 * 3600) / 1e6),
    9,
  );
  const { stdout } = choose(THREE, "--rate=5", "--gpu-hour-price=1000");
  expect(stdout).toMatch(/^small +6 +1 +2 +2,000.00 +24.69 +20%/m);
  expect(stdout).toContain(
    "No load met the target. The lightest, 1 request/s, missed it.",
  );
  expect(choose(THREE, "--rate=40").stdout).toMatch(
    /Too close to tell from large[^]*not measured together/,
  );
});

test("a search that did not finish is told from one that found nothing", () => {
  const benchmark = {
    isl: 4000,
    osl: 500,
    slo: SLO,
    search: { over: "request-rate" },
  };
  const files = run(
    "cut/1",
    plan({ aggregated: 1 }, { name: "cut", benchmark }),
    { 8: MISSED },
  );
  const status = JSON.parse(files["logs/cut/1/status.json"] as string);
  const ending = (state: string) => ({
    ...files,
    "logs/cut/1/status.json": json({
      ...status,
      jobId: "1",
      searches: [{ over: "request-rate", state, answer: null }],
    }),
  });
  expect(choose(ending("finished"), "--rate=4").stdout).not.toContain(
    "Its search",
  );
  expect(choose(ending("out-of-time"), "--rate=4").stdout).toContain(
    "Its search did not finish",
  );
  expect(
    rigsmith(tempProject(ending("out-of-time")), ["status", "logs"]).stdout,
  ).toMatch(
    /search: no load was shown to meet the target; it ran out of time[^]*submit --resume logs\/cut\/1/,
  );
});

test("it rests only on a valid point that met the target, a sure one first, and on the latest run", () => {
  const { rows } = choose(
    {
      ...job("a", 1, {
        5: MET,
        10: UNSURE,
        20: { ...MET, status: "distorted" },
      }),
      ...job("b", 1, { 4: UNSURE }),
      ...job("c", 1, { 2: MET, 40: MET }),
      ...job("c", 1, { 40: MISSED }, { day: 2 }),
    },
    "--rate=40",
    "--json",
  );
  expect(rows).toMatchObject([
    {
      job: "a",
      requestRate: 5,
      sure: true,
      costPerHour: null,
      costPerMillionTokens: null,
    },
    { job: "b", requestRate: 4, sure: false },
    { job: "c", requestRate: 2 },
  ]);
});

test("--users rests on concurrencies, and an answer that is not there is exit status 1", () => {
  const files = job(
    "a",
    2,
    { 64: MET, 128: MISSED },
    { key: "concurrency", price: 2 },
  );
  const [row] = choose(files, "--users=128", "--json").rows;
  expect(row).toMatchObject({
    concurrency: 64,
    requestRate: null,
    replicas: 2,
    costPerHour: 8,
  });
  expect(row.costPerMillionTokens).toBeCloseTo(8 / ((18_000 * 3600) / 1e6), 9);
  expect(choose(files, "--rate=1", "--json")).toMatchObject({
    status: 1,
    rows: [],
    stderr: expect.stringContaining("--users"),
  });
  expect(choose(job("a", 1, { 1: MISSED }), "--rate=1")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("no measured point met"),
  });
  expect(choose(files).status).toBe(2);
});

const QUESTION = {
  "recipes/clusters/lab.yaml":
    "gpus-per-node: 8\ngpu: h200\ngpu-hour-price: 3.5\ncontainer: { runtime: docker, image: vllm/vllm-openai:v0.26.0 }\n",
  "recipes/clusters/pods.yaml":
    "gpus-per-node: 4\ngpu: h200\ncontainer: { image: vllm/vllm-openai:v0.35.0 }\nkubernetes: { rdma-resource: rdma/ib, model-volume: { claim: models, mount: /models } }\n",
  "recipes/m.json": json(MODELS["Qwen3-32B"]),
  "recipes/jobs/chat.yaml": `cluster: lab
model: { name: Qwen/Qwen3-32B, path: /models/qwen, config: ../m.json }
router: { kind: vllm-router }
benchmark: { isl: 4000, osl: 500, slo: { ttft: 2s, tpot: 30ms, attainment: 99% }, request-rate: search }
`,
};

test("from a question to the recipe that serves its answer", () => {
  const dir = tempProject(QUESTION);
  const ran = (...args: string[]) => {
    const result = rigsmith(dir, args);
    expect(result.status, result.stderr).toBe(0);
    return result;
  };
  const read = (path: string) => readFileSync(join(dir, path), "utf8");
  const planOf = (name: string) => read(`out/jobs/${name}/plan.json`);
  const matrix = "recipes/jobs/chat-candidates.yaml";
  ran("candidates", "chat");
  ran("candidates", "chat", "--max-gpus=8", "--budget=100");
  ran("generate");
  const listed = ran("submit", "--dry-run").stdout;
  expect(listed).toMatch(/estimated: boot \d+ min, benchmark \d+ min/);
  expect(
    Number(/take ([\d.]+) GPU-hours/.exec(listed)![1]),
  ).toBeLessThanOrEqual(100);

  const winner = /^chat-candidates-\dp\S+/m.exec(listed)![0];
  writeFiles(dir, {
    ...run("split/20260101-120000-1", planOf(winner), { 25: MET }),
    ...run("plain/20260101-120000-1", planOf("chat-candidates-tp2"), {
      1: MET,
    }),
  });
  const write = (name: string, cluster: string) => [
    "choose",
    "logs",
    "--rate=40",
    "--write",
    name,
    "--cluster",
    cluster,
  ];
  expect(ran(...write("on-slurm", "lab")).stdout).toMatch(
    / 25 +2 +\d+ +\d+\.00 /,
  );
  ran(...write("on-pods", "pods"));
  ran("generate");
  const measured = JSON.parse(planOf(winner));
  for (const name of ["on-slurm", "on-pods"]) {
    const served = JSON.parse(planOf(name));
    expect(served.serve).toBe(true);
    expect(read(`out/jobs/${name}/README.md`)).toContain(
      `those of \`${winner}\``,
    );
    expect(served.roles).toMatchObject(
      measured.roles.map(({ role, tp, dp, workers }: any) => ({
        role,
        tp,
        dp,
        workers: 2 * workers,
      })),
    );
    expect(read(`recipes/jobs/${name}.yaml`)).toContain(
      "logs/split/20260101-120000-1",
    );
  }
  expect(read("out/jobs/on-pods/kubernetes.yaml")).toContain(
    "vllm-openai:v0.26.0",
  );

  const before = read("recipes/jobs/on-pods.yaml");
  expect(rigsmith(dir, write("on-pods", "lab")).status).toBe(1);
  expect(read("recipes/jobs/on-pods.yaml")).toBe(before);
  writeFiles(dir, {
    [matrix]: `${read(matrix)}env: { VLLM_LOGGING_LEVEL: DEBUG }\n`,
  });
  expect(rigsmith(dir, ["candidates", "chat"]).stderr).toContain("was edited");
  expect(rigsmith(dir, write("late", "lab")).stderr).toContain(
    "has changed since it was measured",
  );
  expect(existsSync(join(dir, "recipes/jobs/late.yaml"))).toBe(false);
});
