import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { planFiles } from "../support/project.js";
import { card, outputOf } from "./support.js";

const PIN = "--kv-cache-memory-bytes ${CHAT_KV_CACHE_MEMORY:-0}";
const SHARE = "--gpu-memory-utilization ${CHAT_GPU_MEM_UTIL:?set it}";
const FLAGS = `${PIN} ${SHARE}`;

function project(service: object, seat: object = {}) {
  const chat = {
    stack: "own",
    gpus: [1],
    "kv-cache": "2 GiB",
    overhead: "2 GiB",
  };
  const host = {
    gpus: [card(0, 24_576), card(1, 24_576)],
    stacks: { own: { dir: "/opt/own", compose: "../own.yaml" } },
    seats: { chat: { ...chat, ...seat } },
  };
  const own = {
    image: "vllm/vllm-openai:v0.26.0",
    command: `m ${FLAGS}`,
    ...service,
  };
  const files = { "recipes/own.yaml": { services: { "vllm-chat": own } } };
  return { host, files };
}

function outputWith(service: object) {
  const { host, files } = project(service);
  return outputOf(host, files);
}

function messages(service: object, seat: object) {
  const { host, files } = project(service, seat);
  const { diagnostics } = planFiles({ "recipes/hosts/h.yaml": host, ...files });
  return diagnostics.map(({ message }) => message);
}

test.each(
  [
    `m --api-key hunter2 ${FLAGS}`,
    `m --api_key=hunter2 --hf-token "hunter2 too" ${FLAGS}`,
    `m --api-key first hunter2 ${FLAGS}`,
    `m --api-key \${API_KEY:-hunter2} ${FLAGS}`,
    `m --otlp-traces-endpoint https://ops:hunter2@localhost ${FLAGS}`,
    `m --model-loader-extra-config '{"access_key": "hunter2"}' ${FLAGS}`,
    [
      "sh",
      "-c",
      `hf auth login --token hunter2; HF_TOKEN=hunter2 vllm serve m ${FLAGS}`,
    ],
    [`serve.sh m --api-key hunter2 ${FLAGS}`],
    ["--run", "vllm serve m --api-key hunter2"],
  ].map((command) => ({ command })),
)("a secret in $command is refused, and not shown", ({ command }) => {
  const { host, files } = project({ command }, {});
  const { diagnostics } = planFiles({ "recipes/hosts/h.yaml": host, ...files });
  expect(diagnostics.map(({ code }) => code)).toContain("secret-in-recipe");
  expect(JSON.stringify(diagnostics)).not.toContain("hunter2");
});

test.each([
  ["x-unused: {HF_TOKEN: hunter2}", 1],
  ["configs: {c: {content: password=hunter2}}", 1],
  ["x-env:\n  HF_TOKEN:\u00a0hunter2", 2],
  ["x-env:\n  - HF_TOKEN:hunter2", 2],
  ["# HF_TOKEN:\u00a0hunter2", 1],
  ["# HF_TOKEN: hunter2", 1],
  ["name: a # was --api-key hunter2", 1],
  ["x-a: 1\r\n#   - DB=https://ops:hunter2@db", 2],
  ["# API key: see the vault, and pass --api-key to protect it", undefined],
  ["# HF_TOKEN=your_token_here, or HF_TOKEN=${HF_TOKEN_2}", undefined],
  ["secrets: {api_key: {file: ./key}, token: {environment: T}}", undefined],
])("outside the services, %j has a secret on line %s", (text, line) => {
  const { host, files } = project({ command: `m ${FLAGS}` }, {});
  const [path, compose] = Object.entries(files)[0]!;
  const { diagnostics } = planFiles({
    "recipes/hosts/h.yaml": host,
    [path]: `${text}\n${typeof compose === "string" ? compose : stringify(compose)}`,
  });
  expect(
    diagnostics.filter(({ severity }) => severity === "error"),
  ).toMatchObject(line ? [{ code: "secret-in-recipe", file: path, line }] : []);
  expect(JSON.stringify(diagnostics)).not.toContain("hunter2");
});

