import { readFileSync } from "node:fs";
import { join } from "node:path";
import { format } from "prettier";
import { describe, expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { shippedCatalogue } from "../../../src/engines/vllm/catalogues.js";
import { homeOf } from "../../../src/hosts/compose/files.js";
import { importHost } from "../../../src/hosts/import/host.js";
import { memoryDisk } from "../../../src/recipe/disk.js";
import {
  ROOT,
  readTree,
  rigsmith,
  tempProject,
} from "../../support/project.js";

const fixture = (path: string) =>
  readFileSync(join(ROOT, "test/fixtures/adopt", path), "utf8");
const STACKS = {
  "stacks/llm/docker-compose.yml": fixture("llm/docker-compose.yml"),
  "stacks/llm/.env": fixture("llm/dotenv"),
  "stacks/media/compose.yaml": fixture("media/compose.yaml"),
};
const IMPORT = ["import", "compose", "--host", "gpu1"];
const BOTH = [...IMPORT, "stacks/llm/docker-compose.yml", "stacks/media"];
const HOST_FILE = "recipes/hosts/gpu1.yaml";

describe("the command", () => {
  test("writes a host file that lacks only measured figures", async () => {
    const dir = tempProject(STACKS);
    const { status, stdout } = rigsmith(dir, BOTH);
    const text = readTree(dir)[HOST_FILE]!;

    expect(status).toBe(0);
    expect(parse(text)).toEqual({
      address: "gpu1",
      gpus: [0, 1, 2, 3].map((index) => ({ index })),
      stacks: {
        llm: {
          dir: join(dir, "stacks/llm"),
          compose: "../../stacks/llm/docker-compose.yml",
          file: "docker-compose.yml",
        },
      },
      seats: {
        chat: {
          stack: "llm",
          container: "chat",
          gpus: [1],
          image: "vllm/vllm-openai:v0.26.0",
          model: { name: "org/chat-7b" },
          port: 8011,
          bind: "127.0.0.1",
          "gpu-memory-utilization": 0.52,
          "utilization-key": "CHAT_UTIL",
          args: { "max-model-len": 32_768 },
        },
        coder: {
          stack: "llm",
          service: "coder",
          container: "llm-coder-1",
          gpus: [2, 3],
          image: "vllm/vllm-openai:v0.26.0",
          model: { name: "org/coder" },
          port: 8012,
          "kv-cache": 1_104_674_816,
          "kv-cache-key": "CODER_PIN",
          "gpu-memory-utilization": 0.1,
          args: { "tensor-parallel-size": 2, "kv-cache-dtype": "fp8" },
        },
        speech: { kind: "container", container: "media-speech-1", gpus: [0] },
      },
    });
    expect(await format(text, { parser: "yaml" })).toBe(text);
    expect(stdout).toContain("proxy: left out");
    expect(text + stdout).not.toMatch(/not.to.be.seen/);

    const found = rigsmith(dir, ["validate", "--format", "json"]).stdout;
    const errors = JSON.parse(found).filter((d: any) => d.severity === "error");
    expect(new Set(errors.map((d: any) => d.code))).toEqual(
      new Set(["missing-figure"]),
    );
  });

  test("replaces a host file only with --force", () => {
    const dir = tempProject({ ...STACKS, "recipes/hosts/gpu1.yml": "# mine" });
    const before = readTree(dir);
    const refused = rigsmith(dir, BOTH);
    expect([refused.status, readTree(dir)]).toEqual([1, before]);
    expect(refused.stderr).toContain("--force");

    rigsmith(dir, [...BOTH, "--force"]);
    expect(readTree(dir)["recipes/hosts/gpu1.yml"]).toContain("coder:");
  });

  test.each([
    [{ "s/.env": 'A=1\nKEY="hidden\n' }, "s/.env:2:5: error[bad-compose]"],
    [{ "s/compose.yaml": "a: b: hidden" }, "compose.yaml:1:4: error[yaml"],
    [{ "s/compose.yaml": "services: {a b: {}}" }, "cannot name a container"],
    [{ "s/compose.yaml": "name: x" }, "has no `services`"],
    [{ "s/compose.yaml": "services: {a: {extends: a}}" }, "in a loop"],
    [{ "s/compose.yaml": "include: [compose.yaml]" }, "in a loop"],
    [
      { "s/compose.yaml": "services: {a: {devices: [nvidia.com/gpu=0:1]}}" },
      "MIG slice",
    ],
    [{ "s/compose.yaml": "services: {a: {image: x}}" }, "no service runs"],
    [
      { "s/compose.yaml": "services: {a: {gpus: all, profiles: [p]}}" },
      "COMPOSE_PROFILES",
    ],
  ])("refuses %j, and quotes none of it", (files, message) => {
    const dir = tempProject({ "s/compose.yaml": "services: {}", ...files });
    const { status, stderr } = rigsmith(dir, [...IMPORT, "s/compose.yaml"]);
    expect([status, readTree(dir)[HOST_FILE]]).toEqual([1, undefined]);
    expect(stderr).toContain(message);
    expect(stderr).not.toContain("hidden");
  });

  test.each([["--host=../x"], ["--address=-V"]])("refuses %s", (option) => {
    expect(rigsmith(tempProject(STACKS), [...BOTH, option]).status).toBe(2);
  });
});

function imported(service: string | object, others = {}) {
  const compose =
    typeof service === "string"
      ? `services:\n  a:\n    image: vllm/vllm-openai\n    ${service}`
      : stringify({
          services: { a: { image: "vllm/vllm-openai", ...service } },
        });
  const files = { "s/compose.yaml": compose, ...others };
  const paths = Object.keys(files).filter((path) => /compose/.test(path));
  const disk = memoryDisk(new Map(Object.entries(files)));
  const host = importHost(disk, { root: "/p", paths, address: "h" });
  const { seats } = parse(host.text);
  return { ...host, compose, seats, seat: seats.a };
}

const reserving = (device: object) => ({
  deploy: {
    resources: {
      reservations: { devices: [{ capabilities: ["gpu"], ...device }] },
    },
  },
});
const cuda = (list: string) => ({
  environment: { CUDA_VISIBLE_DEVICES: list },
});

test.each([
  [reserving({ device_ids: ["${GPU:-2}"] }), [2]],
  [{ ...reserving({ device_ids: ["2", "3"] }), ...cuda("1") }, [3]],
  [{ ...reserving({ count: "all" }), ...cuda("3") }, [3]],
  [{ ...reserving({ device_ids: ["0,1,2"] }), command: "m -tp 2" }, [0, 1]],
  [
    {
      ...reserving({ device_ids: ["2", "3"] }),
      ...cuda("1"),
      privileged: true,
    },
    [1],
  ],
  [{ gpus: [{ device_ids: ["4"] }] }, [4]],
  [{ devices: ["/dev/x:/dev/x", "nvidia.com/gpu=5"] }, [5]],
  [{ env_file: "gpu.env" }, [6]],
  [{ command: "sh -c 'CUDA_VISIBLE_DEVICES=7 vllm serve m'" }, [7]],
])("the GPUs of %j", (service, gpus) => {
  const others = { "s/gpu.env": "NVIDIA_VISIBLE_DEVICES=6" };
  expect(imported(service, others).seat.gpus).toEqual(gpus);
});

test.each([
  [reserving({ count: 1 }), "which of the host's GPUs"],
  [
    { gpus: "all", environment: { NVIDIA_VISIBLE_DEVICES: "1" } },
    "which of the host's GPUs",
  ],
  [{ ...reserving({ device_ids: ["1"] }), privileged: true }, "sees all GPUs"],
  [reserving({ device_ids: ["GPU-12ab"] }), "not named by index"],
  [{ command: "m --max-model-len ${LEN}" }, "reads LEN"],
  [{ command: "--config /c.yaml" }, "--config"],
  [{ command: "m --max-model-len ${LEN:-1}" }, "no .env beside it"],
  [{ command: "m --gpu-memory-utilization high" }, "cannot be read"],
  [{ ports: ["8000"] }, "no fixed port"],
])("lists what %j leaves open", (service, doubt) => {
  const { unknowns, seat } = imported(service);
  expect(unknowns.map(({ text }) => text).join()).toContain(doubt);
  expect(seat.gpus).toEqual([]);
});

test.each([
  [["9090:9090", "8011:8000/tcp"], 8011],
  [[{ target: 8000, published: "8012" }], 8012],
  [["8010-8020:7997-8007"], 8013],
  [["[::1]:8014:8000"], 8014],
])("the port of %j", (ports, port) => {
  expect(imported({ ports }).seat.port).toBe(port);
});

test.each([
  [undefined, 8015],
  ["m --config /flags.yaml", 8015],
  ["m", undefined],
])(
  "with the command %s, a lone port that is not 8000 gives %s",
  (command, port) => {
    expect(imported({ command, ports: ["8015:9000"] }).seat.port).toBe(port);
  },
);

test.each(["dtype", "kv-cache-dtype"])(
  "copies each --%s that vLLM has",
  (flag) => {
    const choices = shippedCatalogue("0.35.0").find(`--${flag}`)!.spec.choices!;
    const read = choices.map(
      (choice) =>
        imported({ command: `m --${flag} ${choice}` }).seat.args?.[flag],
    );
    expect(read).toEqual(choices);
  },
);

test("follows a variable through a shell script", () => {
  const { seat } = imported({
    entrypoint: ["/bin/bash", "-lc"],
    environment: { PIN: "${MY_PIN:-2G}" },
    command: [
      'pip install x # --port 1\nexec vllm serve "org/m" \\\n  --kv-cache-memory-bytes "$$PIN" \\\n  --gpu-memory-utilization ${U:-.3} 2>&1 | tee --dtype half',
    ],
  });
  expect(seat).toMatchObject({
    model: { name: "org/m" },
    "kv-cache": "2 GiB",
    "kv-cache-key": "MY_PIN",
    "utilization-key": "U",
  });
  expect(seat.args).toBeUndefined();
});

test("joins what a service extends, and its override file", () => {
  const { seats } = imported(
    { extends: { file: "../base.yaml", service: "b" } },
    {
      "base.yaml": "services: {b: {command: m, ports: ['81:8000']}}",
      "s/compose.override.yaml": "services: {a: {container_name: one}}",
    },
  );
  expect(Object.values(seats)).toMatchObject([{ port: 81, container: "one" }]);
});

test.each([
  [reserving({ driver: "amd", count: 1 }), "its GPUs are AMD's"],
  [{ devices: ["/dev/kfd:/dev/kfd"] }, "its GPUs are AMD's"],
  [
    { image: "x", gpus: "all", profiles: ["p"] },
    "none of its profiles is in COMPOSE_PROFILES",
  ],
  [{ image: "x" }, "it asks for no GPU"],
])("says why %j is left out", (service, why) => {
  const { seat, remarks } = imported(service);
  expect([seat, remarks.map(({ text }) => text)]).toEqual([
    undefined,
    [`a: left out, as ${why}`],
  ]);
});

test("tells apart services of one name in two stacks", () => {
  const text = "services: {a: {image: vllm/vllm-openai}}";
  const { seats } = imported({}, { "t/compose.yaml": text });
  expect(Object.keys(seats)).toEqual(["a", "t-a"]);
});

test("copies no secret that is written out, and points to it", () => {
  const host = imported({
    command: "--api-key hidden --model https://me:hidden@localhost/m",
    environment: ["HF_TOKEN=hidden"],
  });
  const { text, unknowns, remarks } = host;
  expect(JSON.stringify([text, unknowns, remarks])).not.toContain("hidden");
  expect(remarks).toHaveLength(3);
});

test.each([
  ["EOS_TOKEN=<|im_end|>", 0],
  ["PAD_TOKEN=[PAD]", 0],
  ["ADD_BOS_TOKEN=true", 0],
  ["API_KEY=${API_KEY:?set it}", 0],
  ["API_KEY=${API_KEY:-${OTHER}}", 0],
  ["API_KEY=${API_KEY:-hunter2}", 1],
  ["MY_TOKEN=hunter2", 1],
  ["HF_TOKEN=<hf_Ab12>", 1],
])("%s gets %d remarks on secrets", (variable, count) => {
  expect(imported({ environment: [variable] }).remarks).toHaveLength(count);
});

test("a key that two seats read is neither's own", () => {
  const { seat } = imported(`command: &c
      - --kv-cache-memory-bytes=5.5g
      - --gpu-memory-utilization=\${UTIL:-0.4}
  b: {image: vllm/vllm-openai, command: *c}`);
  expect(seat["kv-cache"]).toBe(5_500_000_000);
  expect(seat["utilization-key"]).toBeUndefined();
});

test.each([
  [
    "m",
    {
      image: undefined,
      build: { args: { FROM: "vllm/vllm-openai" } },
      command: "--model m",
    },
  ],
  ["m", { image: "team/server", command: "serve m --max-model-len 512" }],
  ["m", { entrypoint: ["sh", "-c", 'vllm serve "$$@"', "sh"], command: ["m"] }],
  ["m", { command: "${ALL}" }],
  ["m", { entrypoint: "bash /start.sh", command: "--model m -cc {}" }],
  ["m", { entrypoint: "bash -eo pipefail -c --", command: ["vllm serve m"] }],
  ["container", { image: "team/vllm-exporter", command: "--model m" }],
  ["container", { image: "team/vllm-sidekick" }],
  [
    "container",
    { image: "team/sglang", command: "--model m --max-num-seqs 4" },
  ],
  ["container", { entrypoint: "sleep infinity" }],
  ["container", { image: "team/shop-vllm", command: "gunicorn -w 2 shop:app" }],
  ["container", { image: "team/reader-vllm", command: "reader start -v" }],
  ["container", { image: "team/vllm-node", command: "/join.sh" }],
  ["container", { image: "nvcr.io/nvidia/vllm", command: "sleep infinity" }],
  ["container", { image: "nvcr.io/nvidia/vllm", command: "sh -c 'hf auth'" }],
  ["m", { image: "team/vllm-node", command: "m ${NONE} --port 1" }],
  ["container", { entrypoint: ["sh", "-c", "cd /models && hf download m"] }],
  ["container", { entrypoint: ["sh", "-c", "ray start --block"] }],
])("a service is told by what it runs: %s for %j", (expected, service) => {
  const { seat } = imported(
    { ...service, ...cuda("0") },
    { "s/.env": "ALL='m --port 1'" },
  );
  expect(seat.kind ?? seat.model.name).toBe(expected);
});

test.each([
  ["${MODEL_LINE} --port 1"],
  ["--model ${MODEL_LINE}"],
  ["--model=${MODEL_LINE}"],
  ["sh -c 'vllm serve $$MODEL_LINE'"],
])("the model of `%s` is left to .env, with the flags beside it", (command) => {
  const { seat, unknowns } = imported(
    { command, environment: ["MODEL_LINE"] },
    { "s/.env": "MODEL_LINE=m --revision r2" },
  );
  expect(seat.model).toBeUndefined();
  expect(unknowns.map(({ text }) => text).join()).toContain("has more words");
});

test("a wrapper's name is not its model", () => {
  const { seat } = imported({
    image: "team/server",
    command: "python3 -u serve.py --max-model-len 512",
    ...cuda("0"),
  });
  expect([seat.kind, seat.model, seat.args]).toEqual([
    undefined,
    undefined,
    { "max-model-len": 512 },
  ]);
});

test("a model in the environment makes no seat of vLLM's client, and the doubt is told", () => {
  const { seats, unknowns } = imported(`command: m
  vllm-own: &built
    build: { dockerfile: Dockerfile.vllm }
    environment: { MODEL: m, CUDA_VISIBLE_DEVICES: "0" }
  shop: *built`);
  expect([seats.own.kind, seats.shop.kind]).toEqual([undefined, "container"]);
  expect(
    unknowns.filter(({ text }) => text.includes("whether it runs vLLM")),
  ).toMatchObject([{ line: 8 }]);
});

test("files of one folder are one stack, with the usual name first", () => {
  const files = new Map([
    ["s/compose.cards.yaml", "services: {a: {devices: [nvidia.com/gpu=3]}}"],
    ["s/compose.yaml", "services: {a: {image: vllm/vllm-openai}}"],
  ]);
  const { text } = importHost(memoryDisk(files), {
    root: "/p",
    paths: [...files.keys()],
    address: "h",
  });
  expect(parse(text)).toMatchObject({
    stacks: {
      s: { compose: ["../../s/compose.yaml", "../../s/compose.cards.yaml"] },
    },
    seats: { a: { gpus: [3] } },
  });
});

test("a variable outside quotes gives a script several flags", () => {
  const { seat } = imported({
    entrypoint: ["sh", "-c", "vllm serve m $$MORE"],
    environment: { MORE: "--max-model-len 512 --enforce-eager" },
  });
  expect(seat.args).toEqual({ "max-model-len": 512 });
});

test("a script's flag counts only if the variable that it depends on is set", () => {
  const { seat, unknowns } = imported({
    entrypoint: ["sh", "-c"],
    command: [
      'vllm serve "$${M:?}" $${N:+--max-num-seqs "$$N"} $${T:+--dtype $$T}',
    ],
    environment: { M: "m", N: "8", T: "${T:-}" },
  });
  expect([seat.model, seat.args]).toEqual([
    { name: "m" },
    { "max-num-seqs": 8 },
  ]);
  expect(unknowns.map(({ text }) => text).join()).not.toContain("--dtype");
});

test("a stack's folder is that of its .env, though COMPOSE_FILE leads below it", () => {
  const files = new Map([
    ["recipes/s/.env", "COMPOSE_FILE=deploy/base.yml\nMODEL=m"],
    [
      "recipes/s/deploy/base.yml",
      "services: {a: {image: vllm/vllm-openai, command: $MODEL}}",
    ],
  ]);
  const { text } = importHost(memoryDisk(files), {
    root: "/p",
    paths: ["recipes/s"],
    address: "h",
  });
  expect(parse(text)).toMatchObject({
    stacks: {
      base: {
        dir: "/p/recipes/s",
        file: "deploy/base.yml",
        compose: "../s/deploy/base.yml",
      },
    },
    seats: { a: { container: "deploy-a-1", model: { name: "m" } } },
  });
});

test("points to a file that only .env chooses", () => {
  const { remarks } = imported(
    { extends: { file: "${BASE:-cpu}.yaml", service: "b" } },
    { "s/.env": "BASE=gpu", "s/gpu.yaml": "services: {b: {command: m}}" },
  );
  expect(remarks.map(({ text }) => text)).toEqual([
    expect.stringContaining(".env chooses what this brings in"),
  ]);
});

test.each([
  ["COMPOSE_FILE=deploy/base.yml", "opt/llm"],
  ["COMPOSE_FILE=other.yml", "opt/llm/deploy"],
  ['BROKEN="', "opt/llm/deploy"],
])(
  "with %s in the .env above, a running stack's folder is %s",
  (text, home) => {
    const first = "opt/llm/deploy/base.yml";
    const disk = memoryDisk(
      new Map([
        ["opt/llm/.env", text],
        [first, ""],
      ]),
    );
    expect(homeOf(disk, first)).toBe(home);
  },
);

test("a profile that no service has leaves open which are on", () => {
  const { unknowns } = imported(
    { profiles: ["day"] },
    { "s/.env": "COMPOSE_PROFILES=Day" },
  );
  expect(unknowns.map(({ text }) => text).join()).toContain(
    "which profiles are on",
  );
});
