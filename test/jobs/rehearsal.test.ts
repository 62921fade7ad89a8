import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { shrink } from "../../src/jobs/rehearsal/sizes.js";
import { storedPlan } from "../../src/jobs/render/plan-json.js";
import { MODELS } from "../../src/project/explain/example.js";
import { planProject } from "../../src/project/plan.js";
import { renderRehearsal } from "../../src/project/rehearse.js";
import { loadSelection } from "../../src/project/selection.js";
import { folderDisk, memoryDisk } from "../../src/recipe/disk.js";
import { ROOT } from "../support/project.js";

function rehearse(job: string, config?: object, options = {}) {
  const files = {
    "recipes/clusters/c.yaml": "gpus-per-node: 8",
    "recipes/m.json": JSON.stringify(config ?? {}),
    "recipes/jobs/j.yaml": `cluster: c\nmodel: { name: m${config ? ", config: ../m.json" : ""} }\n${job}`,
  };
  const rendered = renderRehearsal(
    memoryDisk(new Map(Object.entries(files))),
    "j",
    options,
  );
  const plan = JSON.parse(rendered.files.get("plan.json")!.text);
  const { argv, env } = plan.processes[0];
  const flag = (name: string) => argv[argv.indexOf(`--${name}`) + 1];
  const script = rendered.files.get("server.sh")!.text;
  return {
    plan,
    env,
    script,
    flag,
    json: (name: string) => JSON.parse(flag(name)),
  };
}

const SWEEP = "benchmark: { isl: 512, osl: 512, concurrency: [64, 128] }";
const disk = folderDisk(ROOT);

test.each(
  readdirSync(join(ROOT, "recipes/jobs"))
    .map((file) => file.replace(".yaml", ""))
    .filter(
      (name) => !existsSync(join(ROOT, "out/jobs", name, "kubernetes.yaml")),
    ),
)(
  "the rehearsal of %s has its image, router and variables on one node",
  (name) => {
    const job = storedPlan(planProject(loadSelection(disk, [name])).jobs[0]!);
    const small = JSON.parse(
      renderRehearsal(disk, job.name, {}).files.get("plan.json")!.text,
    );
    expect(small).toMatchObject({
      nodes: 1,
      serve: false,
      env: job.env,
      router: { kind: job.router.kind },
      rehearsal: { of: job.name },
    });
    expect([small.container, small.eval]).toEqual([job.container, undefined]);
    expect(small.roles.map(({ role }: any) => role)).toEqual(
      job.roles.map(({ role }) => role),
    );
    for (const { argv } of small.processes)
      expect(argv.join(" ")).toContain("--load-format dummy");
  },
);

test("any engine shrinks to sizes that fit, and that divide its own", () => {
  const size = fc.integer({ min: 1, max: 48 });
  fc.assert(
    fc.property(
      fc.record({ tp: size, pp: size, dp: size }),
      size,
      (sizes, gpus) => {
        const { tp, pp, dp } = shrink(sizes, gpus);
        expect([tp * pp * dp <= gpus, sizes.tp % tp, sizes.dp % dp]).toEqual([
          true,
          0,
          0,
        ]);
      },
    ),
    { seed: 1 },
  );
  expect(shrink({ tp: 8, pp: 4, dp: 8 }, 8)).toEqual({ tp: 2, pp: 2, dp: 2 });
});

test("one layer of each kind stays, beside the job's own overrides", () => {
  const kinds = Array.from({ length: 12 }, (_, at) =>
    at % 6 === 5 ? "full_attention" : "sliding_attention",
  );
  const text = {
    ...MODELS.get("experts")!.config,
    num_hidden_layers: 12,
    layer_types: kinds,
  };
  const { json, flag } = rehearse(
    `aggregated: { extra-args: --load-format fastsafetensors --hf-overrides.text_config.rope_theta 5 }\n${SWEEP}`,
    { text_config: text },
  );
  expect(flag("load-format")).toBe("dummy");
  expect(json("hf-overrides")).toEqual({
    text_config: {
      rope_theta: 5,
      num_hidden_layers: 6,
      layer_types: kinds.slice(0, 6),
    },
  });
});

