// The real clients against a server that only records, with a tokenizer whose text does not encode back to its tokens.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { planOf } from "../support/jobs.js";
import { ROOT, tempProject } from "../support/project.js";
import { INSTALLED, VLLM_BIN } from "./engine-job.js";

const run = promisify(execFile);
const python = (code: string, cwd: string) =>
  run(join(VLLM_BIN, "python3"), ["-c", code], { cwd });

const TRAIN = `
import argparse, tokenizers, tokenizers.processors
made = tokenizers.ByteLevelBPETokenizer()
made.train([argparse.__file__], vocab_size=2000, special_tokens=["<s>"], show_progress=False)
made.post_processor = tokenizers.processors.TemplateProcessing(single="<s> $A", special_tokens=[("<s>", 0)])
made.save("tokenizer.json")`;
const COUNT = `
import json, tokenizers
encode = tokenizers.Tokenizer.from_file("tokenizer.json").encode
print([len(encode(prompt).ids) for prompt in json.load(open("prompts.json"))])`;
/** Takes a client through one point as the runner does, with no job around it. */
const HOOKED = `
import os, subprocess, sys, support
from runner import clients, programs
name, folders, *argv = sys.argv[1:]
os.environ.update(PYTHONPATH=folders, RIGSMITH_COMMAND_LINE="")
programs.start = lambda _, log, words, env, keep: subprocess.Popen(argv + words, env=os.environ | env, pass_fds=keep)
os.mkdir("logs")
point = support.point(client=name, command="benchmark")
client = clients.Client(point, clients.Parent(point, f"rigsmith_{name}"))
while (event := client.next_event(1) or [""])[0] != "exited":
    if event[0] in ("ready", "warm", "unhooked"):
        client.go_on({"most": None, "timed": False})
sys.exit(event[1] and open("logs/p.log").read())`;

async function sentBy(engine: string, load: object) {
  const dir = tempProject({
    "tokenizer_config.json":
      '{"tokenizer_class": "PreTrainedTokenizerFast", "bos_token": "<s>"}',
  });
  await python(TRAIN, dir);
  const bodies: any[] = [];
  const server = createServer(async (request, response) => {
    if (request.method !== "POST")
      return response.writeHead(request.url === "/v1/models" ? 200 : 404).end();
    const body: any = await json(request);
    if (!body.max_tokens) return response.writeHead(404).end();
    bodies.push(body);
    response.end('data: {"choices": [{"text": "a"}]}\n\ndata: [DONE]\n\n');
  }).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");

  const { benchmark } = planOf({
    engine,
    model: { name: "tiny", path: dir },
    aggregated: {},
    benchmark: {
      isl: 1000,
      osl: 1000,
      concurrency: [10],
      "warmups-per-concurrency": 0,
      ...load,
    },
  });
  const [point] = benchmark.points;
  const argv: string[] = [...benchmark.argv, ...point.argv];
  const { port } = server.address() as AddressInfo;
  argv[argv.indexOf("--base-url") + 1] = `http://127.0.0.1:${port}`;
  if (engine === "vllm") argv[argv.indexOf("--result-dir") + 1] = dir;
  const bin = engine === "vllm" ? VLLM_BIN : join(INSTALLED, "sglang/bin");
  const folders = ["templates/hook", `src/workloads/${engine}-bench`];
  await run(
    "python3",
    [
      "-Bc",
      HOOKED,
      engine,
      folders.map((f) => join(ROOT, f)).join(":"),
      ...argv,
    ],
    {
      cwd: dir,
      env: {
        PATH: `${bin}:${process.env.PATH}`,
        PYTHONPATH: join(ROOT, "test/runner"),
        HOME: dir,
        HF_HUB_OFFLINE: "1",
      },
    },
  );

  expect(bodies).toHaveLength(100);
  const texts = bodies.map(({ prompt }) => prompt);
  writeFileSync(join(dir, "prompts.json"), JSON.stringify(texts));
  return {
    prompts: JSON.parse((await python(COUNT, dir)).stdout) as number[],
    answers: bodies.map(({ max_tokens }) => max_tokens as number),
    starts: new Set(texts.map((text) => text.slice(0, 900))).size,
    result: readFileSync(join(dir, point.result), "utf8"),
  };
}

function expectRecipeLengths(lengths: number[]) {
  expect(Math.min(...lengths)).toBeGreaterThanOrEqual(800);
  expect(Math.max(...lengths)).toBeLessThanOrEqual(1000);
}

test("vLLM's client keeps the answers' lengths under a shared prefix", async () => {
  const { prompts, answers, starts } = await sentBy("vllm", {
    "shared-prefix": 900,
  });
  expectRecipeLengths([...prompts, ...answers]);
  expect(starts).toBe(1);
});

test.each([
  [{}, false],
  [{ "shared-prefix": 900 }, true],
])("SGLang's client sends what it reports with %j", async (load, shares) => {
  const { prompts, answers, starts, result } = await sentBy("sglang", load);
  expectRecipeLengths([...prompts, ...answers]);
  expect(starts === 1).toBe(shares);
  const total = prompts.reduce((a, b) => a + b);
  expect(result).toContain(`"total_input_tokens": ${total},`);
});
