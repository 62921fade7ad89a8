import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { ROOT } from "../../support/project.js";

const recorded = (name: string) =>
  readFileSync(join(ROOT, `test/fixtures/engine-logs/${name}.log`), "utf8");

function rootCause(log: string, engine = "vllm"): string {
  const dir = mkdtempSync(join(tmpdir(), "rigsmith-log-"));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  writeFileSync(join(dir, "log"), log);
  const script = `set -euo pipefail; source root-cause.sh; source ${engine}/causes.sh; root_cause "$0"`;
  return execFileSync("bash", ["-c", script, join(dir, "log")], {
    cwd: join(ROOT, "src/engines"),
    encoding: "utf8",
  }).trim();
}

const under = (prefix: string, ...lines: string[]) =>
  lines.map((line) => `${prefix}${line}\n`).join("");
const logged = (level: string, process = "EngineCore") =>
  `(${process} pid=7) ${level} 01-05 09:30:00 [file.py:1] `;
const traceback = (...exception: string[]) => [
  "Traceback (most recent call last):",
  '  File "file.py", line 1, in run',
  "    raise Odd(text)",
  ...exception,
];

test.each([
  ["cache-too-small", /^fatal ValueError: To serve .* lower max-model-len/],
  ["core-killed", /^fatal engine core exited unexpectedly\. To mend it/],
  ["follower-killed", /^fatal Worker proc VllmWorker-1 died/],
  ["peer-gone", /^echo RuntimeError: .*Connection reset by peer$/],
  ["handshake-fails", /^error NIXL transfer failure: handshake.*side channel/],
  ["healthy", /^stopped$/],
])("%s, also in colour and with CRLF", (name, cause) => {
  const log = recorded(name);
  expect(rootCause(log)).toMatch(cause);
  const coloured = log.replaceAll(/^\(.*?\)/gm, "\x1b[0;36m$&\x1b[0;0m");
  expect(rootCause(coloured.replaceAll("\n", "\r\n"))).toMatch(cause);
});

test.each([
  [
    "an error that has no known name",
    under("", ...traceback("some.Oddity: the moon is wrong")),
    "error some.Oddity: the moon is wrong",
  ],
  [
    "a message of several lines",
    under(
      "",
      ...traceback(
        "ValidationError: 1 validation error for Config",
        "size",
        "  must be even",
      ),
    ),
    "error ValidationError: 1 validation error for Config size must be even",
  ],
  [
    "a chain",
    under(
      "",
      ...traceback("KeyError: 'odd'"),
      "",
      "During handling of the above exception, another exception occurred:",
      "",
      ...traceback("ValueError: no such model type"),
    ),
    "error ValueError: no such model type (after KeyError: 'odd')",
  ],
  [
    "two processes that write at once",
    traceback("Oddity: mine")
      .map(
        (line) =>
          under(logged("ERROR"), line) + under("(Worker pid=8) ", "busy"),
      )
      .join(""),
    "error Oddity: mine",
  ],
  [
    "a refused flag",
    "$ vllm serve --odd\nusage: vllm\nvllm serve: error: unrecognized arguments: --odd\n",
    "error vllm serve: error: unrecognized arguments: --odd",
  ],
  [
    "a warning that quotes an error",
    under(logged("WARNING"), ...traceback("ValueError: no tokenizer")),
    "",
  ],
  [
    "an error that the engine got over",
    under(logged("ERROR"), ...traceback("ValueError: a bad request")) +
      under("INFO:     ", '"POST /v1/completions HTTP/1.1" 200 OK'),
    "",
  ],
  [
    "a prompt that quotes a death",
    under(logged("INFO"), "prompt: Worker proc W died unexpectedly"),
    "",
  ],
])("%s", (_, log, cause) => {
  expect(rootCause(log)).toBe(cause);
});

test("the cause is found under megabytes of what it set off", () => {
  const echo = under(
    logged("ERROR", "APIServer"),
    ...traceback("EngineDeadError: see above"),
  );
  const before = under(logged("INFO"), "all is well").repeat(5000);
  expect(
    rootCause(before + recorded("worker-raises") + echo.repeat(20_000)),
  ).toMatch(/^fatal torch.OutOfMemoryError: CUDA out of memory/);
});

