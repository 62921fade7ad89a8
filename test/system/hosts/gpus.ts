import { mkdirSync, readFileSync } from "node:fs";
import { buildImage } from "../rig/image.js";
import type { Machine } from "../rig/machine.js";

/** The entrypoint is `vllm serve`, as in vLLM's own image. See stand-ins/vllm.sh for its settings. */
export const VLLM_IMAGE = "stand-in/vllm:v0.26.0";
/** Takes the MiB that its command names. */
export const HOLDER_IMAGE = "stand-in/holder";

const ACCOUNT = "/run/gpus";
/** Every stand-in container needs this volume, and finds its cards in NVIDIA_VISIBLE_DEVICES or CUDA_VISIBLE_DEVICES. */
export const GPU_VOLUME = `${ACCOUNT}:${ACCOUNT}`;

export interface Card {
  index: number;
  totalMiB: number;
  reservedMiB?: number;
}

const standIn = (name: string) =>
  readFileSync(new URL(`stand-ins/${name}.sh`, import.meta.url), "utf8");

/** Gives a machine that runs Docker these cards, `nvidia-smi` and the two images. */
export async function installGpus(machine: Machine, cards: Card[]) {
  const lines = cards.map(
    (card) => `${card.index} ${card.totalMiB} ${card.reservedMiB ?? 0}\n`,
  );
  machine.write(`${ACCOUNT}/cards`, lines.join(""));
  machine.write(`${ACCOUNT}/account.sh`, standIn("account"));
  mkdirSync(machine.path(`${ACCOUNT}/claims`));
  machine.write("/usr/local/bin/nvidia-smi", standIn("nvidia-smi"), 0o755);

  await buildImage(machine, VLLM_IMAGE, {
    programs: ["bash", "flock"],
    files: { "/usr/bin/vllm": standIn("vllm") },
    changes: ['ENTRYPOINT ["vllm", "serve"]'],
  });
  await buildImage(machine, HOLDER_IMAGE, {
    programs: ["bash", "flock"],
    files: { "/usr/bin/hold-memory": standIn("hold-memory") },
    changes: ['ENTRYPOINT ["hold-memory"]'],
  });
}

/** Starts a container that is not vLLM and holds memory on one card. */
export async function startHolder(
  machine: Machine,
  name: string,
  gpu: number,
  mib: number,
) {
  const run = `docker run -d --name "$0" --network none -v ${GPU_VOLUME} -e NVIDIA_VISIBLE_DEVICES=${gpu} ${HOLDER_IMAGE} ${mib}`;
  const wait = `for _ in {1..600}; do docker logs "$0" | grep -q holding && exit; sleep 0.1; done; exit 1`;
  await machine.must(["bash", "-ec", `${run}; ${wait}`, name]);
}

/** What the stand-in that listens on `port` inside its container says at /metrics. */
export function setRunningRequests(
  machine: Machine,
  port: number,
  count: number,
) {
  const line = `vllm:num_requests_running{engine="0",model_name="m"} ${count}.0\n`;
  machine.write(`${ACCOUNT}/metrics/${port}`, line);
}

/** MiB by card index. */
export async function freeMemory(machine: Machine) {
  const query = [
    "--query-gpu=index,memory.free",
    "--format=csv,noheader,nounits",
  ];
  const rows = (await machine.must(["nvidia-smi", ...query]))
    .trim()
    .split("\n");
  return Object.fromEntries(rows.map((row) => row.split(", ").map(Number)));
}
