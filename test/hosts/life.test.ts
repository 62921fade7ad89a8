import { expect, test } from "vitest";
import { parse } from "yaml";
import { planFiles } from "../support/project.js";
import { card, hostOf, outputOf, planOf } from "./support.js";

const CARDS = [card(0, 20_000)];
const big = (more: object) => ({ "kv-cache": "14 GiB", port: 8000, ...more });
const codes = (host: object) =>
  planFiles({ "recipes/hosts/h.yaml": host }).diagnostics.map(
    ({ code }) => code,
  );

test("seats under different profiles share their room and their port, and each must fit", () => {
  const host = (night: object, stack: object = { profiles: ["day"] }) =>
    hostOf(
      CARDS,
      {
        day: big({ profiles: "day" }),
        night: big({ profiles: "night", ...night }),
      },
      stack,
    );
  expect(planOf(host({}))).toMatchObject({
    order: ["night", "day"],
    seats: [
      { state: "running" },
      { state: "stopped", gpuMemoryUtilization: 0.77 },
    ],
    gpus: [{ freeMiB: 20_000 - 14_336 - 1000 }],
  });
  expect(codes(host({ "kv-cache": "19 GiB" }))).toEqual(["gpu-overbooked"]);
  expect(codes(host({}, {})).sort()).toEqual(["gpu-overbooked", "port-in-use"]);
});

test.each([
  ["stopped", { "vllm-fresh": undefined, "vllm-old": 0 }],
  ["retired", { "vllm-fresh": undefined }],
])("a %s seat gives its room to a new one", (state, scales) => {
  const host = hostOf(CARDS, { fresh: big({}), old: big({ state }) });
  const output = outputOf(host, {
    "recipes/observed/h.yaml": { seats: { old: { used: "15336 MiB" } } },
  });
  expect(JSON.parse(output["plan.json"]!)).toMatchObject({
    order: ["old", "fresh"],
    seats: [{ change: "new" }, { change: "stop", state }],
  });
  const { services } = parse(output["stacks/main/compose.yaml"]!);
  const found = Object.entries<any>(services).map(([name, { scale }]) => [
    name,
    scale,
  ]);
  expect(Object.fromEntries(found)).toStrictEqual(scales);
});

test("the plan and the runbook name a seat that is gone, and what changes in one that stays", () => {
  const host = {
    ...hostOf(CARDS, { chat: { "kv-cache": "1 GiB" } }),
    allow: "observed-mismatch",
  };
  const seats = {
    chat: {
      used: "1800 MiB",
      "kv-cache": "1 GiB",
      image: "vllm/vllm-openai:v0.25.0",
    },
    gone: { used: "1 GiB", gpus: [0] },
  };
  const output = outputOf(host, { "recipes/observed/h.yaml": { seats } });
  expect(JSON.parse(output["plan.json"]!).leftRunning).toEqual(["gone"]);
  expect(output["README.md"]).toContain("gone from the host file: `gone`");
  expect(output["README.md"]).toContain(
    "restarts; image `vllm/vllm-openai:v0.25.0` → `vllm/vllm-openai:v0.26.0`",
  );
});

test("`expand` reaches Compose from args, env and volumes, and the gate is told what must be set", () => {
  const chat = {
    "kv-cache": "1 GiB",
    args: { "api-key": { expand: "${KEY}" } },
    env: { A: { expand: "${A:?set it} $" }, B: { expand: "${B:-}" } },
    volumes: [{ expand: "${CACHE:-/srv}:/root/.cache" }],
  };
  const output = outputOf(hostOf(CARDS, { chat }));
  expect(
    parse(output["stacks/main/compose.yaml"]!).services["vllm-chat"],
  ).toMatchObject({
    command: expect.arrayContaining(["--api-key", "${KEY}"]),
    environment: { A: "${A:?set it} $$", B: "${B:-}" },
    volumes: ["${CACHE:-/srv}:/root/.cache"],
  });
  expect(output["apply.sh"]).toContain("\n  needs chat A KEY\n");
});
