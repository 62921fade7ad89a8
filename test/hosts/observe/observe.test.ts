import { join } from "node:path";
import { format } from "prettier";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { ASSUMED } from "../../../src/hosts/recipe-text.js";
import { jobFiles } from "../../support/jobs.js";
import { ROOT, rigsmith } from "../../support/project.js";
import { shellcheck } from "../../support/shellcheck.js";
import { pretendHost, type Container, type HostState } from "./pretend-host.js";

const HOST = "recipes/hosts/gpu1.yaml";
const OBSERVED = "recipes/observed/gpu1.yaml";
const HOST_TEXT = `# Our first host
address: ops@gpu1
gpus:
  - { index: 0, keep-free: 1 GiB } # shared
stacks:
  llm: { dir: /nowhere/llm }
seats:
  chat:
    stack: llm
    gpus: [0]
    image: vllm/vllm-openai:v0.26.0
    model: org/chat
    port: 8011
    bind: 0.0.0.0
    kv-cache: 20 GiB # enough
    gpu-memory-utilization: 0.3
    args: { max-model-len: 32768 }

  # Not ours
  speech: { kind: container, gpus: [0] }
`;
const PROJECT = { [HOST]: HOST_TEXT };
const flags = (text: string) =>
  `org/chat --api-key hidden --port 8011 --max-model-len 32K ${text}`.split(
    " ",
  );
const CHAT: Container = {
  pids: [9_000_648, 9_000_649],
  args: flags("--kv-cache-memory=20G --gpu_memory_utilization 0.3"),
  log: `non-default args: {'api_key': ['hidden']}
hidden: Initial free memory 78.66 GiB, reserved 20.0 GiB memory for KV Cache
GPU KV cache size: 163,840 tokens`,
};
// The figures are those of a real H100 with two processes.
const STATE: HostState = {
  cards: "0, NVIDIA H100 80GB HBM3, 81559, 480, 29211, 51869\n",
  processes: { 0: "9000650, 6150\n9000649, 23046\n" },
  containers: { "vllm-chat": CHAT, speech: { pids: [9_000_650] } },
};
const withChat = (change: Partial<Container>): HostState => ({
  ...STATE,
  containers: { ...STATE.containers, "vllm-chat": { ...CHAT, ...change } },
});
const UNPINNED = withChat({
  args: flags("--gpu-memory-utilization 0.3"),
  log: "Available KV cache memory: 20.37 GiB",
});

test("the script passes ShellCheck", () => {
  expect(shellcheck([join(ROOT, "templates/hosts/observe.sh")])).toEqual([]);
});

test("writes the observed file, and no secret leaves the host", async () => {
  const ssh = 'shift; echo Welcome; "$@" | tee "$STATE/../sent"';
  const host = pretendHost(
    { ...PROJECT, [OBSERVED]: "not: [valid" },
    {
      cards: `${STATE.cards}1, NVIDIA H100 80GB HBM3, 81559, 480, 700, 80379\n`,
      processes: { ...STATE.processes, 1: "9000001, 700\n" },
      containers: { ...STATE.containers, notebook: { pids: [9_000_001] } },
    },
    { ssh },
  );
  expect(host.observe()).toMatchObject({ status: 0, stderr: "" });

  const text = host.files()[OBSERVED]!;
  expect(parse(text)).toEqual({
    format: 1,
    gpus: [
      {
        index: 0,
        name: "NVIDIA H100 80GB HBM3",
        memory: "81559 MiB",
        reserved: "480 MiB",
        used: "29211 MiB",
        free: "51869 MiB",
      },
      expect.objectContaining({ index: 1 }),
    ],
    seats: {
      chat: {
        health: "healthy",
        gpus: [0],
        used: "23046 MiB",
        "kv-cache": "20 GiB",
        pinned: true,
        "kv-tokens": 163_840,
        "gpu-memory-utilization": 0.3,
        model: "org/chat",
        image: "vllm/vllm-openai:v0.26.0",
        port: 8011,
      },
      speech: { health: "healthy", gpus: [0], used: "6150 MiB" },
    },
    strays: [{ gpu: 1, used: "700 MiB", pid: 9_000_001, name: "notebook" }],
  });
  expect(await format(text, { parser: "yaml" })).toBe(text);
  expect(host.read("sent")).toContain("163,840");
  expect(host.read("sent")).not.toContain("hidden");
  expect(host.read("calls")).toMatch(/^ssh ops@gpu1 bash -s\n/);
  expect(host.files()[HOST]).toBe(HOST_TEXT);
});

