import { expect, test } from "vitest";
import { rigsmith, tempProject } from "../support/project.js";

test("explain gives a code's cause, mistake and fix, outside any project", () => {
  const { status, stdout } = rigsmith(tempProject(), [
    "explain",
    "error[overlap-back-end]:",
  ]);
  expect(status).toBe(0);
  expect(stdout).toMatch(
    /Dual-batch[^]*# Wrong:\n.*enable-dbo.*\n# Right:\n.*deepep_low_latency[^]*allow: \{ overlap-back-end:/,
  );
});

test("explain lists the codes, and names the one that was meant", () => {
  const dir = tempProject();
  expect(rigsmith(dir, ["explain"]).stdout).toMatch(
    /^ {2}idle-gpus +warning +The job holds/m,
  );
  expect(rigsmith(dir, ["explain", "idle-gpu"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("did you mean `idle-gpus`?"),
  });
});
