import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { expect, test } from "vitest";

const files = readdirSync(import.meta.dirname).filter((name) =>
  /^test_.*\.py$/.test(name),
);

test.each(files)("%s", (file) => {
  const { status, stderr } = spawnSync(
    "python3",
    ["-B", "-X", "utf8", "-m", "unittest", file],
    { cwd: import.meta.dirname, encoding: "utf8" },
  );
  expect(stderr).toMatch(/^Ran [1-9]\d* tests? .*\s+OK$/m);
  expect(status).toBe(0);
});
