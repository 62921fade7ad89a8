import { test } from "vitest";
import { tempProject } from "../../support/project.js";
import { GPU_VOLUME, VLLM_IMAGE, startHolder } from "../hosts/gpus.js";
import { SECRET, TestHost } from "../hosts/host.js";
import { startSshd } from "../rig/sshd.js";
import { follow } from "./follow.js";

const IMAGE = "vllm/vllm-openai:v0.26.0";

const COMPOSE = `services:
  chat:
    image: ${IMAGE}
    command: Qwen/Qwen3-8B --api-key \${API_KEY} --max-model-len 32768 --gpu-memory-utilization 0.8
    ports: ["8000:8000"]
    environment: { NVIDIA_VISIBLE_DEVICES: "0" }
    volumes: ["${GPU_VOLUME}"]
`;

// oxlint-disable-next-line vitest/expect-expect -- follow() holds the page to the output.
test("adopting a host", async (context) => {
  const card = { index: 0, totalMiB: 81_559, reservedMiB: 480 };
  const host = await TestHost.start(context, [card]);
  const { machine } = host;
  await startSshd(machine);
  await startHolder(machine, "speech", 0, 3000);
  machine.write("/opt/llm/compose.yaml", COMPOSE);
  machine.write("/opt/llm/.env", `API_KEY=${SECRET}\n`, 0o600);
  await host.sh(`
    chown -R ops:ops /opt/llm
    docker create --name base --network none -e STANDIN_OVERHEAD_MIB=18000 -e STANDIN_BYTES_PER_TOKEN=147456 ${VLLM_IMAGE}
    docker commit base ${IMAGE} && docker rm base
    docker compose --project-directory /opt/llm up -d
    until curl -sf 127.0.0.1:8000/health; do sleep 0.1; done`);
  await follow("docs/guides/sharing-gpus.md", { machine, dir: tempProject() });
});