const stamped = "[2026-01-05 09:30:00 TP1] ";
const underDynamo = (level: string) =>
  `2026-01-05T09:30:00.000000Z ${level.padStart(5)} file.function: `;
const bare = (...lines: string[]) => under("", ...lines);

test.each([
  [
    "an error with no traceback",
    under(
      stamped,
      "ERROR:    the port is taken",
      "INFO:     Waiting for application shutdown.",
    ),
    "error the port is taken",
  ],
  ["an interrupt", under(stamped, "INFO:     Shutting down"), "stopped"],
  [
    "a signal under Dynamo",
    under(underDynamo("INFO"), "Received shutdown signal; unregistering"),
    "stopped",
  ],
  [
    "another rank's line inside a traceback",
    under(
      stamped,
      "Scheduler hit an exception: Traceback (most recent call last):",
    ) +
      under(stamped.replace("TP1", "TP0"), "Memory: 3 GB") +
      bare("Oddity: mine"),
    "fatal Oddity: mine",
  ],
  [
    "a traceback that a warning begins",
    under(underDynamo("WARN"), "no luck: Traceback (most recent call last):") +
      bare("ValueError: no cupy"),
    "",
  ],
  [
    "a complaint that the program got over",
    under(underDynamo("ERROR"), "no such worker") +
      under(underDynamo("INFO"), "added a worker"),
    "",
  ],
])("SGLang's and Dynamo's prefixes: %s", (_, log, cause) => {
  expect(rootCause(log, "sglang")).toBe(cause);
});

test("a request that a worker of Dynamo refused is not why its core died", () => {
  const log =
    bare(...traceback("ValueError: a bad request")) +
    under(underDynamo("INFO"), "handler: request completed request_id=1") +
    under(underDynamo("WARNING"), "engine core exited unexpectedly");
  expect(rootCause(log)).toMatch(/^fatal engine core exited/);
});

test.each([
  ["ImportError: no such plugin", "error ImportError: no such plugin"],
  ["KeyboardInterrupt: terminated", "stopped"],
])("a server that stops its core, and then prints %s", (exception, cause) => {
  const log =
    under(logged("INFO", "APIServer"), "[shutdown] MPClient: start") +
    under(logged("INFO"), "trigger received signal=SIGTERM") +
    under(logged("ERROR"), "Worker proc W died unexpectedly") +
    under("(APIServer pid=7) ", ...traceback(exception));
  expect(rootCause(log)).toBe(cause);
});

const answered = under(
  "(APIServer pid=6) INFO:     ",
  '"GET /metrics HTTP/1.1" 200 OK',
);
const workerDied = under(logged("ERROR"), "Worker proc W died unexpectedly");

test.each([
  [
    "an abort, while the server still answers",
    bare("  what():  a bad address") + answered + workerDied,
    /^fatal what\(\):  a bad address$/,
  ],
  [
    "a signal that UCX caught",
    bare("[node:7:0:7] Caught signal 7 (Bus error)") + workerDied,
    /^fatal .*Bus error/,
  ],
  [
    "an abort after waiting for a peer",
    bare(
      "  what():  collective operation timeout",
      "Fatal Python error: Aborted",
    ) +
      workerDied +
      under(logged("ERROR"), ...traceback("OSError: the queue is closed")),
    /^echo what\(\):  collective operation timeout$/,
  ],
  [
    "a killed worker, whose peer noticed first",
    under(logged("ERROR", "Worker"), ...traceback("OSError: Broken pipe")) +
      workerDied,
    /^fatal Worker proc W died/,
  ],
  [
    "a killed core, after a request that failed",
    under(logged("ERROR", "APIServer"), ...traceback("KeyError: 'role'")) +
      under(
        "(APIServer pid=7) WARNING 01-05 09:30:01 [other.py:1] ",
        "engine core exited unexpectedly",
      ),
    /^fatal engine core exited/,
  ],
  [
    "one of several API servers",
    under(
      logged("ERROR"),
      "Process ApiServer_1 (PID: 9) died with exit code -9",
    ),
    /^fatal Process ApiServer_1 .* dmesg/,
  ],
  [
    "a worker under Ray",
    under(logged("ERROR"), "RayWorkerProc rank=[1, 2] died unexpectedly, so"),
    /^fatal RayWorkerProc rank=\[1, 2\] died unexpectedly\. To mend/,
  ],
])("the death of a process: %s", (_, log, cause) => {
  expect(rootCause(log)).toMatch(cause);
});

