import { spawn } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { compareOut } from "../../src/output/compare.js";
import { load, plan, render } from "../../src/index.js";
import { plainFile } from "../../src/output/files.js";
import { writeChanges } from "../../src/output/write.js";
import { JOB, jobFiles } from "../support/jobs.js";
import {
  CLI,
  readTree,
  rigsmith,
  tempProject,
  writeFiles,
} from "../support/project.js";

const SOLO = { ...JOB, aggregated: {} };
const FILES = { ...jobFiles(SOLO), "recipes/jobs/other.yaml": SOLO };

function generated() {
  const dir = tempProject(FILES);
  const { size } = render(plan(load({ dir })));
  expect(rigsmith(dir, ["generate"]).stdout).toBe(
    "note: to check that the weights and the KV cache of 2 jobs fit, set `gpu` on the cluster and `model.config`, which `rigsmith import model` writes.\n" +
      `Wrote ${size} files to out/ for 2 jobs and 0 hosts.\n` +
      "Start with out/jobs/job/README.md.\n",
  );
  return { dir, out: join(dir, "out"), before: readTree(join(dir, "out")) };
}

describe("generate", () => {
  test("writes the same bytes wherever the project is", () => {
    const dir = tempProject(FILES);
    expect(rigsmith(tempProject(), ["-C", dir, "generate"]).status).toBe(0);
    expect(readTree(join(dir, "out"))).toEqual(generated().before);
  });

  test("does not rewrite unchanged files", () => {
    const { dir, out } = generated();
    const stamp = () =>
      fs.statSync(join(out, "jobs/job/server.sh"), { bigint: true }).ctimeNs;
    const first = stamp();
    writeFiles(dir, {
      "recipes/jobs/other.yaml": { ...SOLO, ports: { envoy: 8081 } },
    });
    expect(rigsmith(dir, ["generate"]).stdout).toContain("Wrote 3 files");
    expect(stamp()).toBe(first);
  });

  test("removes a removed recipe's files, and no file of the user's", () => {
    const { dir, out, before } = generated();
    writeFiles(out, { "jobs/job/notes.txt": "mine" });
    fs.rmSync(join(dir, "recipes/jobs"), { recursive: true });
    expect(rigsmith(dir, ["generate"]).stdout).toContain(
      `${Object.keys(before).length - 1} removed`,
    );
    expect(Object.keys(readTree(out))).toEqual([
      ".rigsmith.json",
      "jobs/job/notes.txt",
    ]);
    expect(fs.readdirSync(join(out, "jobs"))).toEqual(["job"]);
  });

  test("never overwrites a file that it did not write", () => {
    const dir = tempProject({ ...FILES, "out/jobs/other/README.md": "mine" });
    const { status, stderr } = rigsmith(dir, ["generate"]);
    expect([status, stderr]).toEqual([
      1,
      expect.stringContaining("error[foreign-file]"),
    ]);
    expect(readTree(join(dir, "out"))).toEqual({
      "jobs/other/README.md": "mine",
    });
  });

  test("does not write or delete through a link", () => {
    const { dir, out } = generated();
    const elsewhere = tempProject({ "server.sh": "mine" });
    fs.rmSync(join(out, "jobs/other"), { recursive: true });
    fs.symlinkSync(elsewhere, join(out, "jobs/other"));
    expect(rigsmith(dir, ["generate"]).status).toBe(1);
    fs.rmSync(join(dir, "recipes/jobs/other.yaml"));
    expect(rigsmith(dir, ["generate"]).status).toBe(1);
    expect(readTree(elsewhere)).toEqual({ "server.sh": "mine" });
  });

  test.each([
    [
      '{"format": 1, "files": ["jobs/../../recipes/jobs/job.yaml"]}',
      "cannot have written",
    ],
    ['{"format": 2, "files": []}', "upgrade rigsmith"],
    ["<<<<<<< HEAD", "merge conflict"],
  ])("distrusts the record %s", (record, words) => {
    const dir = tempProject({ ...FILES, "out/.rigsmith.json": record });
    const before = readTree(dir);
    expect(rigsmith(dir, ["generate"])).toMatchObject({
      status: 1,
      stderr: expect.stringContaining(words),
    });
    expect(readTree(dir)).toEqual(before);
  });

  test("leaves out/ as it was after a mistake in any recipe", () => {
    const { dir, out, before } = generated();
    writeFiles(dir, {
      "recipes/jobs/job.yaml": { ...SOLO, ports: { envoy: 8081 } },
      "recipes/jobs/other.yaml": { ...SOLO, cluster: "d" },
    });
    expect(rigsmith(dir, ["generate"])).toMatchObject({
      status: 1,
      stdout: "",
    });
    expect(readTree(out)).toEqual(before);
  });

  test("undoes its work when a write fails", () => {
    const { out, before } = generated();
    const files = new Map([
      ["jobs/job/server.sh", plainFile("changed")],
      ["jobs/new/file", plainFile("new")],
    ]);
    const impossible = {
      path: `jobs/new/${"x".repeat(300)}`,
      after: plainFile(""),
    };
    expect(() =>
      writeChanges(out, [...compareOut(out, files), impossible]),
    ).toThrow("cannot write");
    expect(readTree(out)).toEqual(before);
    expect(fs.statSync(join(out, "jobs/job/server.sh")).mode & 0o100).toBe(
      0o100,
    );
  });

  test("goes on after a run that was killed halfway", () => {
    const { dir, out, before } = generated();
    const files = new Map(
      ["a", "b"].map((name) => [`jobs/new/${name}`, plainFile(name)]),
    );
    writeChanges(out, compareOut(out, files).slice(0, -1));
    expect(rigsmith(dir, ["generate"]).status).toBe(0);
    expect(readTree(out)).toEqual(before);
  });

  test("names a file that was edited by hand, and none that only its recipe changes", () => {
    const { dir, out } = generated();
    fs.appendFileSync(join(out, "jobs/job/server.sh"), "# mine\n");
    fs.appendFileSync(join(out, "jobs/other/README.md"), "mine\n");
    fs.rmSync(join(dir, "recipes/jobs/other.yaml"));
    writeFiles(dir, {
      "recipes/jobs/job.yaml": { ...SOLO, ports: { envoy: 8081 } },
    });
    const { status, stderr } = rigsmith(dir, ["generate"]);
    expect([status, ...stderr.match(/out\/\S+ was edited.*/g)!]).toEqual([
      0,
      "out/jobs/other/README.md was edited by hand, and is now removed",
      "out/jobs/job/server.sh was edited by hand, and is now replaced",
    ]);
  });

  test("a run that is killed at any write leaves nothing that the next takes for an edit", () => {
    const { dir, out } = generated();
    writeFiles(dir, {
      "recipes/jobs/job.yaml": { ...SOLO, ports: { envoy: 8081 } },
      "recipes/jobs/third.yaml": SOLO,
    });
    const files = render(plan(load({ dir })));
    for (let changes; (changes = compareOut(out, files)).length > 0;) {
      expect(changes.filter(({ isEdited }) => isEdited)).toEqual([]);
      writeChanges(out, changes.slice(0, 1));
    }
    expect(Object.keys(readTree(out))).toHaveLength(files.size + 1);
  });

  test("with names, touches and checks only those", () => {
    const { dir, out, before } = generated();
    writeFiles(dir, {
      "recipes/jobs/other.yaml": "broken: [",
      "recipes/jobs/sweep.yaml": {
        ...SOLO,
        matrix: { axes: { "aggregated.tp": [1, 2] } },
      },
    });
    const ofOne = Object.keys(before).filter((path) =>
      path.startsWith("jobs/job/"),
    ).length;
    expect(rigsmith(dir, ["generate", "sweep-tp-2"]).stdout).toContain(
      `Wrote ${ofOne} files`,
    );
    expect(rigsmith(dir, ["generate", "sweep"]).stdout).toContain(
      `(${ofOne + 3} unchanged)`,
    );
    expect(readTree(out)).toMatchObject({
      ...before,
      ".rigsmith.json": expect.stringContaining("jobs/other/"),
    });
    expect(rigsmith(dir, ["generate", "sweeep"])).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("did you mean `sweep`?"),
    });
  });
});

