import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT, readTree, rigsmith, tempProject } from "../support/project.js";

const RUNS = join(ROOT, "test/fixtures/release-1/runs");

test.each([[["report", RUNS]], [["compare", RUNS, RUNS]]])(
  "%j replaces a page of its own, and no other file",
  (command) => {
    const dir = tempProject({
      "job.yaml": "cluster: c\n",
      "index.html": "<!doctype html>\n<p>Mine",
    });
    symlinkSync("job.yaml", join(dir, "link.html"));
    const before = readTree(dir);
    const write = (path: string) => rigsmith(dir, [...command, "--html", path]);
    for (const path of ["job.yaml", "index.html", "link.html"]) {
      expect(write(path)).toMatchObject({
        status: 1,
        stderr: expect.stringContaining("foreign-file"),
      });
    }
    expect(readTree(dir)).toEqual(before);
    expect([write("new.html").status, write("new.html").status]).toEqual([
      0, 0,
    ]);
  },
);
