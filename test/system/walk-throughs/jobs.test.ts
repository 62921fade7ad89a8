import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { MODELS } from "../../models/support.js";
import { ROOT, rigsmith, tempProject } from "../../support/project.js";
import { StandIns } from "../../support/stand-ins/index.js";
import { Machine } from "../rig/machine.js";
import { Slurm } from "../rig/slurm.js";
import { REAL } from "../slurm-job.js";
import { follow } from "./follow.js";

const SMOL = {
  architectures: ["LlamaForCausalLM"],
  model_type: "llama",
  hidden_size: 576,
  intermediate_size: 1536,
  num_hidden_layers: 30,
  num_attention_heads: 9,
  num_key_value_heads: 3,
  max_position_embeddings: 8192,
  vocab_size: 49152,
  tie_word_embeddings: true,
  torch_dtype: "bfloat16",
};

/** Figures of power would differ from run to run. */
const NO_POWER = "nvidia-smi";

/** Answers as the Hugging Face Hub does for a `config.json`. */
const HUB = `
const config = process.argv[1];
const range = "bytes 0-" + (config.length - 1) + "/" + config.length;
http.createServer(({ url }, response) => url.endsWith("/config.json")
  ? response.writeHead(206, { "content-range": range }).end(config)
  : response.writeHead(404).end()
).listen(80, "127.0.0.1", () => console.log("up"));`;

test("a benchmark on one GPU", async () => {
  const machine = await Machine.start();
  onTestFinished(() => machine.stop());
  await machine.daemon(["node", "-e", HUB, JSON.stringify(SMOL)], /up/);
  const dir = tempProject();
  const { bin } = new StandIns(join(dir, "stand-ins"), { without: [NO_POWER] });
  await follow("docs/guides/first-benchmark.md", {
    machine,
    dir,
    env: {
      PATH: `${bin}:${machine.env.PATH}`,
      HF_ENDPOINT: "http://127.0.0.1",
    },
    // The page's table is of the same job on a GPU.
    here: { "~/benchmark-logs": join(ROOT, "test/fixtures/h100/local") },
  });
  const own = rigsmith(dir, ["report", "benchmark-logs", "--json"]).stdout;
  expect(JSON.parse(own).map(({ status }: any) => status)).toEqual([
    "ok",
    "ok",
    "ok",
  ]);
});

// oxlint-disable-next-line vitest/expect-expect -- follow() holds the page to the output.
test("a prefill/decode sweep on Slurm", async () => {
  const slurm = await Slurm.start(2, 8);
  onTestFinished(() => slurm.stop());
  const dir = tempProject({
    "shared/models/Qwen3-32B/config.json": JSON.stringify(MODELS["Qwen3-32B"]),
  });
  const standIns = new StandIns(join(dir, "stand-ins"), {
    without: [...REAL, NO_POWER],
  });
  standIns.add(["apptainer"]);
  await follow("docs/guides/slurm-sweep.md", {
    machine: slurm.login,
    dir,
    env: { PATH: `${standIns.bin}:${slurm.login.env.PATH}` },
    here: { "/shared": join(dir, "shared") },
  });
});
