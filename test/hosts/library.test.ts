import { describe, expect, test } from "vitest";
import { VLLM_CONSTANTS } from "../../src/hosts/render/library.js";
import { tempProject } from "../support/project.js";
import { editDotenv, withLibrary } from "./library.js";

const fileOf = (content: string | Uint8Array) =>
  `${tempProject({ ".env": content })}/.env`;

describe("the .env editor", () => {
  test.each([
    ["an empty file", "", "K=9\n"],
    ["only a byte order mark", "\ufeff", "\ufeffK=9\n"],
    ["a key behind a byte order mark", "\ufeffK=1\n", "\ufeffK=9\n"],
    ["no final newline", "A=1", "A=1\nK=9\n"],
    ["CRLF", "A=1\r\nK=1\r\n", "A=1\r\nK=9\r\n"],
    ["CRLF and no key", "A=1\r\n", "A=1\r\nK=9\r\n"],
    ["CRLF and no value", "K=\r\nA=1\r\n", "K=9\r\nA=1\r\n"],
    [
      "export, spaces and a comment",
      "  export K = 1  # why\n",
      "  export K = 9  # why\n",
    ],
    ["YAML style", "K: 1\n", "K: 9\n"],
    ["quotes", "K='1' # a\nK=\"2\"\n", "K='9' # a\nK=\"9\"\n"],
    [
      "a key inside another value",
      'A="x\\"\nK=1\n"\n',
      'A="x\\"\nK=1\n"\nK=9\n',
    ],
    ["a key after a closing quote", "A='x' K=1\n", "A='x' K=9\n"],
    [
      "look-alikes",
      "#K=1\nKK=1\nA_K=1\nk=1\nK\n",
      "#K=1\nKK=1\nA_K=1\nk=1\nK\nK=9\n",
    ],
    [
      "an apostrophe in a plain value",
      "A=it's\nK=1\nB=it's\n",
      "A=it's\nK=9\nB=it's\n",
    ],
  ])("handles %s", (_, before, after) => {
    expect(editDotenv(fileOf(before), "K=9")).toMatchObject({
      status: 0,
      stdout: after,
    });
  });

  test.each([
    ["A=1\nB='hunter2\n", "line 2 of", "opens a quote that is never closed"],
    ["A=1\n\nhunter2 is the password\n", "line 3 of", "is not KEY=VALUE"],
    ["# secrets\rA=hunter2\r", "CR alone", "save it with LF"],
    [Buffer.from("A=hunter2\n", "utf16le"), "NUL", "save it as UTF-8"],
  ])(
    "refuses what Compose cannot read, and does not quote it (%#)",
    (content, where, why) => {
      const { status, stdout, stderr } = editDotenv(fileOf(content), "K=9");
      expect({ status, stdout }).toEqual({ status: 1, stdout: "" });
      expect(stderr).toMatch(new RegExp(`${where}.*${why}`));
      expect(stderr).not.toContain("hunter2");
    },
  );
});

test.each([
  ["A=1\nK=9\nB=2\n", "A=1\nB=2\n"],
  ["A='x\nK=1'\r\nK=9\r\n", "A='x\nK=1'\r\n"],
  ["# why\nK=9\nexport K=8\n# end", "# why\n# end"],
])("a key is taken out of %j, and every other byte stays", (before, after) => {
  expect(
    withLibrary(["dotenv"], 'dotenv_without "$1" K', [fileOf(before)]).stdout,
  ).toBe(after);
});

test.each([
  "      HF_TOKEN: hunter2",
  "    command: m --api-key hunter2",
  '    command: ["--api-key", "hunter2"]',
  "      - --api-key\n      - hunter2",
  "      - URL=https://ops:hunter2@db",
])("the secret in %j is hidden in a difference", (lines) => {
  const { stdout } = withLibrary(
    ["dotenv"],
    "hide_named_secrets",
    [],
    `${lines}\n    init: true`,
  );
  expect(stdout).toMatch(/\[hidden]\n {4}init: true\n$/);
  expect(stdout).not.toContain("hunter2");
});

test("a GPU that is divided into MIG slices is refused", () => {
  const line = 'nvidia-smi() { cat; }; refuse_mig "$1"';
  const run = (gpu: string) =>
    withLibrary(["memory"], line, [gpu], "0, [N/A]\n1, Enabled\n");
  expect([run("0").status, run("1").stderr]).toEqual([
    0,
    expect.stringContaining("GPU 1 is divided into MIG slices"),
  ]);
});

test("redaction hides values as programs print them, and leaves short words", () => {
  const file = fileOf(
    `API_KEY=abc\nURL="https://user:pa\\$sword-1@db"\nPEM='line-one\nline-two'\nGLOB=*[a-z]*&&\nDEBUG=on\n`,
  );
  const log = "key abc, https://user:pa$sword-1@db, line-two, *[a-z]*&&, on";
  const { stdout } = withLibrary(
    ["dotenv"],
    "ENV_PATH=$1; redact",
    [file],
    log,
  );
  expect(stdout).toBe(
    "    | key [hidden], [hidden]$[hidden], [hidden], [hidden], on\n",
  );
});

test.each([
  [
    "Initial free memory 50.1 GiB, reserved 22.0 GiB memory for KV Cache",
    22 * 2 ** 30,
    0,
  ],
  [
    "Initial free memory 22.0 GiB, reserved 2.30GiB memory for KV Cache",
    2_469_606_195,
    0,
  ],
  [
    "reserved 1.03 GiB memory for KV Cache\nGPU KV cache size: 77,056 tokens",
    1_104_674_816,
    0,
  ],
  ["reserved 1.02 GiB memory for KV Cache", 1_104_674_816, 1],
  ["reserved 122.0 GiB memory for KV Cache", 22 * 2 ** 30, 1],
  ["Available KV cache memory: 29.04 GiB", 22 * 2 ** 30, 1],
  ["Available KV cache memory: 22.00 GiB", 22 * 2 ** 30, 0],
  ["the memory reserved for KV Cache is 22.00GiB.", 22 * 2 ** 30, 0],
  ["non-default args: {'kv_cache_memory_bytes': 23622320128}", 22 * 2 ** 30, 1],
])("the log's KV size is compared as a number: %s", (log, bytes, status) => {
  const line = `${VLLM_CONSTANTS}
    boot_log() { cat; }; boot_failed() { die "$1"; }
    SCRATCH=$1 SEAT=s KV_BYTES=$2 KV_TOKENS='' CHECK_KV_LOG=true; confirm_kv_size`;
  expect(
    withLibrary(["container"], line, [tempProject(), `${bytes}`], log).status,
  ).toBe(status);
});

test.each([
  ["0, 29211, 51869", 0, "81080"],
  ["0, [N/A], [N/A]", 0, "nvidia-smi gives no memory figures for GPU 0"],
  ["1, 0, 81079", 0, "nvidia-smi lists no GPU 0"],
  ["NVIDIA-SMI has failed", 9, "nvidia-smi failed: NVIDIA-SMI has failed"],
])("nvidia-smi says %s", (answer, status, expected) => {
  const line = `nvidia-smi() { cat; return ${status}; }; read_gpu 0; echo "$GPU_TOTAL"`;
  const { stdout, stderr } = withLibrary(["memory"], line, [], answer);
  expect(stdout + stderr).toContain(expected);
});
