// A small host in trouble: `chat` is unpinned and holds most of GPU 0, and `coder` needs to grow there.
import type { TestContext } from "vitest";
import { GPU_VOLUME, VLLM_IMAGE, startHolder } from "./gpus.js";
import { GPUS, SECRET, TestHost, generate, seat, stack } from "./host.js";

const service = (name: string, gpu: number, port: number, flags: string) => `
  vllm-${name}:
    image: ${VLLM_IMAGE}
    container_name: vllm-${name}
    command: org/${name} --api-key \${API_KEY} ${flags}
    env_file: .env
    environment: { NVIDIA_VISIBLE_DEVICES: "${gpu}" }
    ports: ["${port}:8000"]
    volumes: ["${GPU_VOLUME}"]
    restart: unless-stopped`;

const pinned = (prefix: string) =>
  `--kv-cache-memory=\${${prefix}_KV_CACHE_MEMORY:-1G} --gpu_memory_utilization \${${prefix}_GPU_MEM_UTIL:-0.16}`;

/** The user's own file, with a byte order mark and Windows line ends. Its two seats share one .env. */
export const SHARED_COMPOSE =
  `\ufeff# Kept by hand.\nservices:${service("coder", 0, 8002, pinned("CODER"))}${service("tiny", 1, 8003, pinned("TINY"))}\n`.replaceAll(
    "\n",
    "\r\n",
  );

export const CHAT_ENV = `API_KEY=${SECRET}\r\nexport CHAT_GPU_MEM_UTIL="0.6" # by luck\r\nLAST=no newline`;
export const SHARED_ENV = `API_KEY='${SECRET}'\nNOTE="two\nCODER_KV_CACHE_MEMORY=1"\n`;

/** Unless it is `handMade`, the host's record says that a rollout wrote its compose files. */
export async function startIncident(
  context: TestContext,
  { handMade = false } = {},
): Promise<TestHost> {
  const host = await TestHost.start(context);
  const { machine } = host;
  const chat = service(
    "chat",
    0,
    8001,
    "--gpu-memory-utilization ${CHAT_GPU_MEM_UTIL}",
  );
  machine.write("/opt/stacks/chat/compose.yaml", `services:${chat}\n`);
  machine.write("/opt/stacks/chat/.env", CHAT_ENV, 0o640);
  machine.write(
    "/opt/stacks/shared/docker-compose.yml",
    SHARED_COMPOSE.replace("Kept", "Made"),
  );
  machine.write("/opt/stacks/shared/.env", SHARED_ENV, 0o600);
  if (!handMade) {
    await host.sh(`
      for file in /opt/stacks/*/*compose.y*ml; do
        cd "\${file%/*}" && mkdir .rigsmith && echo '*' >.rigsmith/.gitignore
        echo "file $(sha256sum <"$file" | cut -c -64) \${file##*/}" >.rigsmith/record
      done`);
  }
  await startHolder(machine, "speech", 0, 3000);
  await host.sh(`
    chown -R ops:ops /opt/stacks/chat
    for stack in chat shared; do docker compose --project-directory /opt/stacks/$stack up -d; done
    for port in 8001 8002 8003; do until curl -sf 127.0.0.1:$port/health; do sleep 0.1; done; done`);
  return host;
}

const own = (gpu: number, kv: string) => ({
  stack: "shared",
  gpus: [gpu],
  "kv-cache": kv,
  overhead: "2000 MiB",
});

/** The cure. `coder` comes first in the file, but only fits once `chat` has shrunk. */
export function generateCure({ chat = {}, observed = true } = {}): string {
  const host = {
    gpus: GPUS,
    stacks: {
      chat: stack("chat", { owner: "ops:ops" }),
      shared: stack("shared", {
        compose: "../common.yaml",
        file: "docker-compose.yml",
      }),
    },
    seats: {
      coder: own(0, "6 GiB"),
      chat: seat("chat", 8001, "4 GiB", chat),
      tiny: own(1, "1104674816"),
      speech: { kind: "container", gpus: [0], memory: "3000 MiB" },
    },
  };
  const seats = {
    coder: { used: "3024 MiB" },
    chat: { used: "12000 MiB" },
    tiny: { used: "3024 MiB" },
  };
  return generate(host, {
    "recipes/common.yaml": SHARED_COMPOSE,
    ...(observed && { "recipes/observed/gpu1.yaml": { seats } }),
  });
}
