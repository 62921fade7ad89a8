import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import {
  ROOT,
  readTree,
  rigsmith,
  tempProject,
  writeFiles,
} from "../support/project.js";
import { aggregated } from "./import-support.js";

const FIXTURES = join(ROOT, "test/fixtures/srt-slurm");
const run = (dir: string, ...words: string[]) =>
  rigsmith(dir, ["import", "srt-slurm", ...words, "--cluster", "c"]);
const recipesIn = (dir: string) => readTree(join(dir, "recipes"));

test("writes a job and a cluster that generate, and prints the job's notes", async () => {
  const dir = tempProject();
  const { status, stdout } = run(dir, join(FIXTURES, "shared-node.yaml"));
  expect(status).toBe(0);
  const job = readFileSync(join(dir, "recipes/jobs/shared-node.yaml"), "utf8");
  await expect(job).toMatchFileSnapshot(
    join(FIXTURES, "shared-node.imported.yaml"),
  );
  for (const line of job
    .split("\n")
    .filter((l) => l.startsWith("#"))
    .slice(1)) {
    expect(stdout).toContain(line.slice(2));
  }
  expect(recipesIn(dir)["clusters/c.yaml"]).toContain("gpus-per-node: 8");
  expect(rigsmith(dir, ["generate"])).toMatchObject({ status: 0, stderr: "" });
});

test("replaces a job only with --force, under the name that it has", () => {
  const dir = tempProject({
    "a.yaml": aggregated(),
    "recipes/jobs/A.yml": "mine",
  });
  expect(run(dir, "a.yaml")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("--force"),
  });
  expect(recipesIn(dir)).toEqual({ "jobs/A.yml": "mine" });
  expect(run(dir, "a.yaml", "--force").status).toBe(0);
  expect(Object.keys(recipesIn(dir))).toEqual([
    "clusters/c.yaml",
    "jobs/A.yml",
  ]);
  expect(recipesIn(dir)["jobs/A.yml"]).toContain("cluster: c");
});

test("never replaces its own source", () => {
  const dir = tempProject({ "recipes/jobs/a.yaml": aggregated() });
  const before = recipesIn(dir);
  expect(run(dir, "recipes/jobs/a.yaml", "--force").stderr).toContain(
    "its own source",
  );
  expect(recipesIn(dir)).toEqual(before);
});

test("bad files do not stop the others", () => {
  const sources = {
    "broken.yaml": "a: [",
    "x/a.yaml": aggregated(),
    "y/a.yaml": aggregated({ tp: 2 }),
    "eight.yaml": aggregated({}, { resources: { gpus_per_node: 8 } }),
    "my run (2).yml": aggregated(),
  };
  const dir = tempProject(sources);
  const { status, stdout, stderr } = run(
    dir,
    "absent.yaml",
    ...Object.keys(sources),
    "--force",
  );
  expect(status).toBe(1);
  expect(stderr.match(/^\S+(?=:\d+:\d+)|error\[.*?\]/gm)?.join(" ")).toBe(
    "absent.yaml error[unreadable-file] broken.yaml error[yaml-syntax] y/a.yaml error[job-exists] eight.yaml error[wrong-node-size]",
  );
  expect(stdout).toContain("Imported 2 of 6 recipes.");
  expect(Object.keys(recipesIn(dir))).toEqual([
    "clusters/c.yaml",
    "jobs/a.yaml",
    "jobs/my-run-2.yaml",
  ]);
});

test("an existing cluster decides the node size, and must be sound", () => {
  const dir = tempProject({
    "a.yaml": aggregated(),
    "recipes/clusters/c.yml": "extends: ../site.yaml",
    "recipes/site.yaml": "gpus-per-node: 8",
  });
  expect(run(dir, "a.yaml").stderr).toContain(
    "nodes of 4 GPUs (the default), but cluster `c` has nodes of 8",
  );
  writeFiles(dir, { "recipes/site.yaml": "gpus-per-node: many" });
  expect(run(dir, "a.yaml").stderr).toContain("recipes/site.yaml:1:16: error");
  expect(Object.keys(recipesIn(dir))).toEqual(["clusters/c.yml", "site.yaml"]);
});

test("shows the errors of the new job, and not those of other recipes", () => {
  const dir = tempProject({
    "a.yaml": aggregated({ "max-model-lenn": 4096 }),
    "recipes/jobs/other.yaml": "a: [",
    "recipes/clusters/other.yaml": "a: [",
  });
  const { status, stderr } = run(dir, "a.yaml");
  expect(status).toBe(1);
  expect(stderr).toMatch(
    /^recipes\/jobs\/a.yaml:\d+:\d+: error\[misspelt-flag\]/,
  );
  expect(stderr).not.toContain("other");
});
