import { expect, test } from "vitest";
import { dockerWith, withLibrary, withService } from "./library.js";

const LIVE = {
  Config: {
    Image: "vllm:1",
    Entrypoint: ["vllm", "serve"],
    Cmd: ["m", "--max_num_seqs=8", "--chat-template", "<a>\n$é"],
    Env: ["PATH=/bin", "OF_IMAGE=1", "HF_TOKEN=hunter2", "COMPOSE_FILE=a"],
  },
  HostConfig: {
    PortBindings: { "8000/tcp": [{ HostPort: "8001" }] },
    DeviceRequests: null,
  },
};
const WANTED = {
  image: "vllm:1",
  entrypoint: null,
  command: ["m", "--max-num-seqs", "8", "--chat-template", "<a>\n$$é"],
  environment: { HF_TOKEN: "hunter2" },
  ports: [{ published: "8001" }],
};

test.each([
  [{}, [], 0],
  [
    { image: "vllm:2", ports: [] },
    ["image: vllm:1 -> vllm:2", "ports: 8001 -> (none)"],
    0,
  ],
  [
    { command: ["m"] },
    ["--chat-template: removed", "--max-num-seqs: 8 -> (none)"],
    0,
  ],
  [
    { environment: { HF_TOKEN: "hunter3", A: "" } },
    ["env A: added", "env HF_TOKEN: another value"],
    0,
  ],
  [{ environment: {} }, ["env HF_TOKEN: removed"], 0],
  [{ environment: { HF_TOKEN: null } }, ["env HF_TOKEN: removed"], 1],
  [{ environment: { HF_TOKEN: "" } }, ["env HF_TOKEN: another value"], 1],
])(
  "a service with %j differs from its container in %j",
  (change, lines, status) => {
    const docker = dockerWith(LIVE, { Config: { Env: ["OF_IMAGE=1"] } });
    const result = withService(
      { ...WANTED, ...change },
      `PATH=${docker}:$PATH CONTAINER=c; hide_values() { cat; }; compare_container; show_differences; refuse_lost_secrets`,
    );
    expect(result.stdout.match(/(?<=~ ).*/g) ?? []).toEqual(lines);
    expect(result.status, result.stderr).toBe(status);
  },
);

test("a fingerprint that an earlier release stored still fits its service", () => {
  const yaml = `name: llm
services:
  other:
    image: o
  s:
    command:
      - |
        a

        b
    environment:
      COMPOSE_FILE: x
      KEPT: é
networks:
  default:
    name: llm_default
`;
  const line =
    "CONTAINER=c SERVICE=s; run_compose() { cat; }; earlier_fingerprint";
  expect(withLibrary(["compose"], line, [], yaml).stdout).toBe(
    "c 402baf482a4049d2dde0769922f789d0e56e21e6c6939c720f57fd570eda764b\n",
  );
});
