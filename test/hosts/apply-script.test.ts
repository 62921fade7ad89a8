import { spawnSync } from "node:child_process";
import { chmodSync, existsSync, readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { tempProject, writeFiles } from "../support/project.js";
import { card, hostOf, outputOf } from "./support.js";

const SECRET = "hunter2-hunter2";
const STAND_INS = {
  "nvidia-smi": "echo 0, 0, 24576",
  docker: `case $* in
    inspect*) exit 1 ;;
    *--hash*) echo vllm-chat abc ;;
    *' config '*) echo '{"services": {"vllm-chat": {"command": ["--api-key ${SECRET} --kv-cache-memory 2G --gpu-memory-utilization 0.2"]}}}' ;;
  esac`,
};

/** Runs the script of a one-seat host whose `.env` and Compose's answers hold a secret. */
function apply(args: string[], env: object = {}, programs: object = {}) {
  const dir = tempProject({ "stack/.env": `API_KEY=${SECRET}\n` });
  const seats = {
    chat: { "kv-cache": "2 GiB", "gpu-memory-utilization": 0.2 },
  };
  const host = hostOf([card(0, 24_576)], seats, { dir: `${dir}/stack` });
  writeFiles(dir, outputOf({ ...host, sudo: false }));
  for (const [name, body] of Object.entries({ ...STAND_INS, ...programs })) {
    writeFiles(dir, {
      [`bin/${name}`]: `#!/bin/sh\n: >${dir}/called\n${body}\n`,
    });
    chmodSync(`${dir}/bin/${name}`, 0o755);
  }
  const result = spawnSync("bash", [`${dir}/apply.sh`, ...args], {
    encoding: "utf8",
    env: { PATH: `${dir}/bin:${process.env.PATH}`, ...env },
  });
  return {
    ...result,
    called: existsSync(`${dir}/called`),
    stack: readdirSync(`${dir}/stack`),
  };
}

test.each(["--help", "--rollback -h", "--step begin --help"])(
  "`%s` shows the usage and starts nothing",
  (args) => {
    expect(apply(args.split(" "))).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/^Usage: apply.sh/),
      called: false,
    });
  },
);

test("every progress line carries the time", () => {
  expect(apply(["--dry-run"])).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(
      /^(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d .*\n){4,}$/,
    ),
    stderr: "",
  });
});

test("the trace follows the code that reads secrets, and shows none", () => {
  const { status, stdout, stderr } = apply(["--dry-run"], {
    RIGSMITH_TRACE: "1",
  });
  expect(status).toBe(0);
  expect(stdout).toContain("would restart");
  expect(stderr).toMatch(/^\+ \S+ dotenv_read:\d+: /m);
  expect(stderr).toMatch(/^\+ \S+ dry_parse:\d+: /m);
  expect(stdout + stderr).not.toContain("hunter2");
});

test.each([[[]], [["--rollback"]], [["--step", "begin"]]])(
  "without a usable python3, %j changes nothing",
  (args) => {
    expect(apply(args, {}, { python3: "exit 127" })).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(
        /^error: python3 is not on PATH, or is older than 3.9/,
      ),
      stack: [".env"],
    });
  },
);
