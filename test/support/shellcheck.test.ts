import { execFileSync } from "node:child_process";
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { findShellcheck, shellcheck } from "./shellcheck.js";

/** Makes PATH hold only a few basic tools and the given stand-ins; returns a tools folder. */
function machineWith(standIns: Record<string, string>) {
  const dir = mkdtempSync(join(tmpdir(), "rigsmith-find-"));
  const bin = join(dir, "bin");
  mkdirSync(bin);
  for (const tool of ["bash", "mkdir", "mv", "rm", "ln", "chmod"]) {
    const path = execFileSync("bash", ["-c", `command -v ${tool}`]);
    symlinkSync(path.toString().trim(), join(bin, tool));
  }
  for (const [name, body] of Object.entries(standIns))
    writeFileSync(join(bin, name), `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  vi.stubEnv("PATH", bin);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    rmSync(dir, { recursive: true });
  });
  return join(dir, "tools");
}

const VERSION = "echo version: 1";
const writesShellcheck = (folder: string) =>
  `mkdir -p ${folder}; printf '#!/bin/sh\\n${VERSION}\\n' >${folder}/shellcheck; chmod +x ${folder}/shellcheck`;

test("findings carry the name of the script", () => {
  expect(
    shellcheck([
      { name: "good.sh", text: '#!/bin/bash\necho "$1"\n' },
      { name: "bad.sh", text: "#!/bin/bash\necho $1\n" },
    ]),
  ).toEqual([expect.stringMatching(/^bad\.sh:2:6: .*\[SC2086]$/)]);
});

test("a script that cannot be read is an error, not a pass", () => {
  expect(() => shellcheck(["no-such-script.sh"])).toThrow(/status 2/);
});

test("PATH comes before npx", () => {
  const tools = machineWith({ shellcheck: VERSION, npx: VERSION });
  expect(findShellcheck(tools)).toEqual(["shellcheck"]);
});

test("npx comes before unpacking", () => {
  const tools = machineWith({ npx: VERSION });
  expect(findShellcheck(tools)).toEqual(["npx", "--yes", "shellcheck"]);
});

test.each([
  ["Debian", { "apt-get": ":", dpkg: writesShellcheck("deb/usr/bin") }],
  ["conda-forge", { micromamba: writesShellcheck("env/bin") }],
])("%s's build is unpacked when npx fails", (_, standIns) => {
  const tools = machineWith({ npx: "exit 1", ...standIns });
  expect(findShellcheck(tools)).toEqual([`${tools}/shellcheck/bin/shellcheck`]);
  expect(readdirSync(tools)).toEqual(["shellcheck"]);
});

test("with none to be had, it says how to install one", () => {
  const tools = machineWith({});
  expect(() => findShellcheck(tools)).toThrow(/apt-get install shellcheck/);
});
