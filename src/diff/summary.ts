// The Markdown that says what a change to out/ means.
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import { markdownCode } from "../formats/markdown.js";
import { listed, plural } from "../formats/plain.js";
import { isUsersOwn } from "../output/files.js";
import { firstFew } from "./change.js";
import { changedFiles, fileBlocks } from "./files-section.js";
import { hostBlocks } from "./hosts-section.js";
import { jobBlocks } from "./jobs-section.js";
import type { Snapshot } from "./snapshot.js";
import { bullets, unitsOf, type Unit } from "./unit.js";
import type { Pair } from "./values.js";

export interface Summary {
  readonly markdown: string;
  /** Of plans that cannot be read. The summary names them too. */
  readonly faults: readonly Diagnostic[];
}

export function summarize(snapshots: Pair<Snapshot>): Summary {
  const { units, faults } = unitsOf(snapshots);
  const files = changedFiles(snapshots);
  const unreadable = faults.map(
    ({ file, message }) => `${markdownCode(file)}: ${message}`,
  );
  const isQuiet = files.length + faults.length === 0;
  const markdown = document(
    "## Changes to what runs",
    isQuiet ? "No changes." : headline(units),
    ...(faults.length > 0 ? [bullets(unreadable)] : []),
    ...planBlocks(units),
    ...fileBlocks(files, units),
  );
  return { markdown, faults };
}

/** What `generate` would still change, given out/ and the files that the recipes make now. Empty if nothing. */
export function staleSummary(snapshots: Pair<Snapshot>): string {
  const { units } = unitsOf(snapshots);
  const blocks = planBlocks(units);
  const stale = changedFiles(snapshots)
    .filter(({ how }) => how !== "removed")
    .filter(({ path }) => {
      const present = snapshots[0].files.get(path);
      return !present || !isUsersOwn(path, present.bytes.toString());
    })
    .map(({ path }) => markdownCode(path));
  if (stale.length + blocks.length === 0) return "";
  return document(
    "\n## Not generated yet",
    "`out/` is not what the recipes make. Run `rigsmith generate`.",
    blocks.length > 0 ? headline(units) : `It writes ${firstFew(stale, 5)}.`,
    ...blocks,
  );
}

function document(...blocks: string[]): string {
  return `${blocks.join("\n\n")}\n`;
}

function planBlocks(units: readonly Unit[]): string[] {
  return [
    ...jobBlocks(units.filter(({ kind }) => kind === "job")),
    ...units.filter(({ kind }) => kind === "host").flatMap(hostBlocks),
  ];
}

function headline(units: readonly Unit[]): string {
  const counts = ["job", "host"].flatMap((kind) =>
    ["added", "removed", "changed"].flatMap((state) => {
      const own = units.filter((u) => u.kind === kind && u.state === state);
      return own.length > 0 ? [`${plural(own.length, kind)} ${state}`] : [];
    }),
  );
  return counts.length > 0
    ? `${listed(counts)}.`
    : "The plans that were compared are the same.";
}