test("reads flags in a shell line, a seat on two cards, and an old driver", () => {
  const line = "exec vllm serve m \\\n\t--kv-cache-memory-bytes '1104674816'";
  const host = pretendHost(PROJECT, withChat({ args: [line], log: "" }), {
    "nvidia-smi": `case $1 in
      *reserved*) exit 2 ;;
      *=index,uuid) printf '0, GPU-a\\n1, GPU-b\\n' ;;
      --query-gpu*) printf '%s, A, B, 900, 800, 100\\n' 0 1 ;;
      *gpu_uuid*) printf 'GPU-b, 9000649, 2000\\nGPU-a, 9000649, 2000\\nGPU-a, 9000648, 500\\n' ;;
    esac`,
  });
  host.observe("--local", "--sudo");
  const { gpus, seats } = parse(host.files()[OBSERVED]!);
  expect(gpus[1]).toMatchObject({ name: "A, B", memory: "900 MiB" });
  expect(seats.chat).toMatchObject({
    used: { 0: "2500 MiB", 1: "2000 MiB" },
    "kv-cache": 1_104_674_816,
  });
  expect(host.read("calls")).toMatch(/^sudo -n bash -s\n/);
});

describe("leaves every file as it was", () => {
  const failing = (text: string, status = 1) =>
    `echo '${text}' >&2; exit ${status}`;
  test.each([
    [
      "cannot reach ops@gpu1: No route",
      STATE,
      { ssh: failing("No route", 255) },
    ],
    ["did not finish", STATE, { ssh: 'shift; "$@" | head -n 3' }],
    ["`docker` group", STATE, { docker: failing("permission denied") }],
    ["Driver/library", STATE, { "nvidia-smi": "echo Driver/library; exit 18" }],
    [
      "[N/A] for the memory of GPU 0",
      { ...STATE, cards: "0, GB10, [N/A], [N/A], [N/A], [N/A]" },
      {},
    ],
    [
      "[N/A] for the memory of process 649 on GPU 0",
      { ...STATE, processes: { 0: "649, [N/A]" } },
      {},
    ],
    [
      "`chat` is stopped: its container is exited, with exit status 1; by its log, no memory",
      withChat({
        state: { Status: "exited", ExitCode: 1 },
        log: "No available memory for the cache blocks",
      }),
      {},
    ],
    [
      "still starting",
      withChat({ state: { Health: null }, log: "Model loading took 1.0 GiB" }),
      {},
    ],
    ["no container vllm-chat", { ...STATE, containers: {} }, {}],
    ["none of its processes", withChat({ pids: [] }), {}],
  ])("%s", (message, state, programs) => {
    const project = { ...PROJECT, [OBSERVED]: "seats: {}\n" };
    const host = pretendHost(project, state, programs);
    const { status, stderr } = host.observe("--adopt");
    expect(stderr).toContain(message);
    expect([status, host.files()]).toEqual([1, project]);
  });

  test("a host that hangs", () => {
    const host = pretendHost(PROJECT, STATE, { ssh: "exec sleep 100" });
    expect(host.observe("--timeout", "1s").stderr).toContain("within 1s");
  });

  test("an address that ssh would take as an option", () => {
    const text = HOST_TEXT.replace("ops@gpu1", "-V");
    const host = pretendHost({ [HOST]: text }, STATE);
    expect([host.observe().status, host.read("calls")]).toEqual([1, ""]);
  });
});

test("finds the KV size behind a long log", () => {
  const log = `${"loading\n".repeat(60_000)}${CHAT.log}`;
  const host = pretendHost(PROJECT, withChat({ log }));
  host.observe();
  expect(parse(host.files()[OBSERVED]!).seats.chat["kv-tokens"]).toBe(163_840);
});

test("--allow-stopped records a stopped seat", () => {
  const state = withChat({ pids: [], state: { Status: "exited" } });
  const host = pretendHost(PROJECT, state);
  expect(host.observe("--allow-stopped").status).toBe(0);
  const { seats } = parse(host.files()[OBSERVED]!);
  expect(seats.chat).toEqual({ health: "stopped" });
});

