import { expect, test } from "vitest";
import { outputOf } from "./support.js";

const HOST = `sudo: false
gpus:
  - {index: 0, memory: 97249 MiB, keep-clear: false}
stacks:
  main: {dir: /opt/main}
seats:
  chat:
    stack: main
    gpus: [0]
    image: vllm/vllm-openai:latest
    vllm-version: "0.30"
    model: {name: org/chat}
    port: 8011
    bind: 0.0.0.0
    kv-cache: 22 GiB
    overhead: 1104674816
    gpu-memory-utilization: 0.5
    args: {max-model-len: 32768}
    env: {A: "n", B: "010", C: "1.10"}
`;
const OBSERVED =
  "seats: {chat: {used: 52200 MiB, kv-cache: 29 GiB, gpu-memory-utilization: 0.52}}\n";

const edit =
  (...pairs: [string, string][]) =>
  (text: string) =>
    pairs.reduce((edited, [from, to]) => edited.replaceAll(from, to), text);

test.each<[string, (text: string) => string | Uint8Array]>([
  [
    "CRLF and a byte order mark",
    (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`,
  ],
  ["UTF-16", (text) => Buffer.from(`\ufeff${text}`, "utf16le")],
  ["document markers", (text) => `---\n${text}...\n`],
  ["yes and no", edit(["false", "no"])],
  [
    "quoted numbers",
    edit(["8011", '"8011"'], ["[0]", '["0"]'], ["0.52", '"0.52"']),
  ],
  [
    "underscores and dashes",
    edit(["kv-cache", "kv_cache"], ["max-model-len", "--max_model_len"]),
  ],
  [
    "sizes as people type them",
    edit(
      ["22 GiB", "22GiB"],
      ["29 GiB", "29 gib"],
      ["1104674816", "1,104,674,816"],
    ),
  ],
  ["unquoted text", edit(['"', ""])],
  [
    "short forms",
    edit(
      ["[0]", "0"],
      ["{name: org/chat}", "org/chat"],
      ["/opt/main", "/opt/main/"],
    ),
  ],
  ["memory by card", edit(["52200 MiB", "{0: 52200 MiB}"])],
])("%s change nothing", (_, vary) => {
  const output = (change: typeof vary) =>
    outputOf(change(HOST), { "recipes/observed/h.yaml": change(OBSERVED) });
  expect(output(vary)).toEqual(output((text) => text));
});
