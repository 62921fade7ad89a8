import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, type TestContext } from "vitest";
import { parse, parseDocument } from "yaml";
import { CLI, readTree } from "../support/project.js";
import {
  GPU_VOLUME,
  HOLDER_IMAGE,
  VLLM_IMAGE,
  freeMemory,
  startHolder,
} from "./hosts/gpus.js";
import { TestHost, tempFolder } from "./hosts/host.js";
import { startSshd } from "./rig/sshd.js";

const LLM = `x-seat: &seat
  image: ${VLLM_IMAGE}
  volumes: ["${GPU_VOLUME}"]
  healthcheck:
    test: [CMD, wget, -qO-, "http://127.0.0.1:8000/health"]
    interval: 1s
    start_period: 100s

services:
  vllm-chat:
    <<: *seat
    container_name: chat
    ports: ["8011:8000"]
    environment:
      NVIDIA_VISIBLE_DEVICES: "0"
      HF_TOKEN: \${HF_TOKEN}
    command: >
      org/chat
      --api-key \${API_KEY}
      --max-model-len \${CHAT_LEN:-4096}
      --gpu-memory-utilization \${CHAT_UTIL:-0.4}

  coder:
    <<: *seat
    ports: ["8012:8000"]
    environment: [CUDA_VISIBLE_DEVICES=0, HF_TOKEN]
    command:
      - --model=org/coder
      - --max-model-len=4096
      - --gpu-memory-utilization=\${CODER_GPU_MEM_UTIL:-0.1}
`;
const MEDIA = `services:
  speech:
    image: ${HOLDER_IMAGE}
    command: ["3000"]
    network_mode: none
    volumes: ["${GPU_VOLUME}"]
    environment: { NVIDIA_VISIBLE_DEVICES: "0" }
`;
const DOTENV = "HF_TOKEN=hf_hidden\nAPI_KEY=sk-hidden\nCHAT_UTIL=0.5\n";
const MODEL = {
  num_hidden_layers: 14,
  num_attention_heads: 12,
  num_key_value_heads: 2,
  hidden_size: 1536,
};

async function startHost(context: TestContext) {
  const { machine } = await TestHost.start(context, [
    { index: 0, totalMiB: 40_480, reservedMiB: 480 },
    { index: 1, totalMiB: 40_480, reservedMiB: 480 },
  ]);
  await startSshd(machine);
  return machine;
}

