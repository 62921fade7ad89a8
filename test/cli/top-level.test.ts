// The files at the top of out/, held to the programs that read them.
import { execFileSync, spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { load, plan, render, write } from "../../src/index.js";
import { TOP_LEVEL_NOTICE, script } from "../../src/output/files.js";
import { JOB, jobFiles } from "../support/jobs.js";
import {
  ROOT,
  readTree,
  rigsmith,
  tempProject,
  writeFiles,
} from "../support/project.js";

const FILES = jobFiles({ ...JOB, aggregated: {} });

function git(dir: string, ...args: string[]) {
  const identity = ["-c", "user.name=a", "-c", "user.email=a@example.com"];
  return execFileSync("git", [...identity, ...args], {
    cwd: dir,
    encoding: "utf8",
    stdio: "pipe",
  });
}

test("Prettier changes nothing in out/, whatever the project's own settings", () => {
  const dir = tempProject({
    ".prettierrc": "singleQuote: true\nproseWrap: always\n",
    ".editorconfig": "[*]\nindent_style = tab\nend_of_line = crlf\n",
    "own.json": "[1,2]",
  });
  write(dir, render(plan(load({ dir: ROOT }))));
  const before = readTree(join(dir, "out"));
  const prettier = (...args: string[]) =>
    spawnSync(join(ROOT, "node_modules/.bin/prettier"), args, { cwd: dir })
      .status;

  expect(prettier("--write", ".")).toBe(0);
  expect(readTree(dir)["own.json"]).toBe("[1, 2]\r\n");
  expect(readTree(join(dir, "out"))).toEqual(before);
  expect(prettier("--check", ".")).toBe(0);
});

test("git marks the supervisor as generated, and not the job's own script", () => {
  const dir = tempProject(FILES);
  rigsmith(dir, ["generate", "job"]);
  git(dir, "init");
  const marksOf = (name: string) =>
    git(dir, "check-attr", "--all", `out/jobs/job/${name}`);
  expect(marksOf("lib/supervisor.sh")).toContain("linguist-generated: set");
  expect(marksOf("lib/supervisor.sh")).toContain("gitlab-generated: set");
  expect(marksOf("server.sh")).toBe("");
});

test.each(["before", "after"])(
  "a user's own file or link, made %s the first generate, is kept and is never stale",
  (when) => {
    const dir = tempProject({ ...FILES, settings: "useTabs: true\n" });
    if (when === "after") {
      rigsmith(dir, ["generate"]);
      fs.rmSync(join(dir, "out/.prettierrc"));
    }
    writeFiles(dir, { "out/.gitattributes": "* -diff\n" });
    fs.symlinkSync("../settings", join(dir, "out/.prettierrc"));
    expect(rigsmith(dir, ["generate"]).status).toBe(0);
    expect(rigsmith(dir, ["generate", "--check"]).status).toBe(0);

    git(dir, "init");
    git(dir, "add", ".");
    git(dir, "commit", "-m", "Generate");
    expect(rigsmith(dir, ["diff", "--base", "HEAD"]).stdout).toMatch(
      /No changes\.\n$/,
    );

    write(dir, new Map());
    expect(readTree(dir)["out/.gitattributes"]).toBe("* -diff\n");
    expect(fs.readFileSync(join(dir, "out/.prettierrc"), "utf8")).toBe(
      "useTabs: true\n",
    );
  },
);

test("--check and diff name a top-level file that is missing or edited", () => {
  const [dir, fresh] = [tempProject(FILES), tempProject(FILES)];
  for (const project of [dir, fresh]) rigsmith(project, ["generate"]);
  fs.rmSync(join(dir, "out/.prettierrc"));
  fs.appendFileSync(join(dir, "out/.gitattributes"), "* -diff\n");

  const checked = rigsmith(dir, ["generate", "--check"]).stdout;
  expect(checked).toContain("missing: out/.prettierrc");
  expect(checked).toContain("changed: out/.gitattributes");
  expect(rigsmith(dir, ["diff", fresh, dir]).stdout).toContain(
    "- `.gitattributes`: changed\n- `.prettierrc`: removed\n",
  );
  rigsmith(dir, ["generate"]);
  expect(readTree(dir)).toEqual(readTree(fresh));
});

test("a top-level script is executable, and goes when it is no longer generated", () => {
  const dir = tempProject();
  write(dir, new Map([["all.sh", script(`# ${TOP_LEVEL_NOTICE}\n`)]]));
  expect(fs.statSync(join(dir, "out/all.sh")).mode & 0o100).toBe(0o100);
  write(dir, new Map());
  expect(fs.readdirSync(join(dir, "out"))).toEqual([".rigsmith.json"]);
});
