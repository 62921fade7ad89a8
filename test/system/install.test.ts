import { execFileSync } from "node:child_process";
import {
  cpSync,
  existsSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { ROOT, tempProject } from "../support/project.js";

function run(cwd: string, program: string, ...args: string[]) {
  // Else the inner npm would take the outer one's project for its own.
  const env = Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^npm_(?!config_(registry|cafile|cache))/.test(name),
    ),
  );
  return execFileSync(program, args, {
    cwd,
    env,
    encoding: "utf8",
    stdio: "pipe",
  });
}

function commit(dir: string) {
  run(dir, "git", "config", "user.name", "test");
  run(dir, "git", "config", "user.email", "test@example.net");
  run(dir, "git", "add", "-A");
  run(dir, "git", "commit", "-qm", "Test");
}

/** Runs the steps of init's workflow on a pull request, checked out as GitHub does it. */
function workflowSummary(dir: string) {
  const edit = (path: string, from: string, to: string) => {
    writeFileSync(
      join(dir, path),
      readFileSync(join(dir, path), "utf8").replace(from, to),
    );
    run(dir, "npm", "run", "generate");
    commit(dir);
  };
  run(dir, "git", "init", "-qb", "main");
  commit(dir);
  run(dir, "git", "switch", "-qc", "change");
  edit("recipes/jobs/example.yaml", "osl: 1024", "osl: 512");
  run(dir, "git", "switch", "-q", "main");
  edit("recipes/hosts/example.yaml", "port: 8001", "port: 8002");
  run(dir, "git", "merge", "-qm", "Merge", "change");

  const clone = tempProject();
  const { steps } = parse(
    readFileSync(join(dir, ".github/workflows/rigsmith.yaml"), "utf8"),
  ).jobs.review;
  run(
    clone,
    "git",
    "clone",
    `--depth=${steps[0].with["fetch-depth"]}`,
    `file://${dir}`,
    ".",
  );
  for (const step of steps.filter((step: any) => step.run))
    run(
      clone,
      "env",
      "GITHUB_STEP_SUMMARY=summary.md",
      "bash",
      "-ec",
      step.run,
    );
  const summary = readFileSync(join(clone, "summary.md"), "utf8");
  expect(summary).not.toContain("8002");
  return summary;
}

/** A repository of the working tree as it is, without anything built. */
function repository() {
  const dir = tempProject();
  const files = run(
    ROOT,
    "git",
    "-c",
    "safe.directory=*",
    "ls-files",
    "-coz",
    "--exclude-standard",
  );
  for (const file of files.split("\0")) {
    if (file && existsSync(join(ROOT, file)))
      cpSync(join(ROOT, file), join(dir, file));
  }
  run(dir, "git", "init", "-q");
  commit(dir);
  return dir;
}

function tarball() {
  const dir = repository();
  run(dir, "npm", "ci", "--ignore-scripts");
  return join(
    dir,
    run(dir, "npm", "pack", "--silent").trim().split("\n").at(-1)!,
  );
}

test.each([
  ["npm pack", tarball],
  ["a git URL", () => `git+file://${repository()}`],
])(
  "installed from %s into an empty folder, it starts a project that generates",
  (name, source) => {
    const [dir, spec] = [tempProject(), source()];
    run(dir, "npm", "install", "--prefix", ".", "--save-dev", spec);
    run(dir, "npx", "--no", "rigsmith", "init", "slurm", "host");
    expect(run(dir, "npm", "run", "generate")).toContain(
      "for 1 job and 1 host.",
    );
    expect(
      run(dir, "npx", "--no", "rigsmith", "generate", "--check"),
    ).toContain("up to date");
    expect(
      existsSync(join(dir, "node_modules/rigsmith/docs/schemas/job.json")),
    ).toBe(true);

    const program =
      'import { load, plan } from "rigsmith"; console.log(plan(load({ dir: "." })).jobs[0].nodes)';
    expect(
      run(dir, process.execPath, "--input-type=module", "-e", program).trim(),
    ).toContain("2");

    const notices = join(
      dir,
      "node_modules/rigsmith/dist/THIRD-PARTY-NOTICES.txt",
    );
    for (const name of ["commander", "eta", "yaml", "zod"])
      expect(readFileSync(notices, "utf8")).toMatch(
        new RegExp(`^${name} \\d.*\\n\\n\\s*\\S`, "m"),
      );
    const results = join(ROOT, "test/fixtures/results");
    run(
      dir,
      "npx",
      "--no",
      "rigsmith",
      "report",
      results,
      "--html",
      "page.html",
    );
    expect(readFileSync(join(dir, "page.html"), "utf8")).toContain("Chart.js");

    if (name !== "npm pack") return;
    rmSync(spec);
    expect(workflowSummary(dir)).toMatch(/1 job changed[^]*osl.*1024.*512/);
  },
);
