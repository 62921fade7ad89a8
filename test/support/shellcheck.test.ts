import { expect, onTestFinished, test, vi } from "vitest";
import { tempProject } from "./project.js";
import { shellcheck } from "./shellcheck.js";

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

test("a missing ShellCheck is an error, not a pass", () => {
  vi.stubEnv("PATH", tempProject());
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(() => shellcheck(["a.sh"])).toThrow(/did not run/);
});
