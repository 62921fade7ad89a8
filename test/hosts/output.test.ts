import { readFileSync, readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { ROOT, readTree, renderFiles } from "../support/project.js";
import { shellcheck } from "../support/shellcheck.js";
import { stepsOf } from "../support/playbook.js";
import { card, hostOf, outputOf, planOf } from "./support.js";

const EXAMPLE = `${ROOT}/out/hosts/gpu1`;
const CARDS = [card(0, 50_000), card(1, 50_000)];
const serviceOf = (seat: object, stack: object = {}) =>
  parse(
    outputOf(hostOf(CARDS, { chat: { "kv-cache": "1 GiB", ...seat } }, stack))[
      "stacks/main/compose.yaml"
    ]!,
  ).services["vllm-chat"];

describe("the example host", () => {
  test("is committed as it generates", () => {
    const recipes = Object.entries(readTree(`${ROOT}/recipes`)).map(
      ([path, text]) => [`recipes/${path}`, text],
    );
    const generated = [...renderFiles(Object.fromEntries(recipes))]
      .filter(([path]) => path.startsWith("hosts/gpu1/"))
      .map(([path, { text }]) => [path.replace("hosts/gpu1/", ""), text]);
    expect(readTree(EXAMPLE)).toEqual(Object.fromEntries(generated));
  });

  test("ends with the incident's figures", () => {
    const plan = JSON.parse(readFileSync(`${EXAMPLE}/plan.json`, "utf8"));
    expect(plan.order.slice(0, 3)).toEqual(["small", "roleplay", "coder"]);
    expect(plan.seats).toEqual(
      expect.arrayContaining([
        expect.objectContaining({
          name: "roleplay",
          kvBytes: 23_622_320_128,
          gpuMemoryUtilization: 0.47,
        }),
        expect.objectContaining({ name: "coder", kvBytes: 1_104_674_816 }),
        expect.objectContaining({
          name: "small",
          kvBytes: 5_905_580_032,
          gpuMemoryUtilization: 0.33,
        }),
      ]),
    );
    expect(plan.gpus.slice(0, 2)).toMatchObject([
      { observedFreeMiB: 495, freeMiB: 5039 },
      { observedFreeMiB: 3981, freeMiB: 11_801 },
    ]);
  });

  test("passes ShellCheck: its script, the library's parts, and the shell in every step", () => {
    const parts = readdirSync(`${EXAMPLE}/lib`)
      .filter((name) => name.endsWith(".sh"))
      .map((name) => `${EXAMPLE}/lib/${name}`);
    const inSteps = ["playbook.yaml", "rollback.yaml"]
      .flatMap((file) => stepsOf(`${EXAMPLE}/${file}`))
      .flatMap(({ name, shell, when }) =>
        [shell, when].flatMap((line) =>
          line ? { name, text: `#!/bin/sh\n${line}\n` } : [],
        ),
      );
    expect(shellcheck([`${EXAMPLE}/apply.sh`, ...parts, ...inSteps])).toEqual(
      [],
    );
  });

  test("has a library that assigns every variable that it reads", () => {
    const parts = Object.entries(readTree(`${EXAMPLE}/lib`)).flatMap(
      ([name, text]) => (name.endsWith(".sh") ? text : []),
    );
    const text = [readFileSync(`${EXAMPLE}/apply.sh`, "utf8"), ...parts].join(
      "\n",
    );
    const flags = ["--enable=check-unassigned-uppercase", "--include=SC2154"];
    expect(shellcheck([{ name: "lib", text }], flags)).toEqual([]);
  });

  test("has the same steps in all three forms", () => {
    const read = (file: string) => readFileSync(`${EXAMPLE}/${file}`, "utf8");
    const steps = (text: string) =>
      [...text.matchAll(/--step ([^"]+)"/g)].map((match) => match[1]);
    const listed = [...read("apply.sh").matchAll(/^ {2}step (\S+ \S+) /gm)].map(
      (m) => m[1]?.replace(/ -$/, ""),
    );
    expect(listed).toHaveLength(1 + 7 * 6 + 4 + (1 + 7 * 2 + 2));
    expect(steps(read("playbook.yaml") + read("rollback.yaml"))).toEqual(
      listed,
    );
    expect(steps(read("ansible.yaml"))).toEqual(listed);
  });
});

describe("a generated service", () => {
  test("reads its pin from .env, with the same default", () => {
    expect(serviceOf({ "kv-cache-key": "PIN" }).command.slice(-4)).toEqual([
      "--kv-cache-memory-bytes",
      "${PIN:-1073741824}",
      "--gpu-memory-utilization",
      "${CHAT_GPU_MEM_UTIL:-0.05}",
    ]);
  });

  test.each([
    [
      "reservation",
      {
        deploy: {
          resources: {
            reservations: { devices: [{ device_ids: ["1", "0"] }] },
          },
        },
      },
    ],
    ["cdi", { devices: ["nvidia.com/gpu=1", "nvidia.com/gpu=0"] }],
    ["none", { environment: { NVIDIA_VISIBLE_DEVICES: "1,0" } }],
  ])("gets its GPUs by %s", (access, expected) => {
    const { deploy, devices, environment } = serviceOf(
      { gpus: [1, 0] },
      { "gpu-access": access },
    );
    const given = JSON.parse(JSON.stringify({ deploy, devices, environment }));
    expect(Object.keys(given)).toEqual(Object.keys(expected));
    expect(given).toMatchObject(expected);
  });

  test("keeps a privileged seat to its cards", () => {
    const { environment } = serviceOf({
      gpus: [1],
      "service-options": { privileged: true },
    });
    expect(environment).toEqual({ CUDA_VISIBLE_DEVICES: "1" });
  });

  test("mounts a model's folder, or else keeps its downloads", () => {
    const local = serviceOf({ model: { name: "chat", path: "/models/chat" } });
    expect(local.command.slice(0, 3)).toEqual([
      "/models/chat",
      "--served-model-name",
      "chat",
    ]);
    expect(local.volumes).toEqual([
      {
        type: "bind",
        source: "/models/chat",
        target: "/models/chat",
        read_only: true,
      },
    ]);
    expect(
      serviceOf({ model: { path: "/models/chat" }, volumes: "/srv:/models:ro" })
        .volumes,
    ).toEqual(["/srv:/models:ro"]);
    expect(serviceOf({}).volumes).toEqual([
      "huggingface:/root/.cache/huggingface",
    ]);
  });
});

test("the user's own compose file is passed on byte for byte, and read for its flags", () => {
  const compose = `\ufeffx-base: &base {image: "vllm/vllm-openai:v0.26.0"}\r\nservices:\r\n  llm:\r\n    <<: *base\r\n    container_name: mine\r\n    command: [sh, -c, 'vllm serve m --gpu_memory_utilization=0.3 --kv-cache-memory "\${PIN:?set it}"']`;
  const host = {
    gpus: CARDS,
    stacks: { old: { dir: "/opt/old", compose: "../docker-compose.yml" } },
    seats: {
      chat: {
        stack: "old",
        service: "llm",
        gpus: [0],
        "kv-cache": "1 GiB",
        overhead: "1 GiB",
        "kv-cache-key": "PIN",
      },
    },
  };
  const more = { "recipes/docker-compose.yml": compose };
  expect(outputOf(host, more)["stacks/old/compose.yaml"]).toBe(compose);
  const [seat] = planOf(host, more).seats;
  expect(seat).toMatchObject({ container: "mine", gpuMemoryUtilization: 0.3 });
  expect(seat?.dotenv).toEqual({ PIN: "1073741824" });
});

test("a seat's definition changes with what makes its container, and with nothing else", () => {
  const definitions = (more: object) =>
    planOf(
      hostOf(CARDS, {
        a: { "kv-cache": "1 GiB", ...more },
        b: { "kv-cache": "1 GiB" },
      }),
    ).seats.map((s) => s.definition);
  const [a, b] = definitions({});
  expect(definitions({ "drain-timeout": "5m" })).toEqual([a, b]);
  for (const change of [
    { "kv-cache": "2 GiB" },
    { env: { A: 1 } },
    { args: { "enforce-eager": true } },
  ]) {
    expect(definitions(change)).toEqual([expect.not.stringMatching(a!), b]);
  }
});

test.each([
  ["no seat at all", {}],
  [
    "only a neighbour",
    { speech: { kind: "container", gpus: 0, memory: "1 GiB" } },
  ],
  [
    "an unpinned seat and long names",
    { ["a.b_".repeat(25)]: { gpus: 1 }, "7": { "kv-cache": "fill" } },
  ],
])(
  "a host with %s gives a script in which ShellCheck finds nothing",
  (_, seats) => {
    const { "apply.sh": script } = outputOf(hostOf(CARDS, seats));
    expect(shellcheck([{ name: "apply.sh", text: script! }])).toEqual([]);
  },
);
