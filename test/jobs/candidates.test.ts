import { expect, test } from "vitest";
import { findCandidates } from "../../src/project/candidates/index.js";
import { memoryDisk } from "../../src/recipe/disk.js";
import { MODELS } from "../models/support.js";
import { planFiles } from "../support/project.js";

function ask(
  model: string,
  {
    lengths = "isl: 4000, osl: 500",
    slo = "ttft: 2s, tpot: 30ms",
    more = "",
    gpu = "h200",
    gpusPerNode = 8,
    ...options
  }: any = {},
) {
  const files = {
    "recipes/clusters/lab.yaml": `gpus-per-node: ${gpusPerNode}\ngpu: ${gpu}\n`,
    "recipes/m.json": JSON.stringify(MODELS[model]),
    "recipes/jobs/q.yaml": `cluster: lab\nmodel: { name: org/${model}, path: /m, config: ../m.json }\nbenchmark: { ${lengths}, slo: { ${slo} }, request-rate: search }\n${more}`,
  };
  const found = findCandidates(
    memoryDisk(new Map(Object.entries(files))),
    "q",
    options,
  );
  const { diagnostics, jobs } = planFiles({
    ...files,
    [found.path]: found.text,
  });
  expect(diagnostics.filter(({ severity }) => severity === "error")).toEqual(
    [],
  );
  return {
    ...found,
    jobs: jobs.filter(({ name }) => name !== "q"),
    labels: found.chosen.map(({ layout }) => layout.label),
  };
}

test.each([
  ["Qwen3-32B", ""],
  ["Qwen3-32B", "engine: sglang"],
  ["gpt-oss-120b", ""],
  ["DeepSeek-R1", ""],
])(
  "%s %s: both kinds of layout, each valid and of the size that is said",
  (model, more) => {
    const { jobs, chosen } = ask(model, { more });
    expect(new Set(jobs.map(({ shapes }) => shapes.length))).toEqual(
      new Set([1, 2]),
    );
    expect(
      jobs.map(({ shapes }) =>
        shapes.reduce((all, { gpus, workers }) => all + gpus * workers, 0),
      ),
    ).toEqual(chosen.map(({ layout }) => layout.gpus));
  },
);

test("what does not fit or cannot meet the target is left out, with its figure", () => {
  const { labels, leftOut } = ask("Llama-3.1-70B", {
    gpu: "h100",
    slo: "tpot: 15ms",
    maxGpus: 8,
  });
  expect(labels).toContain("tp8");
  expect(labels.filter((label) => /(?:^|d-)tp[12]$/.test(label))).toEqual([]);
  expect(leftOut.join("\n")).toMatch(
    /^tp1: does not fit: its weights take 1\d\d\.\d GiB[^]*^tp2: cannot meet the target: .*2\d\.\d ms/m,
  );
  expect(() => ask("Llama-3.1-70B", { slo: "tpot: 3ms", maxGpus: 8 })).toThrow(
    /no layout of up to 8 GPUs can meet this target: even as tp8.*4\.\d+ ms/,
  );
  expect(() => ask("DeepSeek-R1", { maxGpus: 2 })).toThrow(
    /no layout of up to 2 GPUs fits/,
  );
});

test("the ratio of prefill to decode follows the workload", () => {
  const ratio = (lengths: string) => {
    const { shapes } = ask("Qwen3-32B", { lengths }).jobs.find(
      (job) => job.shapes.length === 2,
    )!;
    const [prefill, decode] = shapes.map(({ gpus, workers }) => gpus * workers);
    return prefill! / decode!;
  };
  expect(ratio("isl: 8000, osl: 100")).toBeGreaterThan(2);
  expect(ratio("isl: 500, osl: 2000")).toBeLessThan(0.5);
});

test("a budget holds at the jobs' time limits", () => {
  const { jobs, leftOut } = ask("Qwen3-32B", { budget: 25 });
  const hours = jobs.reduce(
    (all, job) => all + (job.nodes * 8 * job.slurm.timeLimitSeconds!) / 3600,
    0,
  );
  expect(hours).toBeLessThanOrEqual(25);
  expect(leftOut.join()).toContain("past the budget");
  expect(() => ask("Qwen3-32B", { budget: 0.5 })).toThrow(
    /past the budget of 0.5/,
  );
});

test("every role has the job's flags and variables as they were typed, and none of its sizes", () => {
  const more = `aggregated: { nodes: 1, workers: 4, tp: 2, args: { max-model-len: 8192 }, env: { A: 010, B: "x: #y", C: 1.10 } }`;
  const { jobs } = ask("Qwen3-32B", { more });
  for (const { service } of jobs.flatMap((job) => job.router.processes)) {
    expect(service.command.argv).toContainEqual(["--max-model-len", "8192"]);
    expect(service.command.env).toEqual(
      expect.arrayContaining(
        Object.entries({ A: "010", B: "x: #y", C: "1.10" }).map(
          ([name, value]) => expect.objectContaining({ name, value }),
        ),
      ),
    );
  }
  expect(jobs.find(({ name }) => name.endsWith("s-tp2"))!.shapes).toMatchObject(
    [{ workers: 1 }],
  );
});

test("a question with flags and no sizes is not itself a job, which here would not fit", () => {
  const more = "aggregated: { args: { kv-cache-dtype: fp8 } }";
  const { isOnlyBase, labels } = ask("DeepSeek-R1", { more, gpu: "h100" });
  expect(isOnlyBase).toBe(true);
  expect(labels).toContain("tp16");
  expect(ask("Qwen3-32B", { more: "aggregated: {}" }).isOnlyBase).toBe(false);
});

test("a mistake in the question is shown there, with no word of the unwritten matrix", () => {
  expect(() => ask("Qwen3-32B", { slo: "tpot: 30" })).toThrow(
    expect.objectContaining({
      diagnostics: [expect.not.objectContaining({ note: expect.anything() })],
    }),
  );
});

test("where every layout fails, the user's own recipe is named", () => {
  const question = { gpu: "l40s", gpusPerNode: 6, slo: "tpot: 100ms" };
  expect(() => ask("Llama-3.1-70B", question)).toThrow(
    expect.objectContaining({
      diagnostics: [
        expect.objectContaining({
          code: "no-candidates",
          file: "recipes/jobs/q.yaml",
          message: expect.stringMatching(/tp4, \w+ cannot boot/),
        }),
      ],
    }),
  );
});

test("a bound just past its limit has the digits that show it", () => {
  const { leftOut } = ask("Llama-3.1-70B", {
    slo: "tpot: 30ms",
  });
  expect(leftOut.join()).toMatch(/takes 30\.0\d+ ms, and `tpot` is 30 ms/);
});