test("the plan shows the command with its figures, and other variables by name", () => {
  const command = `m --api-key $KEY --max-model-len \${LEN:-4096} ${FLAGS}`;
  const { argv } = JSON.parse(outputWith({ command })["plan.json"]!).seats[0];
  expect(argv.join(" ")).toBe(
    "m --api-key ${KEY} --max-model-len ${LEN:-4096} --kv-cache-memory-bytes 2147483648 --gpu-memory-utilization 0.17",
  );
});

const reserving = (...ids: string[]) => ({
  deploy: {
    resources: {
      reservations: { devices: [{ driver: "nvidia", device_ids: ids }] },
    },
  },
});

test.each([
  [
    "a card chosen inside the container",
    { ...reserving("0", "1"), environment: ["CUDA_VISIBLE_DEVICES=1"] },
    {},
  ],
  ["a card that .env may choose", reserving("${GPU:-0}"), {}],
  [
    "a port that .env may choose",
    { ports: ["${PORT:-8000}:8000"] },
    { port: 8005 },
  ],
  [
    "another port before vLLM's",
    { ports: ["9090:9090", "8005:8000"] },
    { port: 8005 },
  ],
  [
    "a short flag",
    { command: `m -tp 2 ${FLAGS}` },
    { gpus: [0, 1], args: { "tensor-parallel-size": 2 } },
  ],
  [
    "a length in another form",
    { command: `m --max-model-len 4K ${FLAGS}` },
    { args: { "max-model-len": 4096 } },
  ],
  ["a wrapper script", { command: ["bash", "-c", `/serve.sh ${FLAGS}`] }, {}],
  [
    "a pin by way of the environment",
    {
      environment: { PIN: "${CHAT_KV_CACHE_MEMORY}" },
      command: ["sh", "-c", `vllm serve m --kv-cache-memory $$PIN ${SHARE}`],
    },
    {},
  ],
])("%s raises no alarm", (_, service, seat) => {
  expect(messages(service, seat)).toEqual([]);
});

const overrideWith = (service: object) =>
  parse(outputWith(service)["stacks/own/compose.rigsmith.yaml"]!, {
    logLevel: "error",
  }).services["vllm-chat"];

test.each([
  [
    "a request for all cards, which beats the variable",
    { gpus: "all", environment: { NVIDIA_VISIBLE_DEVICES: "1" } },
    { gpus: [{ device_ids: ["1"] }] },
  ],
  [
    "a privileged container, which counts the host's cards",
    { ...reserving("1"), privileged: true },
    { environment: { CUDA_VISIBLE_DEVICES: "1" } },
  ],
])("the override holds a seat to its card under %s", (_, service, keys) => {
  expect(overrideWith(service)).toMatchObject(keys);
});

test("a service that already says all needs no override", () => {
  const { host, files } = project(
    {
      command: `m --max-model-len 4K ${FLAGS}`,
      ports: ["8005:8000"],
      ...reserving("1"),
    },
    { model: "m", port: 8005, args: { "max-model-len": 4096 } },
  );
  expect(
    Object.keys(outputOf(host, files)).filter((path) =>
      path.startsWith("stacks/"),
    ),
  ).toEqual(["stacks/own/compose.yaml"]);
});

test("the plan shows the command and the image that the override gives", () => {
  const { host, files } = project(
    { command: "old --max-model-len=512" },
    { model: "new", image: "team/vllm:2", args: { "max-model-len": 4096 } },
  );
  const [{ argv, image, dotenv }] = JSON.parse(
    outputOf(host, files)["plan.json"]!,
  ).seats;
  expect([argv.join(" "), image, dotenv]).toEqual([
    "new --max-model-len=4096 --kv-cache-memory-bytes 2147483648 --gpu-memory-utilization 0.17",
    "team/vllm:2",
    {},
  ]);
});