test("--check names changed, missing, orphaned and mode-changed files, and writes nothing", () => {
  const { dir, out } = generated();
  expect(rigsmith(dir, ["generate", "--check"]).status).toBe(0);
  fs.appendFileSync(join(out, "jobs/job/envoy.yaml"), "edited: true\n");
  fs.rmSync(join(out, "jobs/job/plan.json"));
  fs.chmodSync(join(out, "jobs/job/submit.sh"), 0o644);
  fs.rmSync(join(dir, "recipes/jobs/other.yaml"));
  const before = readTree(out);

  const { status, stdout } = rigsmith(dir, ["generate", "--check"]);
  expect(status).toBe(1);
  for (const line of [
    "changed: out/jobs/job/envoy.yaml",
    "\n-edited: true",
    "missing: out/jobs/job/plan.json",
    "mode changed: out/jobs/job/submit.sh is 644, and should be 755",
    "orphaned: out/jobs/other/server.sh",
  ]) {
    expect(stdout).toContain(line);
  }
  expect(readTree(out)).toEqual(before);

  rigsmith(dir, ["generate"]);
  expect(rigsmith(dir, ["generate", "--check"]).status).toBe(0);
});

test("--watch follows a file outside recipes/, and outlives a mistake", async () => {
  const dir = tempProject({
    ...jobFiles({ extends: "../../bases/a.yaml" }),
    "bases/a.yaml": "aggregated: {}",
  });
  const child = spawn(process.execPath, [CLI, "generate", "--watch"], {
    cwd: dir,
  });
  onTestFinished(() => void child.kill());
  let output = "";
  for (const stream of [child.stdout, child.stderr])
    stream.on("data", (data) => (output += data));
  const expectToSee = (words: string) =>
    vi.waitFor(() => expect(output).toContain(words), 60_000);

  await expectToSee("files to out/ for 1 job");
  writeFiles(dir, { "bases/a.yaml": "aggregated: { tp: 0 }" });
  await expectToSee("error[bad-value]");
  writeFiles(dir, { "bases/a.yaml": "aggregated: { tp: 2 }" });
  await expectToSee("unchanged)");
  expect(readTree(dir)["out/jobs/job/server.sh"]).toContain(
    "--tensor-parallel-size 2",
  );
});
