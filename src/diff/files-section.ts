// The files' part of the summary. It names files and never quotes them, so it shows no more than the plans do.
import { posix } from "node:path";
import { folderOf } from "../output/files.js";
import { MANIFEST } from "../output/manifest.js";
import { byName, distinct, groupsOf } from "../formats/stored/lists.js";
import { markdownCode } from "../formats/markdown.js";
import { plural } from "../formats/plain.js";
import type { Snapshot, StoredFile } from "./snapshot.js";
import { bullets, type Unit } from "./unit.js";
import { both, type Pair } from "./values.js";

const LIBRARY = /^(?:jobs|hosts)\/[^/]+\/(?:lib\/|supervisor\.sh$)/;

export interface FileChange {
  readonly path: string;
  readonly how: string;
}

export function changedFiles(snapshots: Pair<Snapshot>): FileChange[] {
  const paths = distinct(snapshots.flatMap(({ files }) => [...files.keys()]));
  const changes = paths.flatMap((path) => {
    const how = howChanged(both(snapshots, ({ files }) => files.get(path)));
    return how ? [{ path, how }] : [];
  });
  // The record of generated files follows the others.
  return changes
    .filter(({ path }) => path !== MANIFEST || changes.length === 1)
    .sort((a, b) => byName(a.path, b.path));
}

function howChanged([before, after]: Pair<StoredFile | undefined>):
  string | undefined {
  if (!before) return "added";
  if (!after) return "removed";
  if (!before.bytes.equals(after.bytes)) return "changed";
  if (before.isExecutable === after.isExecutable) return undefined;
  return after.isExecutable ? "made executable" : "no longer executable";
}

export function fileBlocks(
  files: readonly FileChange[],
  units: readonly Unit[],
): string[] {
  const states = new Map(units.map(({ folder, state }) => [folder, state]));
  const under = (state: Unit["state"], isLibrary: boolean): FileChange[] =>
    files.filter(
      ({ path }) =>
        (states.get(folderOf(path)) ?? "same") === state &&
        LIBRARY.test(path) === isLibrary,
    );
  const sameJobs = units.filter((u) => u.kind === "job" && u.state === "same");
  return [
    ...inOneLine(
      "Files that changed with their plans",
      under("changed", false),
    ),
    ...inOneLine("Library files, which reviews fold", [
      ...under("changed", true),
      ...under("same", true),
    ]),
    ...withoutPlans(under("same", false), sameJobs.length),
  ];
}

function nameInFolder({ path }: FileChange): string {
  return posix.relative(folderOf(path), path) || path;
}

/** An edit by hand can ride along with a change of plan, and then its name or its count stands out. */
function inOneLine(title: string, files: readonly FileChange[]): string[] {
  if (files.length === 0) return [];
  const names = groupsOf(files, (f) => [nameInFolder(f), f.how]).map((same) => {
    const { length, 0: first } = same;
    const notes = [length > 1 && length, first.how !== "changed" && first.how];
    const note = notes.filter(Boolean).join(" ");
    // Reviews fold it, so a lone copy is named in full.
    const isLone = length === 1 && LIBRARY.test(first.path);
    return (
      markdownCode(isLone ? first.path : nameInFolder(first)) +
      (note && ` (${note})`)
    );
  });
  return [`${title}: ${names.join(", ")}.`];
}

function withoutPlans(files: readonly FileChange[], jobs: number): string[] {
  if (files.length === 0) return [];
  const groups = groupsOf(files, (f) => [
    f.path.split("/")[0],
    nameInFolder(f),
    f.how,
  ]);
  const lines = groups.map((same) => {
    const { length, 0: first } = same;
    const isEveryJob =
      length > 3 && length === jobs && first.path.startsWith("jobs/");
    const paths = isEveryJob
      ? [`jobs/*/${nameInFolder(first)}`]
      : same.map(({ path }) => path);
    const count = length > 1 ? `${plural(length, "file")} ` : "";
    return `${paths.map(markdownCode).join(", ")}: ${count}${first.how}`;
  });
  return ["### Files that changed while their plan did not", bullets(lines)];
}
