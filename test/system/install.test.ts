import { execFileSync } from "node:child_process";
import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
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
  run(dir, "git", "add", "-A");
  run(
    dir,
    "git",
    "-c",
    "user.name=test",
    "-c",
    "user.email=test@example.net",
    "commit",
    "-qm",
    "Test",
  );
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
  (_, source) => {
    const dir = tempProject();
    run(dir, "npm", "install", "--prefix", ".", "--save-dev", source());
    run(dir, "npx", "--no", "rigsmith", "init");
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
  },
);
