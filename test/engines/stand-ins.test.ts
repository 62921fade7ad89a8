// A stand-in agrees with whatever was assumed, so the same cases go to it and to real vLLM.
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { StandIns } from "../support/stand-ins/index.js";
import { Machine } from "../system/rig/machine.js";
import { until } from "../support/processes.js";
import { CPU_ENV, MODELS, TINY_ARGS, VLLM_BIN } from "./engine-job.js";

const SERVE = [
  "serve",
  MODELS.dense,
  "--served-model-name=tiny",
  ...Object.entries(TINY_ARGS).map(([name, value]) =>
    value === true ? `--${name}` : `--${name}=${value}`,
  ),
];

let machine: Machine;
let programs: string[];

beforeAll(async () => {
  machine = await Machine.start();
  Object.assign(machine.env, CPU_ENV, { VLLM_HOST_IP: "127.0.0.1" });
  const { bin } = new StandIns(join(machine.dir, "stand-ins"));
  programs = [VLLM_BIN, bin].map((folder) => join(folder, "vllm"));
  const engines = programs.map((program, index) =>
    machine.spawn([program, ...SERVE, `--port=${8000 + index}`]),
  );
  await until(
    () => engines.map((engine) => engine.output()).join(),
    async () => String(await statuses("/health")) === "200,200",
    300,
  );
});
afterAll(() => machine.stop());

/** What the real engine and the stand-in answer. */
function statuses(path: string, ...options: string[]) {
  return Promise.all(
    [8000, 8001].map(async (port) => {
      const url = `http://127.0.0.1:${port}${path}`;
      const curl = ["curl", "-sm60", "-o/dev/null", "-w%{http_code}", url];
      return Number((await machine.run([...curl, ...options])).stdout);
    }),
  );
}

const TEXT = "/v1/completions";
const CHAT = "/v1/chat/completions";
const messages = [{ role: "user", content: "w5" }];
const json = (keys: object) => [
  "--json",
  JSON.stringify({ model: "tiny", max_tokens: 2, ...keys }),
];
const usage = { include_usage: true };

test.each([
  ["a prompt", TEXT, json({ prompt: "w5" }), 200],
  ["a chat", CHAT, json({ messages }), 200],
  ["no model", TEXT, json({ prompt: "w5", model: undefined }), 200],
  [
    "a stream",
    TEXT,
    json({ prompt: "w5", stream: true, stream_options: usage }),
    200,
  ],
  [
    "stream options alone",
    TEXT,
    json({ prompt: "w5", stream_options: usage }),
    400,
  ],
  ["another model", TEXT, json({ prompt: "w5", model: "other" }), 404],
  ["an empty prompt", TEXT, json({ prompt: "" }), 400],
  ["a chat in place of a prompt", TEXT, json({ messages }), 400],
  ["a prompt in place of a chat", CHAT, json({ prompt: "w5" }), 400],
  ["no tokens", TEXT, json({ prompt: "w5", max_tokens: 0 }), 400],
  ["a long prompt", TEXT, json({ prompt: "w5 ".repeat(1100) }), 400],
  ["a long answer", TEXT, json({ prompt: "w5", max_tokens: 1024 }), 400],
  ["broken JSON", TEXT, ["--json", "{"], 400],
  ["a form", TEXT, ["--data", '{"prompt": "w5"}'], 400],
  ["a GET", TEXT, [], 405],
  ["an unknown path", "/v2/nothing", [], 404],
])("both answer %s alike", async (_, path, options, status) => {
  expect(await statuses(path, ...options)).toEqual([status, status]);
});

const BENCH = ["bench", "serve", "--model=tiny", `--tokenizer=${MODELS.dense}`];

test.concurrent.for([
  ["an unknown flag", [...SERVE, "--no-such-flag"], /unrecognized/],
  [
    "API servers on a headless process",
    [...SERVE, "--headless", "--api-server-count=2"],
    /headless/,
  ],
  [
    "expert parallel on a dense model",
    [...SERVE, "--enable-expert-parallel"],
    /experts/,
  ],
  [
    "the chat back end on the completions endpoint",
    [
      ...BENCH,
      "--base-url=http://127.0.0.1:8000",
      "--backend=openai-chat",
      "--num-prompts=1",
    ],
    /chat/i,
  ],
] as const)("both refuse %s", async ([, words, reason]) => {
  const port =
    words[0] === "serve" ? [`--port=${8100 + reason.source.length}`] : [];
  for (const program of programs) {
    const { status, output } = await machine.run([program, ...words, ...port]);
    expect(status, output).toBeGreaterThan(0);
    expect(output.split("\n").slice(-30).join("\n")).toMatch(reason);
  }
});
