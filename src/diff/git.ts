// out/ as a git ref has it. Only plumbing that reads is used, so the work tree and the index stay as they are.
import { spawnSync } from "node:child_process";
import { refuse } from "../diagnostics/diagnostic.js";
import { diffCodes } from "./codes.js";
import type { Snapshot, StoredFile } from "./snapshot.js";

/** `dir` is the project, anywhere in its repository. Empty where the ref has no out/. */
export function gitSnapshot(dir: string, ref: string): Snapshot {
  const listing = git(dir, ["ls-tree", "-rz", treeOf(dir, ref), "--", "out/"]);
  const entries = [
    ...listing.toString().matchAll(/(\d+) blob (\w+)\tout\/([^\0]*)\0/g),
  ];
  const ids = entries.map(([, , id]) => `${id}\n`).join("");
  const batch = git(dir, ["cat-file", "--batch"], ids);

  const files = new Map<string, StoredFile>();
  let at = 0;
  for (const [, mode, , path = ""] of entries) {
    // Each object is `ID blob SIZE`, a line end, its bytes and a line end.
    const start = batch.indexOf("\n", at) + 1;
    const size = Number(batch.toString("latin1", at, start).split(" ")[2]);
    if (Number.isNaN(size)) cannotCompare(`git lacks out/${path} of ${ref}`);
    const bytes = batch.subarray(start, start + size);
    files.set(path, { bytes, isExecutable: mode === "100755" });
    at = start + size + 1;
  }
  return { origin: `${ref}:out`, files };
}

function treeOf(dir: string, ref: string): string {
  git(dir, ["rev-parse", "--git-dir"]);
  // No ref starts with a dash, and git would take one that does for an option.
  const id = ref.startsWith("-") ? undefined : resolved(dir, ref);
  const tree = id && resolved(dir, `${id}^{tree}`);
  if (tree) return tree;
  return cannotCompare(
    `unknown git ref \`${ref}\``,
    "name a branch, tag or commit of this clone; in CI, check out with `fetch-depth: 0` and write `origin/main`",
  );
}

function resolved(dir: string, name: string): string | undefined {
  const args = ["rev-parse", "--verify", "--quiet", name];
  const { stdout } = spawnSync("git", args, { cwd: dir, encoding: "utf8" });
  return /^\w+$/.exec(stdout.trim())?.[0];
}

function git(dir: string, args: string[], input = ""): Buffer {
  const { error, status, stdout, stderr } = spawnSync(
    "git",
    ["-C", dir, ...args],
    { input, maxBuffer: Infinity },
  );
  if (status === 0) return stdout;
  const reason = error?.message ?? stderr.toString().trim().split("\n")[0];
  return cannotCompare(
    `\`--base\` needs git and a repository: ${reason}`,
    "or compare two folders: rigsmith diff OLD_OUT NEW_OUT",
  );
}

function cannotCompare(message: string, hint?: string): never {
  return refuse(diffCodes["cannot-compare"], "out", message, hint);
}