test("a script that starts vLLM in two places cannot be pinned", () => {
  const script = "test -e /a && exec vllm serve a; exec vllm serve b";
  expect(messages({ entrypoint: ["sh", "-c"], command: [script] }, {})).toEqual(
    [expect.stringContaining("starts vLLM in 2 places")],
  );
});

const BRANCHES = `if test -e /fast; then exec vllm serve "$$@" "$\${MORE[@]}"
else exec vllm serve --enforce-eager "$$@" "$\${MORE[@]}"; fi`;

test("a script whose every start takes its arguments is pinned through them", () => {
  const service = { entrypoint: ["bash", "-c", BRANCHES, "--"], command: "m" };
  const { entrypoint, command } = overrideWith(service);
  expect([entrypoint, command]).toEqual([
    undefined,
    "m --kv-cache-memory-bytes 2147483648 --gpu-memory-utilization 0.17",
  ]);
  expect(messages(service, {})).toEqual([]);
  expect(messages(service, { args: { "max-num-seqs": 2 } })).toEqual([]);
});

test("a flag that is changed in one of its starts is warned of", () => {
  const script = BRANCHES.replaceAll("serve", "serve --max-num-seqs 1");
  const service = { entrypoint: ["bash", "-c", script, "--"], command: "m" };
  expect(messages(service, { args: { "max-num-seqs": 2 } })).toEqual([
    expect.stringContaining("starts vLLM in 2 places"),
  ]);
});

test("a command that a script only prints is no start", () => {
  const script = "echo vllm serve m --gpu-memory-utilization 1; vllm serve m";
  const service = { entrypoint: ["sh", "-c"], command: [script] };
  expect(overrideWith(service).command).toEqual([
    `${script} --kv-cache-memory-bytes 2147483648 --gpu-memory-utilization 0.17`,
  ]);
  expect(messages(service, {})).toEqual([]);
});

test("a script keeps the double quotes that its variables' values were written for", () => {
  const script = String.raw`echo \"up\"; vllm serve m $MORE`;
  expect(overrideWith({ command: `sh -c "${script}"` }).command).toBe(
    `sh -c "${script} --kv-cache-memory-bytes 2147483648 --gpu-memory-utilization 0.17"`,
  );
});

test.each([
  ["</s>", []],
  ["hunter2", [expect.stringContaining("looks like a secret")]],
])("a host file's MY_TOKEN of %s is judged by its value", (value, expected) => {
  expect(messages({}, { env: { MY_TOKEN: value } })).toEqual(expected);
});

test.each([
  ["vllm serve m --host $$(hostname -i | cut -f1)", ""],
  ["vllm serve m --host `hostname -i | cut -f1`", ""],
  ["(cd /m; vllm serve m", ")"],
  ["vllm serve m --seed $$(echo $$((1 + $$(id -u))))", " &>/log"],
  ["case $$A in a) echo vllm serve x ;; *) vllm serve m", " ;; esac"],
  ["cd /m; sh <<END\nvllm serve m", "\nEND"],
  ["cat >/note <<'END'\ndon't stop\nEND\nvllm serve m --host 'a'", "\nwait"],
])("the flags follow the whole of %j", (before, after) => {
  const service = { entrypoint: ["sh", "-c"], command: [before + after] };
  expect(overrideWith(service).command).toEqual([
    `${before} --kv-cache-memory-bytes 2147483648 --gpu-memory-utilization 0.17${after}`,
  ]);
});

test.each([['LINE="vllm serve m"; exec $$LINE'], ["${PROGRAM:-vllm} serve m"]])(
  "the model takes the place of no other word of `%s`",
  (script) => {
    const service = { entrypoint: ["sh", "-c"], command: [script] };
    const { host, files } = project(service, { model: "m" });
    expect(outputOf(host, files)["stacks/own/compose.rigsmith.yaml"]).toContain(
      `${script} --kv-cache-memory-bytes`,
    );
    expect(messages(service, { model: "m" })).toEqual([]);
  },
);