test("settings that count GPUs or layers follow, and are listed", () => {
  const { plan, env, flag, json } = rehearse(
    `env: { VLLM_PP_LAYER_PARTITION: "30,31" }
slurm: { time-limit: 8h, options: { gpus: "h200:32", segment: 4, qos: high } }
aggregated:
  tp: 16
  pp: 2
  args: { decode-context-parallel-size: 16, enable-eplb: true, eplb-config: { num_redundant_experts: 16 } }
${SWEEP}`,
    undefined,
    { gpus: 1 },
  );
  expect([
    flag("decode-context-parallel-size"),
    json("eplb-config"),
    env.VLLM_PP_LAYER_PARTITION,
  ]).toEqual(["1", { num_redundant_experts: 0 }, undefined]);
  expect(plan.slurm).toMatchObject({
    timeLimitSeconds: 3600,
    sbatch: { gpus: "h200:1", qos: "high" },
  });
  expect(plan.slurm.sbatch.segment).toBeUndefined();
  expect(JSON.stringify(plan.rehearsal.changes)).toMatch(
    /decode-context-parallel-size.*enable-eplb.*VLLM_PP_LAYER_PARTITION/,
  );
});

test.each([
  SWEEP,
  "serve: {}",
  "eval: {}",
  "benchmark: { client: command, command: sleep 9999, isl: 1, osl: 1, concurrency: [64] }",
  "benchmarks: { a: { isl: 64, osl: 64, concurrency: [8, 16], repeats: 3 }, b: { isl: 8, osl: 8, concurrency: [8] } }",
])("%s becomes one short point", (work) => {
  const text = JSON.stringify(rehearse(`aggregated: {}\n${work}`).plan);
  expect(text.match(/"--num-prompts","\d+"/g)).toEqual(['"--num-prompts","8"']);
  expect(text).toMatch(/"j-rehearsal[^"]*_c4_/);
  expect(text).not.toMatch(/lm_eval|sleep 9999|"serve":true/);
});

test("a job with an error has no rehearsal", () => {
  expect(() =>
    rehearse(`aggregated: { args: { enable-dbo: true } }\n${SWEEP}`),
  ).toThrow("--enable-dbo");
});

test("SGLang behind Dynamo is rehearsed with its own flags", () => {
  const { plan, flag, json } = rehearse(
    `engine: sglang\nrouter: { kind: dynamo }\nprefill: { dp: 16, args: { ep-size: 8 } }\ndecode: {}\n${SWEEP}`,
  );
  expect([plan.nodes, plan.router.kind]).toEqual([1, "dynamo"]);
  expect(["tp-size", "ep-size", "load-format"].map(flag)).toEqual([
    "4",
    "4",
    "dummy",
  ]);
  expect(json("json-model-override-args")).toEqual({ num_hidden_layers: 4 });
});

test("on one node, decode publishes its KV events past prefill's ports", () => {
  const role =
    '{ args: { kv-events-config: { enable_kv_cache_events: true, endpoint: "tcp://*:20080" } } }';
  const { plan } = rehearse(`prefill: ${role}\ndecode: ${role}\n${SWEEP}`);
  const ports = plan.processes.flatMap(
    ({ argv }: { argv: string[] }) =>
      /tcp:\/\/\*:(\d+)/.exec(argv.join(" "))?.[1] ?? [],
  );
  expect(ports).toEqual(["20080", "20084"]);
});

test("JSON that a rehearsal changes is still expanded", () => {
  const speculation = {
    model: "${S}/d",
    num_speculative_tokens: 1,
    draft_tensor_parallel_size: 16,
  };
  const { script, json } = rehearse(`${SWEEP}
allow: [raw-speculation]
aggregated:
  tp: 16
  args: { speculative-config: { expand: '${JSON.stringify(speculation)}' } }`);
  expect(json("speculative-config")).toEqual({
    ...speculation,
    draft_tensor_parallel_size: 8,
  });
  expect(script).toContain("${S-}");
});