const compile = `[1/2] cc ${"-I/include ".repeat(150)}`;

test.each([
  [
    "a build's output",
    traceback(
      "RuntimeError: build failed:",
      compile,
      "FAILED: a.o",
      compile,
      "a.cu(3): error: no such type",
    ),
    "error RuntimeError: build failed: ... a.cu(3): error: no such type",
  ],
  [
    "a compiler that is missing",
    traceback(
      "RuntimeError: build failed:",
      compile,
      "/bin/sh: 1: cc: not found",
    ),
    "error RuntimeError: build failed: ... /bin/sh: 1: cc: not found",
  ],
  [
    "a quoted kernel",
    traceback(
      "CompilationError: at 1:0:",
      "def kernel(",
      "^",
      "TypeError('no fp8')",
    ),
    "error CompilationError: at 1:0: def kernel( ^ TypeError('no fp8')",
  ],
])(
  "a message of many lines, with a prefix on each or on none: %s",
  (_, lines, cause) => {
    expect(rootCause(bare(...lines))).toBe(cause);
    expect(rootCause(under(logged("ERROR"), ...lines))).toBe(cause);
  },
);

test.each([
  [
    "a chain goes on after a message of several lines",
    bare(
      ...traceback("HTTPError: 401", "Log in first."),
      "The above exception was the direct cause of the following exception:",
      ...traceback("OSError: the model is gated"),
    ),
    "error OSError: the model is gated (after HTTPError: 401)",
  ],
  [
    "a refused flag has its reason on further lines",
    bare(
      "vllm serve: error: argument -c: 1 validation error for Config",
      "mode",
      "  is odd",
    ),
    "error vllm serve: error: argument -c: 1 validation error for Config mode is odd",
  ],
  [
    "what is printed after a message is no part of it",
    bare(...traceback("Oddity: mine"), "leaked 3 objects", "  of one type"),
    "error Oddity: mine",
  ],
  [
    "an assertion with no message shows its code",
    bare(
      ...traceback(
        "    assert heads % 8 == 0",
        "           ^^^^^",
        "AssertionError",
      ),
    ),
    "error AssertionError: assert heads % 8 == 0",
  ],
  [
    "a line begins behind another process's progress bar",
    "\rCapturing:  4%|#  | 2/51 [00:01<00:20,  2.00it/s]" +
      under(
        logged("ERROR"),
        "EngineCore failed to start.",
        ...traceback("Oddity: mine"),
      ),
    "fatal Oddity: mine",
  ],
])("%s", (_, log, cause) => {
  expect(rootCause(log)).toBe(cause);
});

test.each([
  ["[1.5] [node:7 :0]  file.c:1 ", "UCX  ERROR no transport"],
  ["node:7:8 [0] file.cc:1 ", "NCCL WARN no room in /dev/shm"],
  ["file.cu:1: thread: [0,0,0] ", "Assertion `i < n` failed."],
  ["E0105 09:30:00.000000 7 file.cpp:1] ", "no such device"],
])(
  "a library's own reason joins the error that follows at once: %s%s",
  (prefix, reason) => {
    const printed = under(prefix, reason);
    const raised = under(logged("ERROR"), ...traceback("Oddity: code 3"));
    const wentOn = under(logged("INFO"), "loaded");
    expect(rootCause(printed + raised)).toBe(
      `error Oddity: code 3 (after ${reason})`,
    );
    expect(rootCause(printed + wentOn + raised)).toBe("error Oddity: code 3");
    expect(rootCause(printed)).toBe("");
  },
);

test.each([
  ["says nothing", [], /^fatal WorkerProc initialization failed\. .* dmesg/],
  ["has an error", traceback("Oddity: mine"), /^fatal Oddity: mine$/],
  [
    "lost a peer",
    traceback("OSError: Broken pipe"),
    /^echo OSError: Broken pipe$/,
  ],
])("a worker that ends while it boots, and %s", (_, lines, cause) => {
  const log =
    under(logged("ERROR", "Worker"), ...lines) +
    under(
      logged("ERROR"),
      "EngineCore failed to start.",
      ...traceback(
        "Exception: WorkerProc initialization failed. See above for the root cause.",
      ),
    );
  expect(rootCause(log)).toMatch(cause);
});
