// Real Compose judges how a folder is read, and what the override file makes of the user's service. It needs no engine.
import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { filesOfFolder } from "../../src/hosts/compose/files.js";
import { interpolate, untraced } from "../../src/hosts/compose/interpolate.js";
import { readComposeStack } from "../../src/hosts/compose/stack.js";
import { folderDisk } from "../../src/recipe/disk.js";
import { card, outputOf } from "../hosts/support.js";
import { tempProject, type Files } from "../support/project.js";
import { tool } from "./rig/tools.js";

function realServices(dir: string) {
  const argv = ["-p", "t", "--profile", "*", "config", "--format", "json"];
  const { stdout, stderr, status } = spawnSync(tool("docker-compose"), argv, {
    cwd: dir,
    encoding: "utf8",
    env: {},
  });
  expect(status, stderr).toBe(0);
  return JSON.parse(stdout.replaceAll("$$", "$")).services;
}

const one = (service: string) =>
  `services:\n  a:\n    ${service.replaceAll("\n", "\n    ")}\n`;
const BASE = one(
  "image: x\ncommand: base\nenvironment: {A: a, B: b}\nprofiles: [p]",
);

test.each<[string, Files]>([
  [
    "an override of the other stem",
    {
      "compose.yaml": BASE,
      "docker-compose.override.yml": one("command: over"),
    },
  ],
  [
    "the preferred of several names",
    {
      "docker-compose.yaml": one("image: y"),
      "docker-compose.yml": BASE,
      "compose.override.yaml": one("command: second"),
      "compose.override.yml": one("command: first"),
    },
  ],
  [
    "COMPOSE_FILE",
    {
      ".env": "COMPOSE_FILE=b.yml:./sub/c.yml",
      "b.yml": BASE,
      "sub/c.yml": one("command: c"),
      "compose.override.yml": one("image: no"),
    },
  ],
  [
    "tags",
    {
      "compose.yaml": BASE,
      "compose.override.yml": one(
        "command: !reset null\nenvironment:\n  A: !reset\nprofiles: !override\n  - q",
      ),
    },
  ],
  [
    "includes with their own variables and folders",
    {
      ".env": "OUTER=1",
      "compose.yaml": "include:\n  - path: [sub/a.yml, sub/more.yml]\n",
      "sub/.env": "OUTER=2\nINNER=3",
      "sub/own.env": "C=c",
      "sub/a.yml": `include: [../b.yml]\n${one("extends: {file: base.yml, service: a}\ncommand: $OUTER $INNER\nenv_file: own.env")}`,
      "sub/more.yml": one("environment: [B=more]"),
      "sub/base.yml": BASE,
      "b.yml": "services: {b: {image: $INNER}}",
    },
  ],
])("a folder with %s is read as Compose reads it", (_, files) => {
  const dir = tempProject(files);
  const disk = folderDisk(dir);
  const stack = readComposeStack(disk, filesOfFolder(disk, "."));
  const ours = stack.services.map((service) => [
    service.name,
    {
      image: service.text("image"),
      command: service.words("command", interpolate),
      profiles: service.profiles(),
      environment: Object.fromEntries(
        [...stack.environmentOf(service)].map(([key, value]) => [
          key,
          untraced(value),
        ]),
      ),
    },
  ]);
  const real = Object.entries<any>(realServices(dir)).map(
    ([name, { image, command, profiles = [], environment = {} }]) => [
      name,
      { image, command: command ?? [], profiles, environment },
    ],
  );
  expect(Object.fromEntries(ours)).toEqual(Object.fromEntries(real));
});

/** The user's service under its override, as Compose reads the two. */
function overridden(service: object, seat: object = {}) {
  const own = {
    services: {
      "vllm-chat": { image: "vllm/vllm-openai:v0.26.0", ...service },
    },
  };
  const chat = {
    stack: "own",
    gpus: [1],
    "kv-cache": 2_000_000,
    overhead: "1 GiB",
    "gpu-memory-utilization": 0.5,
    ...seat,
  };
  const host = {
    gpus: [0, 1, 2].map((index) => card(index, 20_000)),
    stacks: { own: { dir: "/opt/own", compose: "../own.yaml" } },
    seats: { chat },
  };
  const output = outputOf(host, { "recipes/own.yaml": own });
  const dir = tempProject({
    "compose.yaml": output["stacks/own/compose.yaml"]!,
    "ours.yaml": output["stacks/own/compose.rigsmith.yaml"]!,
    ".env":
      "COMPOSE_FILE=compose.yaml:ours.yaml\nALL='new --max-model-len 1'\nKEY='a b'\nLEN=1\nIP=127.0.0.1\nMORE=--chat-template 'a b'\n",
  });
  return realServices(dir)["vllm-chat"];
}

