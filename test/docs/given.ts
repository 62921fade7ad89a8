// What each page takes its reader to have already. Each returns the environment for the page's commands.
import { execFileSync } from "node:child_process";
import { chmodSync, cpSync } from "node:fs";
import { join } from "node:path";
import { pretendHost } from "../hosts/observe/pretend-host.js";
import { MODELS } from "../models/support.js";
import { ROOT, writeFiles } from "../support/project.js";

function copy(dir: string, from: string, ...targets: string[]) {
  for (const target of targets) {
    cpSync(join(ROOT, from), join(dir, target), { recursive: true });
  }
  return {};
}

function runningHost(dir: string) {
  const args =
    "org/chat --port 8000 --kv-cache-memory-bytes 21474836480 --gpu-memory-utilization 0.3";
  const service = {
    image: "vllm/vllm-openai:v0.26.0",
    container_name: "vllm-chat",
    command: args
      .replace("21474836480", "${CHAT_KV_CACHE_MEMORY:-$&}")
      .replace("0.3", "${CHAT_GPU_MEM_UTIL:-$&}"),
    environment: { NVIDIA_VISIBLE_DEVICES: "0" },
    ports: ["8000:8000"],
  };
  writeFiles(dir, {
    "stacks/llm/compose.yaml": { services: { "vllm-chat": service } },
  });
  const chat = {
    pids: [9_000_649],
    args: args.split(" "),
    log: "Initial free memory 78.66 GiB, reserved 20.0 GiB memory for KV Cache",
  };
  return pretendHost(
    {},
    {
      cards: "0, NVIDIA H100 80GB HBM3, 81559, 480, 23046, 58033\n",
      processes: { 0: "9000649, 23046\n" },
      containers: { "vllm-chat": chat },
    },
  ).env;
}

function repository(dir: string) {
  copy(dir, "out", "OLD_OUT", "NEW_OUT");
  const git = (...args: string[]) => execFileSync("git", args, { cwd: dir });
  git("init", "-q");
  git("config", "user.name", "test");
  git("config", "user.email", "test@example.net");
  for (const message of ["Start", "Go on"])
    git("commit", "-q", "--allow-empty", "-m", message);
  git("update-ref", "refs/remotes/origin/main", "HEAD");
  return { GITHUB_STEP_SUMMARY: join(dir, "summary.md") };
}

function earlierRuns(dir: string) {
  const run = "test/fixtures/release-1/runs/job/20261226-084616-1";
  copy(dir, run, "logs/baseline", "logs/tuned");
  const slurm = { sbatch: "echo 1", squeue: "echo '1|PENDING|Priority|/'" };
  for (const [name, script] of Object.entries(slurm)) {
    writeFiles(dir, { [`bin/${name}`]: `#!/bin/sh\n${script}\n` });
    chmodSync(join(dir, "bin", name), 0o755);
  }
  return { BENCHMARK_LOGS_DIR: "benchmark-logs" };
}

function searchOnH100(dir: string) {
  writeFiles(dir, {
    "recipes/clusters/h100.yaml": "gpus-per-node: 1\ngpu: h100-80gb\n",
    "recipes/models/Llama-3.1-8B.json": JSON.stringify(MODELS["Llama-3.1-8B"]),
  });
  return copy(dir, "test/fixtures/h100/chat", "benchmark-logs");
}

export const GIVEN: Record<string, (dir: string) => Record<string, string>> = {
  "docs/reference/memory.md": (dir) => {
    writeFiles(dir, {
      "models/Qwen3-32B/config.json": JSON.stringify(MODELS["Qwen3-32B"]),
    });
    return {};
  },
  "docs/reference/live-hosts.md": runningHost,
  "docs/reference/seats.md": (dir) =>
    copy(dir, "recipes/models/coder.json", "config.json"),
  "docs/reference/migrating.md": (dir) =>
    copy(dir, "test/fixtures/srt-slurm/shared-node.yaml", "old/b200/job.yaml"),
  "docs/reference/results.md": (dir) =>
    copy(
      dir,
      "test/fixtures/results",
      "benchmark-logs",
      "logs/baseline",
      "logs/tuned",
    ),
  "docs/reference/sweeps.md": earlierRuns,
  "docs/guides/regression.md": earlierRuns,
  "README.md": searchOnH100,
  "docs/reference/reviewing.md": repository,
  "docs/reference/flags.md": (dir) =>
    copy(dir, "test/fixtures/vllm-help.txt", "help.txt"),
};
