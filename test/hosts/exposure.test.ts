import { expect, test } from "vitest";
import { parse } from "yaml";
import { importHost } from "../../src/hosts/import/host.js";
import { memoryDisk } from "../../src/recipe/disk.js";
import { planFiles, tempProject } from "../support/project.js";
import { dockerWith, withLibrary, withService } from "./library.js";
import { card, hostOf, outputOf } from "./support.js";

const hostWith = (seat: object) =>
  hostOf([card(0, 24_576)], {
    chat: { "kv-cache": "2 GiB", bind: undefined, ...seat },
  });
const key = (expand: string) => ({ args: { "api-key": { expand } } });
const ports = (...all: unknown[]) => ({ "service-options": { ports: all } });

test.each([
  [{}, ["open-seat"]],
  [key("${KEY:-}"), ["open-seat"]],
  [key("${KEY?}"), ["open-seat"]],
  [{ env: { VLLM_API_KEY: "" } }, ["open-seat"]],
  [{ "service-options": { network_mode: "host" } }, ["open-seat"]],
  [{ args: { "api-key": "${KEY}" } }, ["open-seat", "unfilled-variable"]],
  [ports("8000:8000"), ["open-seat"]],
  [ports({ target: 8000, published: 8000 }), ["open-seat"]],
  [{ ...ports("127.0.0.1:8000:8000", 5557), bind: "127.0.0.1" }, ["open-seat"]],
  [
    { ...ports("8000:8000"), ...key("${KEY}"), bind: "10.0.0.1" },
    ["open-seat"],
  ],
  [{ ...ports("8000:8000"), ...key("${KEY}") }, []],
  [{ ...ports("8000:8000"), bind: "0.0.0.0" }, []],
  [ports("127.0.0.1:8000:8000", { target: 1, host_ip: "::1" }), []],
  [key("${KEY}"), []],
  [{ env: { VLLM_API_KEY: { expand: "${KEY}" } } }, []],
  [{ bind: "0.0.0.0" }, []],
  [{ "service-options": { network_mode: "service:proxy" } }, []],
])("a generated seat with %j gives %j", (seat, codes) => {
  const { diagnostics } = planFiles({ "recipes/hosts/h.yaml": hostWith(seat) });
  expect(diagnostics.map(({ code }) => code)).toEqual(codes);
});

test("on the host's network, vLLM itself keeps to `bind`", () => {
  const seat = {
    bind: "127.0.0.2",
    "service-options": { network_mode: "host" },
  };
  const { services } = parse(
    outputOf(hostWith(seat))["stacks/main/compose.yaml"]!,
  );
  expect(services["vllm-chat"].command.join(" ")).toContain("--host 127.0.0.2");
  expect(services["vllm-chat"].healthcheck.test[1]).toContain(
    "//127.0.0.2:8000/",
  );
});

test("Compose gets the way to Docker from the shell, and no value of a stack", () => {
  const dir = tempProject({ ".env": "HTTPS_PROXY=host\n" });
  const line = `SCRATCH=$1 ENV_PATH=$1/.env COMPOSE_OPTIONS=()
    export HF_TOKEN=mine HTTPS_PROXY=mine no_proxy=kept DOCKER_HOST=kept
    docker() { env; }
    run_compose config | grep -E 'mine|kept' | sort`;
  expect(withLibrary(["dotenv", "compose"], line, [dir]).stdout).toBe(
    "DOCKER_HOST=kept\nno_proxy=kept\n",
  );
});

test.each([
  [{ environment: { VLLM_API_KEY: "" } }, 1],
  [{ command: ["--api-key", ""] }, 1],
  [{ command: ["--api-key=", "--x"] }, 1],
  [{ environment: { VLLM_API_KEY: "other" } }, 0],
])(
  "with an unset key, the service %j ends the checks with %d",
  (service, status) => {
    const line = `echo 'The "MY_KEY" variable is not set.' >"$1/compose.log"; warn_of_unset`;
    expect(withService(service, line)).toMatchObject({
      status,
      stderr: expect.stringContaining("MY_KEY is not set"),
    });
  },
);

test("a failed boot shows no secret of its container, whichever file gave it", () => {
  const line = `SCRATCH=$1 ENV_PATH=$1/.env CONTAINER=c SEAT=chat
    PATH=$1:$PATH
    BUNDLE=$0/out/hosts/gpu1
    failed_log() { echo "OSError: org/m ['one-key', 'two-key'] hf_abc"; }
    boot_failed crashed`;
  const { stderr } = withLibrary(["dotenv", "compose", "container"], line, [
    dockerWith({
      Config: {
        Image: "i",
        Cmd: ["org/m", "--api-key", "one-key", "two-key"],
        Env: ["HF_TOKEN=hf_abc"],
      },
    }),
  ]);
  expect(stderr.split("org/m ['[hidden]', '[hidden]'] [hidden]")).toHaveLength(
    3,
  );
});

test.each([
  { image: "${IMAGE:-vllm/vllm-openai-cpu:v0.28.0}" },
  { image: "example/vllm-cpu-release-repo:v0.10.2", runtime: "nvidia" },
  { image: "vllm/vllm-openai:v0.26.0-cpu" },
  {
    image: "mine",
    entrypoint: "vllm serve",
    environment: ["VLLM_CPU_KVCACHE_SPACE=1"],
  },
  { image: "mine", entrypoint: "vllm serve --device cpu" },
])("vLLM on the CPU is imported as no seat: %j", (service) => {
  const services = {
    embed: { command: "--model org/m --max-model-len 512", ...service },
  };
  const disk = memoryDisk(
    new Map([["s/compose.yaml", JSON.stringify({ services })]]),
  );
  const { counts, remarks } = importHost(disk, {
    root: "/p",
    paths: ["s"],
    address: "h",
  });
  expect(counts).toEqual({ stacks: 0, seats: 0, neighbours: 0 });
  expect(remarks[0]?.text).toBe("embed: left out, as its vLLM runs on the CPU");
});
