import { execFileSync } from "node:child_process";
import { cpSync, existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { rigsmith, tempProject, writeFiles } from "../support/project.js";
import { job, project } from "./support.js";

const LINE = "- `decode: --max-num-seqs 64 → 96`";

function git(dir: string, ...args: string[]) {
  const who = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
  execFileSync("git", [...who, "-c", "commit.gpgsign=false", ...args], {
    cwd: dir,
    stdio: "pipe",
  });
}

function commit(dir: string) {
  git(dir, "add", "-A");
  git(dir, "commit", "--allow-empty", "-m", "Step");
}

function generate(dir: string, seqs: number) {
  writeFiles(dir, project({ a: job(seqs) }));
  expect(rigsmith(dir, ["generate"]).status).toBe(0);
}

/** A project in a subfolder of a repository: HEAD has out/, and the commit before it nothing. */
function repository() {
  const root = tempProject();
  const dir = join(root, "ops", "bänke *");
  git(root, "init");
  commit(root);
  generate(dir, 64);
  commit(root);
  return { root, dir };
}

test("compares two folders, or the projects that hold them", () => {
  const dir = tempProject();
  generate(dir, 64);
  cpSync(join(dir, "out"), join(dir, "old"), { recursive: true });
  generate(dir, 96);
  const fine = { status: 0, stdout: expect.stringContaining(LINE), stderr: "" };
  expect(rigsmith(dir, ["diff", "old", "out"])).toEqual(fine);
  expect(rigsmith(dir, ["diff", "old", "."])).toEqual(fine);

  writeFiles(dir, { "out/jobs/a/plan.json": '{"format": 1, "no' });
  expect(rigsmith(dir, ["diff", "old", "out"])).toEqual({
    status: 1,
    stdout: expect.stringContaining("`out/jobs/a/plan.json`: cannot compare"),
    stderr: expect.stringContaining("error[bad-plan]"),
  });
});

test("--base compares a ref with the work tree", () => {
  const { root, dir } = repository();
  const since = (ref: string) => {
    const ran = rigsmith(root, ["-C", dir, "diff", "--base", ref]);
    expect(ran).toMatchObject({ status: 0, stderr: "" });
    return ran.stdout;
  };
  expect(since("HEAD")).toBe("## Changes to what runs\n\nNo changes.\n");
  expect(since("HEAD~1")).toContain("1 job added.");

  writeFiles(dir, project({ a: job(96) }));
  expect(since("HEAD").split("## Not generated yet")[1]).toContain(LINE);
  generate(dir, 96);
  expect(since("HEAD")).toContain(LINE);
  expect(since("HEAD")).not.toContain("Not generated");

  writeFiles(dir, { "recipes/jobs/a.yaml": "cluster: [" });
  expect(since("HEAD")).toContain("The recipes have errors");
});

test("a broken plan at the ref only warns", () => {
  const { dir } = repository();
  writeFiles(dir, { "out/jobs/a/plan.json": "<<<<<<< ours" });
  commit(dir);
  generate(dir, 64);
  expect(rigsmith(dir, ["diff", "--base", "HEAD"])).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("HEAD:out/jobs/a/plan.json:1:1: warning"),
  });
});

test("refuses what is no ref, and gives git no option", () => {
  const { dir } = repository();
  for (const ref of [
    "nope",
    "",
    "--output=made",
    "--all",
    "HEAD~1..HEAD",
    "0".repeat(40),
  ]) {
    expect(rigsmith(dir, ["diff", `--base=${ref}`])).toEqual({
      status: 1,
      stdout: "",
      stderr: expect.stringContaining(`unknown git ref \`${ref}\``),
    });
  }
  expect(existsSync(join(dir, "made"))).toBe(false);
});

test.each([
  [[], 2, "give OLD_OUT and NEW_OUT"],
  [["docs"], 2, "give OLD_OUT and NEW_OUT"],
  [["docs", "--base", "HEAD"], 2, "give OLD_OUT and NEW_OUT"],
  [["nowhere", "docs"], 1, "there is no folder nowhere"],
  [["docs", "docs"], 1, "holds neither jobs/ nor hosts/"],
  [["--base", "HEAD"], 1, "needs git and a repository"],
])("refuses %j", (args, status, message) => {
  const dir = tempProject({ "docs/a.md": "" });
  const env = { GIT_CEILING_DIRECTORIES: dirname(dir) };
  expect(rigsmith(dir, ["diff", ...args], env)).toEqual({
    status,
    stdout: "",
    stderr: expect.stringContaining(message),
  });
});