test.concurrent(
  "a running host is imported, observed, pinned and then watched",
  async (context) => {
    const machine = await startHost(context);
    const sh = (line: string) => machine.must(["bash", "-ec", line]);
    const up = (stack: string, service = "") =>
      sh(`cd /opt/${stack}; docker compose up -d --wait --no-deps ${service}`);
    machine.write("/opt/llm/docker-compose.yml", LLM);
    machine.write("/opt/llm/.env", DOTENV, 0o600);
    machine.write("/opt/media/compose.yaml", MEDIA);
    await up("media");
    await up("llm");

    // The operator works on copies, on what could be another machine.
    const dir = tempFolder({
      "stacks/llm/docker-compose.yml": LLM,
      "stacks/llm/.env": DOTENV,
      "stacks/media/compose.yaml": MEDIA,
      "recipes/coder.json": JSON.stringify(MODEL),
    });
    let said = "";
    const rigsmith = async (line: string, status = 0) => {
      const argv = [process.execPath, CLI, ...line.split(" ")];
      const outcome = await machine.run(argv, { cwd: dir });
      said += outcome.output;
      expect(outcome.status, outcome.output).toBe(status);
      return outcome.output;
    };
    const edit = (path: string, change: (text: string) => string) =>
      writeFileSync(
        join(dir, path),
        change(readFileSync(join(dir, path), "utf8")),
      );
    const observed = () => readTree(dir)["recipes/observed/gpu1.yaml"]!;

    await rigsmith(
      "import compose stacks/llm stacks/media --host gpu1 --address root@gpu1",
    );
    await rigsmith("observe gpu1 --adopt");
    expect(parse(observed()).seats).toMatchObject({
      chat: { used: "20000 MiB", "kv-cache": "17.58 GiB", pinned: false },
      coder: { used: "4000 MiB", health: "healthy", port: 8012 },
      speech: { used: "3000 MiB", health: "running" },
    });
    await rigsmith("observe gpu1 --check");

    edit("recipes/hosts/gpu1.yaml", (text) => {
      const host = parseDocument(text);
      host.setIn(["seats", "chat", "kv-cache"], "8 GiB");
      host.deleteIn(["seats", "chat", "gpu-memory-utilization"]);
      host.setIn(["seats", "coder", "kv-cache"], "77056 tokens");
      host.setIn(["seats", "coder", "model", "config"], "../coder.json");
      return host.toString();
    });
    expect(await rigsmith("generate")).not.toContain("warning");
    expect(await rigsmith("observe gpu1 --check", 1)).toContain("not pinned");

    await machine.must(["ssh", "root@gpu1", `${dir}/out/hosts/gpu1/apply.sh`]);
    await rigsmith("observe gpu1 --check");
    await rigsmith("observe gpu1 --local");
    expect(parse(observed()).seats.coder).toMatchObject({
      "kv-cache": 1_104_674_816,
      "kv-tokens": 77_056,
      pinned: true,
    });
    expect((await freeMemory(machine))[0]).toBe(40_000 - 10_192 - 3054 - 3000);

    await sh("sed -i s/8589934592/9G/ /opt/llm/compose.rigsmith.yaml");
    await sh("echo HF_TOKEN=hf_hidden2 >>/opt/llm/.env");
    await sh("echo '      - --enforce-eager' >>/opt/llm/docker-compose.yml");
    await up("llm", "vllm-chat");
    await startHolder(machine, "notebook", 1, 700);
    const drift = await rigsmith("observe gpu1 --check", 1);
    expect(drift).toContain("chat: kv-cache is 9 GiB, but should be 8 GiB");
    expect(drift).toContain("/opt/llm/docker-compose.yml differs");
    expect(drift).toContain("/opt/llm/compose.rigsmith.yaml differs");
    expect(drift).toContain(
      "coder: its container differs from its stack's files in env HF_TOKEN",
    );
    expect(drift).toContain("(notebook) holds 700 MiB");

    const before = observed();
    await sh("docker stop chat");
    expect(await rigsmith("observe gpu1", 1)).toContain("`chat` is stopped");
    await sh("useradd --password '*' visitor");
    edit("recipes/hosts/gpu1.yaml", (text) =>
      text.replace("root@", "visitor@"),
    );
    expect(await rigsmith("observe gpu1", 1)).toContain("lacks permission");
    edit("recipes/hosts/gpu1.yaml", (text) =>
      text.replace("visitor@gpu1", "ssh://localhost:2"),
    );
    expect(await rigsmith("observe gpu1", 1)).toContain("Connection refused");
    expect(observed()).toBe(before);

    const written = ["recipes", "out"].map((f) => readTree(join(dir, f)));
    expect(said + JSON.stringify(written)).not.toMatch(/(?:hf_|sk-)hidden/);
  },
);

test.concurrent(
  "a generated stack shows drift until it is applied",
  async (context) => {
    const machine = await startHost(context);
    const cwd = tempFolder({
      "recipes/hosts/gpu1.yaml": {
        gpus: [0, 1].map((index) => ({ index, memory: "40000 MiB" })),
        stacks: { llm: { dir: "/opt/llm", "gpu-access": "none" } },
        seats: {
          chat: {
            stack: "llm",
            gpus: [0, 1],
            image: VLLM_IMAGE,
            model: "org/chat",
            port: 8011,
            bind: "0.0.0.0",
            "kv-cache": "fill",
            overhead: "3 GiB",
            args: { "max-model-len": "8k" },
            volumes: GPU_VOLUME,
          },
        },
      },
    });
    const cli = (line: string) => [process.execPath, CLI, ...line.split(" ")];
    const check = () => machine.run(cli("observe gpu1 --check"), { cwd });

    expect((await check()).stdout).toContain("no container vllm-chat");
    await machine.must(cli("generate"), { cwd });
    await machine.must(["out/hosts/gpu1/apply.sh"], { cwd });
    const { status, output } = await check();
    expect(status, output).toBe(0);
  },
);
