// Rankings as tables, for the terminal and the page, and as JSON.
import { jsonText } from "../../formats/json.js";
import { grouped, plural } from "../../formats/plain.js";
import { distinct } from "../../formats/stored/lists.js";
import { recordsOf, textOf } from "../../formats/stored/values.js";
import { targetText, type Slo } from "../../workloads/load-schema.js";
import { benchmarksOf, workloadText } from "../planned.js";
import type { Point } from "../points.js";
import { isActive, typedPath } from "../state.js";
import { textColumn, type Row, type Table } from "../table.js";
import {
  cheapestFirst,
  type Choice,
  type Demand,
  type Measured,
  type Ranking,
} from "./choices.js";

export function amountText(of: Demand["of"], amount: number): string {
  return of === "rate"
    ? plural(amount, "request/s", "requests/s")
    : plural(amount, "user");
}

export function questionText({ workload, slo }: Ranking): string {
  return `${workloadText(workload)}, ${targetText(slo as Slo)}`;
}

const percent = (share: number): string => `${Math.round(100 * share)}%`;

function money(cost: number | undefined): string {
  if (cost === undefined) return "-";
  return cost >= 0.1
    ? grouped(Math.trunc(Number(cost.toFixed(2)))) + cost.toFixed(2).slice(-3)
    : cost.toPrecision(2);
}

export function rankingTable(ranking: Ranking, { of, amount }: Demand): Table {
  const { choices, unmet } = ranking;
  const isPriced = choices.every(
    ({ costPerHour }) => costPerHour !== undefined,
  );
  const clusters = distinct(choices.map(({ point }) => point.run.plan.cluster));
  const notes = [
    `For ${questionText(ranking)}.`,
    choices.some(({ replicas }) => replicas > 1) &&
      "The copies were not measured together: each is taken to serve what one did alone, under an even share of the load.",
    !isPriced &&
      `Ranked by GPUs${clusters.length > 1 ? ", though they are of different clusters" : ""}. For costs, add \`--gpu-hour-price\`, or give the cluster a \`gpu-hour-price\`.`,
  ];
  return {
    title: `The cheapest way to serve ${amountText(of, amount)}`,
    columns: [
      textColumn("job"),
      { name: "each copy", unit: of === "rate" ? "requests/s" : "users" },
      { name: "copies" },
      { name: "GPUs" },
      { name: "cost", unit: "an hour" },
      { name: "cost", unit: "1M tokens" },
      { name: "headroom", ifNarrow: ["below", 2] },
      { name: "binds", isText: true, ifNarrow: ["below", 1] },
    ],
    rows: [
      ...choices.map((choice) => choiceRow(choice, choices[0] ?? choice, of)),
      ...unmet.map((own) => unmetRow(own, of)),
    ],
    note: notes.filter(Boolean).join("\n"),
  };
}

function choiceRow(choice: Choice, cheapest: Choice, of: Demand["of"]): Row {
  const { curve, point, load, binding, missedAbove, missedBelow, unsureAbove } =
    choice;
  const at = (amount: number): string => amountText(of, amount);
  const details = [
    !choice.isSure &&
      "Not sure: it met the target here, but too briefly or too narrowly to prove it. Run this load for longer.",
    unsureAbove &&
      `It also met the target at ${at(unsureAbove)}, but not surely.`,
    point.status === "partial" &&
      `Some requests failed, and count as misses: ${point.reason}.`,
    missedBelow &&
      `It missed the target at the lighter load of ${at(missedBelow)}.`,
    !missedAbove &&
      "No higher load missed the target, so a copy may serve more.",
    choice.isClose &&
      `Too close to tell from ${cheapest.curve.runLabel}${missedAbove ? `: a copy's limit lies between ${load} and ${at(missedAbove)}` : ""}.`,
    unfinishedText(point),
    ...(point.flags ?? []),
  ];
  return {
    cells: [
      curve.runLabel,
      grouped(load),
      grouped(choice.replicas),
      grouped(choice.gpus),
      money(choice.costPerHour),
      money(choice.costPerMillionTokens),
      percent(choice.headroom),
      binding
        ? binding.limit +
          (binding.used === undefined ? "" : `, ${percent(binding.used)} used`)
        : "-",
    ],
    values: [
      null,
      load,
      choice.replicas,
      choice.gpus,
      choice.costPerHour,
      choice.costPerMillionTokens,
      100 * choice.headroom,
    ],
    look: choice === cheapest ? "winner" : undefined,
    details: details.filter((line) => typeof line === "string"),
    curves: [curve],
  };
}

/** A search that was cut short has shown less than its layout can do. */
function unfinishedText({ run, workload }: Point): string | undefined {
  const isOwn = (name: unknown): boolean => textOf(name) === workload.name;
  const isSearch = benchmarksOf(run).some(
    ({ name, search }) => isOwn(name) && search,
  );
  const ended = recordsOf(run.status.searches).find((own) =>
    isOwn(own.workload),
  );
  if (!isSearch || ended?.state === "finished") return undefined;
  return `Its search ${isActive(run) ? "is still running" : "did not finish, and can be resumed"}, so it may rank higher.`;
}

function unmetRow(own: Measured, of: Demand["of"]): Row {
  const { curve, point, load } = own;
  const outcome = !point.isValid
    ? `is ${point.status}${point.reason ? `: ${point.reason}` : ""}`
    : point.slo?.met === false
      ? "missed it"
      : "could not be judged";
  return {
    cells: [curve.runLabel, ...Array.from({ length: 7 }, () => "-")],
    details: [
      `No load met the target. The lightest, ${amountText(of, load)}, ${outcome}.`,
      ...[unfinishedText(point) ?? []].flat(),
    ],
    curves: [curve],
  };
}

export function rankingsJson(all: readonly Ranking[]): string {
  const rows = cheapestFirst(all.flatMap(({ choices }) => choices)).map(
    ({ point, ...choice }) => ({
      job: point.job,
      workload: point.workload.name ?? null,
      model: point.workload.model ?? null,
      isl: point.workload.isl ?? null,
      osl: point.workload.osl ?? null,
      run: typedPath(point.run.folder.path),
      concurrency: point.concurrency ?? null,
      requestRate: point.rate ?? null,
      attainment: point.figures.attainment ?? null,
      sure: choice.isSure,
      replicas: choice.replicas,
      gpus: choice.gpus,
      costPerHour: choice.costPerHour ?? null,
      costPerMillionTokens: choice.costPerMillionTokens ?? null,
      costPerMillionOutputTokens: choice.costPerMillionOutputTokens ?? null,
      headroom: choice.headroom,
      bindingLimit: choice.binding?.limit ?? null,
      bindingLimitUsed: choice.binding?.used ?? null,
      missedAt: choice.missedAbove ?? null,
      tooClose: choice.isClose,
    }),
  );
  return jsonText(rows);
}