const PIN = "--kv-cache-memory-bytes 2000000 --gpu-memory-utilization 0.5";

test.each([
  [
    { command: "old --max_model_len=1 --enforce-eager" },
    `new --max_model_len=8 --enforce-eager ${PIN}`,
  ],
  [
    { command: "--model old\n--max-model-len ${LEN:-1 }\n" },
    `--model new --max-model-len 8 ${PIN}`,
  ],
  [
    { command: ["serve", "${MODEL}", "--kv-cache-memory", "${SHARED:-0}"] },
    "serve new --kv-cache-memory 2000000 --max-model-len 8 --gpu-memory-utilization 0.5",
  ],
  [{ command: "$ALL" }, `new --max-model-len 1 --max-model-len 8 ${PIN}`],
  [
    { command: "--max-model-len 8 ${ALL}" },
    `new --max-model-len 1 --max-model-len 8 ${PIN}`,
  ],
  [{ entrypoint: "vllm serve old" }, `vllm serve new --max-model-len 8 ${PIN}`],
  [
    {
      entrypoint: ["sh", "-c", 'vllm serve --max-model-len 1 "$$@"', "sh"],
      command: "--model=old",
    },
    `sh -c vllm serve --max-model-len 8 "$@" sh --model=new ${PIN}`,
  ],
  [
    {
      entrypoint: "",
      command: `bash -c "echo 'hi'; vllm serve old --port $$P 2>&1 | cat"`,
    },
    `bash -c echo 'hi'; vllm serve new --port $P --max-model-len 8 ${PIN} 2>&1 | cat`,
  ],
  [
    {
      entrypoint: "",
      command: String.raw`sh -c "echo \"a\\\\b\"; vllm serve old $MORE"`,
    },
    String.raw`sh -c echo "a\\b"; vllm serve new --chat-template 'a b' --max-model-len 8 ${PIN}`,
  ],
  [
    {
      entrypoint: ["bash", "-c"],
      command: ["exec vllm serve old \\\n  --max-model-len 1 # why\n"],
    },
    `bash -c exec vllm serve new \\\n  --max-model-len 8 ${PIN} # why\n`,
  ],
])("the command of %j takes the host file's settings", (service, expected) => {
  const { entrypoint, command } = overridden(service, {
    model: "new",
    args: { "max-model-len": 8 },
  });
  expect([...(entrypoint ?? []), ...(command ?? [])].join(" ")).toBe(expected);
});

test("values stay whole, and every other setting arrives", () => {
  const request = { driver: "nvidia", capabilities: ["gpu"] };
  const service = overridden(
    {
      build: ".",
      command: "m --api-key none dummy --trust-remote-code",
      ports: ["9090:9090", "${IP}:${PORT:-8000}:8000"],
      environment: ["KEPT=1", "CUDA_VISIBLE_DEVICES=0"],
      ulimits: { nofile: 1 },
      deploy: {
        resources: { reservations: { devices: [{ ...request, count: 1 }] } },
      },
    },
    {
      gpus: [1, 2],
      image: "team/vllm:2",
      container: "mine",
      port: 8005,
      args: {
        "api-key": { expand: "${KEY}" },
        "chat-template": `it's "$5" {{ x }}`,
        "trust-remote-code": false,
      },
      env: { A: "$5" },
      volumes: "cache:/cache",
      "service-options": { ulimits: { memlock: -1 } },
    },
  );
  expect(service.command.slice(0, 4)).toEqual([
    "m",
    "--api-key",
    "a b",
    "--no-trust-remote-code",
  ]);
  expect(service.command).toEqual(
    expect.arrayContaining([`it's "$5" {{ x }}`, "--tensor-parallel-size"]),
  );
  expect([service.build, service.ulimits]).toEqual([
    undefined,
    { memlock: -1 },
  ]);
  expect(service.deploy.resources.reservations.devices).toEqual([
    { ...request, device_ids: ["1", "2"] },
  ]);
  expect(service).toMatchObject({
    image: "team/vllm:2",
    container_name: "mine",
    ports: [
      { published: "9090" },
      { host_ip: "127.0.0.1", published: "8005", target: 8000 },
    ],
    environment: { KEPT: "1", CUDA_VISIBLE_DEVICES: "0,1", A: "$5" },
    volumes: [{ source: "cache", target: "/cache" }],
  });
});
