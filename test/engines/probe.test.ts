// `rigsmith probe` on real SGLang and vLLM, and on Dynamo's workers. Each engine is imported once for each program.
import { expect, test } from "vitest";
import { rigsmith, tempProject } from "../support/project.js";
import { INSTALLED, offlinePython } from "./engine-job.js";

const DENSE = {
  architectures: ["LlamaForCausalLM"],
  model_type: "llama",
  hidden_size: 4096,
  intermediate_size: 14336,
  num_hidden_layers: 32,
  num_attention_heads: 32,
  num_key_value_heads: 8,
  max_position_embeddings: 8192,
  vocab_size: 128256,
  torch_dtype: "bfloat16",
};

/** Gives each command's verdict, and each job's diagnostics as `line: code: message`. */
function probed(python: string, jobs: Record<string, string>, more = {}) {
  const dir = tempProject({
    "recipes/clusters/c.yaml": "gpus-per-node: 1\ngpu: b200",
    "recipes/dense.json": JSON.stringify(DENSE),
    "recipes/base.yaml": `cluster: c
model: { name: org/m, path: /models/m, config: dense.json }
benchmark: { isl: 128, osl: 16, concurrency: [8] }`,
    ...Object.fromEntries(
      Object.entries(jobs).map(([name, text]) => [
        `recipes/jobs/${name}.yaml`,
        `extends: ../base.yaml\n${text}`,
      ]),
    ),
    ...more,
  });
  const command = offlinePython(`${INSTALLED}/${python}/bin/python`);
  const run = rigsmith(dir, ["probe", "--json", "--python", command]);
  const { commands, diagnostics } = JSON.parse(run.stdout);
  return {
    status: run.status,
    verdicts: Object.fromEntries(
      commands.map((c: any) => [
        `${c.job ?? c.host} ${c.role ?? c.seat}`,
        c.verdict,
      ]),
    ),
    saidOf: (name: string) =>
      diagnostics
        .filter((d: any) => d.file.endsWith(`/${name}.yaml`))
        .map((d: any) => `${d.line}: ${d.code}: ${d.message}`)
        .join("\n"),
  };
}

test("SGLang and its Dynamo worker judge their commands", () => {
  const job = (text: string) => `engine: sglang\n${text}`;
  const { status, verdicts, saidOf } = probed("sglang", {
    caches: job(`aggregated:
  args:
    context-length: 4096
    enable-hierarchical-cache: true
    disable-radix-cache: true`),
    crash: job(
      "aggregated: { args: { speculative-algorithm: EAGLE, speculative-num-steps: 3 } }",
    ),
    pages: job(`prefill: { args: { attention-backend: flashinfer } }
decode: { args: { attention-backend: trtllm_mha } }`),
    draft: job(
      "aggregated: { args: { speculative-algorithm: EAGLE3, speculative-draft-model-path: /models/draft } }",
    ),
    worker: job(`router: { kind: dynamo }
prefill: {}
decode: { args: { schedule-low-priority-values-first: true } }`),
  });
  expect(verdicts).toEqual({
    "caches aggregated": "refused",
    "crash aggregated": "refused",
    "draft aggregated": "unsure",
    "pages prefill": "taken",
    "pages decode": "taken",
    "worker prefill": "taken",
    "worker decode": "refused",
  });
  expect(saidOf("caches")).toMatch(/6: engine-refuses: .*mutually exclusive/);
  expect(saidOf("crash")).toMatch(/engine-refuses: .*speculative_eagle_topk/);
  expect(saidOf("pages")).toMatch(/mismatch: .*`1` on prefill, but `64`/);
  expect(saidOf("draft")).toMatch(/unsure: .*draft is not on this machine/);
  expect(saidOf("worker")).toMatch(/5: engine-refuses: .*under Dynamo 1.4.2/);
  expect(status).toBe(1);
});

test("vLLM and its Dynamo worker judge jobs and seats, and no remote code runs", () => {
  const own = { ...DENSE, model_type: "own", auto_map: { AutoConfig: "c.C" } };
  const seat = `stack: main, gpus: [0], bind: 127.0.0.1, image: vllm/vllm-openai:v0.26.0, model: { name: org/m, config: ../dense.json }, kv-cache: 4 GiB, overhead: 20 GiB`;
  const { verdicts, saidOf } = probed(
    "vllm-routers",
    {
      unnamed: `aggregated:
  args:
    max-model-len: 4096
    speculative-config: { method: ngram }
    seed: 1`,
      remote: `model: { config: ../own.json }
aggregated: { args: { trust-remote-code: true } }`,
      worker: "router: { kind: dynamo }\nprefill: {}\ndecode: {}",
    },
    {
      "recipes/own.json": JSON.stringify(own),
      "recipes/hosts/box.yaml": `gpus: [{ index: 0, type: b200 }]
stacks: { main: { dir: /opt/main } }
seats:
  chat: { ${seat}, port: 8001 }
  long: { ${seat}, port: 8002, args: { max-model-len: 9000 } }`,
    },
  );
  expect(verdicts).toEqual({
    "remote aggregated": "unsure",
    "unnamed aggregated": "refused",
    "worker prefill": "taken",
    "worker decode": "taken",
    "box chat": "taken",
    "box long": "refused",
  });
  expect(saidOf("unnamed")).toMatch(/5: engine-refuses: .*speculative_tokens/);
  expect(saidOf("remote")).toMatch(/probe-unsure: .*remote code/);
  expect(saidOf("box")).toMatch(/5: engine-refuses: .*max_model_len \(9000\)/);
});
