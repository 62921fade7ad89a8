// A host's part of the summary: what changes, what restarts, and what each GPU has left.
import { byName } from "../formats/stored/lists.js";
import { numberOf } from "../formats/stored/values.js";
import { markdownCode, markdownTable } from "../formats/markdown.js";
import { listed } from "../formats/plain.js";
import { changeMarkdown } from "./change.js";
import { compareHost, membersOf, namesIn, restartsOf, runs } from "./host.js";
import { signed } from "./jobs-section.js";
import { bullets, orNoDetail, type Unit } from "./unit.js";
import type { Pair } from "./values.js";

const CAUSES = {
  new: " (new)",
  changed: "",
  stopped: " (stops)",
  observed: " (same plan, but the observed file differs from it)",
};

export function hostBlocks(host: Unit): string[] {
  const { name, state, before = {}, after = {} } = host;
  if (state === "same") return [];
  const plans: Pair = [before, after];
  const title = `### Host ${markdownCode(name)}`;
  if (state === "removed") return [`${title}: removed`, ...leftRunning(plans)];
  if (state === "added") {
    return [`${title}: added`, ...restarts(plans), ...freeMemory(plans)];
  }
  return [
    title,
    bullets(orNoDetail("host", compareHost(plans)).map(changeMarkdown)),
    ...restarts(plans),
    ...leftRunning(plans),
    ...freeMemory(plans),
  ];
}

function restarts(plans: Pair): string[] {
  const lines = restartsOf(plans).map(
    ({ seat, cause }, index) =>
      `${index + 1}. ${markdownCode(seat)}${CAUSES[cause]}`,
  );
  if (lines.length === 0) return ["No seat restarts."];
  return ["Seats restart in this order:", lines.join("\n")];
}

function leftRunning(plans: Pair): string[] {
  const [before, after] = membersOf(plans, "seats");
  const gone = [...before]
    .filter(([name, seat]) => runs(seat) && !after.has(name))
    .map(([name]) => name);
  if (gone.length === 0) return [];
  const names = listed(gone.map(markdownCode));
  return [
    `No rollout stops a removed seat. Stop ${names} by hand. Or keep such a seat for one rollout, with \`state: retired\`.`,
  ];
}

function freeMemory(plans: Pair): string[] {
  const gpus = membersOf(plans, "gpus", "index");
  const rows = namesIn(gpus)
    .sort(byName)
    .map((index) => {
      const [was, is] = gpus.map((side) => side.get(index));
      const [before, after] = [numberOf(was?.freeMiB), numberOf(is?.freeMiB)];
      const change = numberOf(Number(after) - Number(before));
      return [
        String(Number(index)),
        mib(before),
        mib(after),
        change === undefined ? "-" : `${signed(change)} MiB`,
        mib(numberOf(is?.keepFreeMiB)),
        mib(numberOf(is?.observedFreeMiB)),
      ];
    });
  const header = ["GPU", "Free before", "Free after", "Change", "Keep free"];
  if (rows.some((row) => row.at(-1) !== "-")) header.push("Free when observed");
  return rows.length > 0 ? [markdownTable(header, rows)] : [];
}

function mib(value: number | undefined): string {
  return value === undefined ? "-" : `${value} MiB`;
}
