import { cpSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import {
  ROOT,
  readTree,
  rigsmith,
  tempProject,
  writeFiles,
} from "../support/project.js";

function examples() {
  const dir = tempProject();
  cpSync(join(ROOT, "recipes"), join(dir, "recipes"), { recursive: true });
  return dir;
}

test("rehearse writes a folder outside out/, says what it hides, and may be repeated", () => {
  const dir = examples();
  const first = rigsmith(dir, ["rehearse", "gb200-mid-curve"]);
  expect(first).toMatchObject({ status: 0, stderr: "" });
  expect(first.stdout).toMatch(
    /1 node in place of \d+\n {2}It cannot show the network/,
  );
  expect(first.stdout).toContain("rehearsals/gb200-mid-curve/submit.sh");
  expect(existsSync(`${dir}/out`)).toBe(false);

  const folder = `${dir}/rehearsals/gb200-mid-curve`;
  writeFiles(folder, { "slurm-1.out": "kept" });
  expect(
    rigsmith(dir, ["rehearse", "gb200-mid-curve", "--gpus", "2"]).status,
  ).toBe(0);
  expect(readFileSync(`${folder}/job.slurm`, "utf8")).toContain("--gres=gpu:2");
  expect(readTree(folder)).toMatchObject({
    "slurm-1.out": "kept",
    "run.sh": expect.any(String),
  });
});

test.each([
  [["gb200-mid-curv"], 1, "did you mean `gb200-mid-curve`"],
  [["gpu1"], 1, "only a job can be rehearsed"],
  [["gb200-mid-curve", "--gpus", "1"], 1, "each role needs one"],
  [["gb200-mid-curve", "--layers", "0"], 2, "--layers"],
  [["gb200-mid-curve", "-o", "out/jobs/x"], 2, "outside it"],
  [["gb200-mid-curve", "-o", "recipes"], 1, "not a rehearsal's"],
])("rehearse %j is refused", (words, status, cause) => {
  const dir = examples();
  const before = readTree(dir);
  expect(rigsmith(dir, ["rehearse", ...words])).toMatchObject({
    status,
    stderr: expect.stringContaining(cause),
  });
  expect(readTree(dir)).toEqual(before);
});
