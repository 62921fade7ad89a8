import { expect, test } from "vitest";
import { readTree, rigsmith, tempProject } from "../support/project.js";

test("`init kubernetes` gives a job that generates, and that Slurm's commands leave alone", () => {
  const dir = tempProject();
  const run = (line: string) => rigsmith(dir, line.split(" "));
  expect(run("init kubernetes slurm").status).toBe(0);
  expect(run("validate --strict").status).toBe(0);
  expect(run("generate").status).toBe(0);
  expect(Object.keys(readTree(`${dir}/out/jobs/serve`))).toEqual([
    "README.md",
    "kubernetes.yaml",
    "plan.json",
  ]);

  const all = run("submit --dry-run");
  expect(all.stdout).toMatch(/^example .*\nNothing was submitted/);
  expect(run("submit example serve")).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/kubectl apply -f .*serve\/kubernetes.yaml/),
  });
  expect(run("rehearse serve")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("serves on Kubernetes"),
  });
});