describe("--adopt", () => {
  test("adds the missing figures once, and nothing else", () => {
    const host = pretendHost(PROJECT, STATE);
    expect(host.observe("--adopt").status).toBe(0);
    const adopted = HOST_TEXT.replace(
      "1 GiB }",
      "1 GiB, memory: 81559 MiB, reserved: 480 MiB }",
    )
      .replace(
        "32768 }\n",
        "$&    overhead: 3326 MiB # measured 2566 MiB + 760 MiB margin, for growth under traffic\n",
      )
      .replace(
        "speech: { kind: container, gpus: [0] }",
        "# memory: measured 6150 MiB + 256 MiB margin\n  speech: { kind: container, gpus: [0], memory: 6406 MiB }",
      );
    expect(host.files()[HOST]).toBe(adopted);
    expect(rigsmith(host.dir, ["generate"]).status).toBe(0);

    host.become({ ...STATE, processes: { 0: "9000649, 25000" } });
    expect(host.observe("--adopt").stdout).toContain("lacks no figure");
    expect(host.files()[HOST]).toBe(adopted);
  });

  test("learns what an import could not, and offers the pin", () => {
    const text = `gpus:\n  - index: 1\nstacks:\n  llm:\n    dir: /guess ${ASSUMED}\nseats:\n  chat:\n    stack: llm\n    gpus: []\n`;
    const labels = {
      "com.docker.compose.project": "prod",
      "com.docker.compose.project.working_dir": "/srv/a&b",
      "com.docker.compose.project.config_files": "/srv/a&b/vllm.yml",
    };
    const chat = { ...UNPINNED.containers["vllm-chat"], labels };
    const host = pretendHost({ [HOST]: text }, withChat(chat));
    const { stdout } = host.observe("--adopt", "--margin", "1GiB");
    expect(host.files()[HOST]).not.toContain("assumed");
    expect(parse(host.files()[HOST]!)).toMatchObject({
      gpus: [{ index: 1 }, { index: 0, memory: "81559 MiB" }],
      stacks: { llm: { dir: "/srv/a&b", file: "vllm.yml", project: "prod" } },
      seats: { chat: { gpus: [0], overhead: `${2188 + 1024} MiB` } },
    });
    expect(stdout).toContain("seats.chat.kv-cache: 20.37 GiB");
  });

  test("guesses no overhead where the log has lost the KV size", () => {
    const host = pretendHost(PROJECT, withChat({ args: [], log: "" }));
    const { status, stderr } = host.observe("--adopt");
    expect(stderr).toContain("`seats.chat.overhead` cannot be measured");
    expect(status).toBe(1);
    expect(host.files()[HOST]).not.toContain("overhead");
  });
});

describe("--check", () => {
  const ADOPTED = {
    [HOST]: HOST_TEXT.replace("index: 0,", "$& memory: 81559 MiB,")
      .replace("port: 8011", "$&\n    overhead: 3 GiB")
      .replace("kind: container,", "$& memory: 7 GiB,"),
  };
  const holding = (rows: string) => ({ ...STATE, processes: { 0: rows } });
  const running = (from: string, to: string) =>
    withChat({ args: CHAT.args!.map((w) => w.replace(from, to)), log: "" });

  test.each([
    ["kv-cache is 19 GiB, but should be 20 GiB", running("20G", "19G")],
    ["utilization is 0.4, but should be 0.3", running("0.3", "0.4")],
    ["max-model-len is 8192, but should be 32768", running("32K", "8192")],
    ["the port is 8012", running("8011", "8012")],
    ["the model is org/other", running("/chat", "/other")],
    ["chat: kv-cache is not pinned", UNPINNED],
    ["is unhealthy", withChat({ state: { Health: { Status: "unhealthy" } } })],
    ["chat: is stopped", withChat({ state: { Status: "exited" } })],
    ["above its overhead of 3,072 MiB", holding("9000649, 30000")],
    ["speech: holds 9,000 MiB, above", holding("9000650, 9000")],
    ["process 9000001 holds 5 MiB", holding("9000001, 5")],
    ["below its keep-free", { ...STATE, cards: "0, H, 81559, 0, 81500, 59" }],
    [
      "GPU 0: nvidia-smi does not list",
      { ...STATE, cards: "1, H, 9, 0, 0, 9" },
    ],
  ])("finds: %s", (message, state) => {
    const host = pretendHost(ADOPTED, state);
    const { status, stdout } = host.observe("--check");
    expect(stdout).toContain(message);
    expect([status, host.files()]).toEqual([1, ADOPTED]);
  });

  test("passes a host that is as wanted", () => {
    expect(pretendHost(ADOPTED, STATE).observe("--check")).toEqual({
      status: 0,
      stdout: "gpu1 is as recipes/hosts/gpu1.yaml describes it.\n",
      stderr: "",
    });
  });

  test("holds an unpinned cache to its observed size", () => {
    const text = ADOPTED[HOST].replace(/ *kv-cache.*\n/, "");
    const host = pretendHost({ [HOST]: text }, UNPINNED);
    host.observe();
    expect(host.observe("--check").status).toBe(0);
    const log = "Available KV cache memory: 21.5 GiB";
    host.become(withChat({ ...UNPINNED.containers["vllm-chat"], log }));
    expect(host.observe("--check").stdout).toContain("when last observed");
  });
});

test("a seat made from a job is measured, and compared with that job's engine", () => {
  const host = pretendHost(
    {
      ...jobFiles({
        model: { name: "org/chat" },
        container: { runtime: "docker", image: "vllm/vllm-openai:v0.26.0" },
        aggregated: {
          "enable-expert-parallel": false,
          args: { "max-model-len": 4096 },
        },
      }),
      [HOST]: HOST_TEXT.replace(/image:.*\n.*/, "job: job").replace(
        / +args:.*\n/,
        "",
      ),
    },
    STATE,
  );
  expect(host.observe("--adopt").status).toBe(0);
  expect(parse(host.files()[HOST]!).seats.chat.overhead).toMatch(/^\d+ MiB$/);
  expect(host.observe("--check").stdout).toMatch(/max-model-len.*4,?096/);
});
