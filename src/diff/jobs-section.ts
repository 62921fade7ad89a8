// The jobs' part of the summary: each change once, under the jobs that share it.
import { distinct, groupsOf } from "../formats/stored/lists.js";
import { textOf } from "../formats/stored/values.js";
import { markdownCode, markdownTable } from "../formats/markdown.js";
import { grouped, plural } from "../formats/plain.js";
import { addedBlocks } from "./added.js";
import { changeMarkdown, condense, firstFew } from "./change.js";
import { SIZE, compareJob } from "./job.js";
import { kubernetesBlocks } from "./kubernetes.js";
import { GPU_HOURS, MEASURES, sizeOf, totalOf, type Size } from "./size.js";
import { bullets, orNoDetail, type Unit } from "./unit.js";

export function jobBlocks(jobs: readonly Unit[]): string[] {
  if (jobs.every(({ state }) => state === "same")) return [];
  return [
    ...totals(jobs),
    ...cameOrWent("Added", jobs),
    ...addedBlocks(jobs),
    ...cameOrWent("Removed", jobs),
    ...changed(jobs),
    ...kubernetesBlocks(jobs),
  ];
}

function totals(jobs: readonly Unit[]): string[] {
  const side = (key: "before" | "after"): Size[] =>
    jobs.flatMap((job) => (job[key] ? [sizeOf(job[key])] : []));
  const [before, after] = [side("before"), side("after")];
  const rows = MEASURES.map((measure) => ({
    measure,
    was: totalOf(before, measure),
    is: totalOf(after, measure),
  }));
  if (rows.every(({ was, is }) => was === is)) {
    return ["In total, nodes, GPUs and GPU-hours stay the same."];
  }
  const table = markdownTable(
    ["All jobs", "Before", "After", "Change"],
    rows
      .filter(({ measure, was, is }) => measure !== "idle GPUs" || was !== is)
      .map(({ measure, was, is }) => [
        measure,
        grouped(was),
        grouped(is),
        signed(is - was),
      ]),
  );
  const isOpenEnded = [...before, ...after].some((size) => !size[GPU_HOURS]);
  const note = "Jobs with no time limit count for no GPU-hours.";
  return isOpenEnded ? [table, note] : [table];
}

export function signed(difference: number): string {
  return (difference > 0 ? "+" : "") + String(Number(difference.toFixed(2)));
}

function cameOrWent(
  title: "Added" | "Removed",
  jobs: readonly Unit[],
): string[] {
  const own = jobs.filter(({ state }) => state === title.toLowerCase());
  if (own.length === 0) return [];
  const size = (job: Unit): Size => sizeOf(job.after ?? job.before ?? {});
  const lines = groupsOf(own, size).map((alike) => {
    const names = firstFew(
      alike.map(({ name }) => markdownCode(name)),
      20,
    );
    const each = alike.length > 1 ? "each " : "";
    return `${names}: ${each}${sizeText(size(alike[0]))}`;
  });
  return [`### ${title}: ${plural(own.length, "job")}`, bullets(lines)];
}

function sizeText(size: Size): string {
  const hours = size[GPU_HOURS];
  const idle = size["idle GPUs"] ? ` (and ${size["idle GPUs"]} idle)` : "";
  return [
    plural(size.nodes ?? 0, "node"),
    plural(size.GPUs ?? 0, "GPU") + idle,
    hours ? `${grouped(hours)} ${GPU_HOURS}` : "no time limit",
  ].join(", ");
}

function changed(jobs: readonly Unit[]): string[] {
  const kept = jobs.filter(({ before, after }) => before && after);
  const entries = kept
    .filter(({ state }) => state === "changed")
    .flatMap(({ name, before = {}, after = {} }) =>
      orNoDetail("job", compareJob(name, [before, after])).map((change) => ({
        change,
        owners: [name],
      })),
    );
  // Sizes differ from job to job even under one change, and the totals have their sum.
  const shared = condense(entries, ({ scope }) => (scope === SIZE ? 3 : 12));
  return groupsOf(shared, ({ owners }) => owners.toSorted())
    .sort((a, b) => b[0].owners.length - a[0].owners.length)
    .flatMap((group) => [
      `### ${whichJobs(new Set(group[0].owners), kept)}`,
      bullets(group.map(({ change }) => changeMarkdown(change))),
    ]);
}

/** The shortest true name for some of the jobs that both states have. */
function whichJobs(names: ReadonlySet<string>, all: readonly Unit[]): string {
  const own = all.filter(({ name }) => names.has(name));
  const others = all.filter(({ name }) => !names.has(name));
  const listOf = (jobs: Unit[]): string =>
    firstFew(
      jobs.map(({ name }) => markdownCode(name)),
      5,
    );
  if (own.length <= 4) return listOf(own);
  const count = plural(own.length, "job");
  if (others.length === 0) return `All ${count}`;

  const sourceOf = ({ after }: Unit): string => textOf(after?.source) ?? "";
  const sources = distinct(own.map(sourceOf));
  const isWhole = !others.some((job) => sources.includes(sourceOf(job)));
  if (isWhole && sources.length <= 3 && !sources.includes("")) {
    return `All ${count} of ${sources.map(markdownCode).join(", ")}`;
  }
  return own.length > 6 && others.length <= 4
    ? `${count}: all but ${listOf(others)}`
    : `${count}: ${listOf(own)}`;
}
