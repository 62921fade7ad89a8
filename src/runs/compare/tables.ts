// A comparison as tables, and the sentence that sums it up.
import { clipped, differingParts } from "../../formats/contrast.js";
import { plural } from "../../formats/plain.js";
import { distinct, groupsOf } from "../../formats/stored/lists.js";
import {
  JOB,
  headingOf,
  jobColumns,
  loadColumns,
  workloadColumn,
  type ColumnOf,
} from "../columns.js";
import { basisNote, shownFigure } from "../measures.js";
import { loadText, type Point } from "../points.js";
import { typedPath } from "../state.js";
import {
  figureText,
  jobsText,
  longColumns,
  percentText,
  reasonColumn,
  textColumn,
  type Column,
  type Table,
} from "../table.js";
import { machinesOf } from "../versions.js";
import type { Comparison, Difference } from "./comparison.js";
import { gainOf, type ComparedPoint, type FigureChange } from "./judge.js";

const SIDE_NAMES = ["old", "new"];
/** Each with its turn to leave a terminal's table, unless it is judged. */
const SHOWN = new Map([
  ["tput_per_gpu", 9],
  ["median_intvty", 9],
  ["median_ttft", 9],
  ["p99_ttft", 3],
  ["p99_tpot", 8],
  ["tokens_per_joule", 1],
]);

/** `byAxes` tells the jobs of a matrix apart by a column for each axis. */
export function comparisonTables(
  comparison: Comparison,
  byAxes = false,
): Table[] {
  const { points, alone } = comparison;
  const all = [...points.flatMap(({ sides }) => sides), ...alone.flat()].map(
    ({ point }) => point,
  );
  const which = [workloadColumn(all), ...loadColumns(all)];
  return [
    changesTable(comparison, which, byAxes),
    aloneTable(comparison, which),
    scoresTable(comparison),
    differencesTable(comparison),
    runsTable(comparison),
  ].filter(({ rows }) => rows.length > 0);
}

export function comparisonSummary({
  points,
  scores,
  alone,
  gaps,
  rules,
}: Comparison): string {
  const counts = groupsOf(points, ({ verdict }) => verdict).map(
    (alike) => `${alike.length} ${verdictWord(alike[0].verdict)}`,
  );
  const are = (count: number): string =>
    count > 1 ? `${count} are` : count ? "1 is" : "None is";
  const unmatched = alone.flat().length;
  const past = points.filter(({ isPastLimit }) => isPastLimit).length;
  const unclear = points.filter((point) => point.unclear.length > 0).length;
  const lowScores = scores.filter(({ isPastLimit }) => isPastLimit).length;
  return [
    `Compared ${plural(points.length, "point")}${points.length > 0 ? ": " : ""}${counts.join(", ")}.`,
    unmatched > 0 &&
      `${plural(unmatched, "more is", "more are")} on one side only.`,
    rules.limit !== undefined &&
      `${are(past)} past the limit of ${rules.limit}%.`,
    unclear > 0 && `${are(unclear)} too short to tell.`,
    lowScores > 0 &&
      `${plural(lowScores, "score is", "scores are")} past the limit.`,
    ...gaps.map((gap) => `The gate fails: ${gap}`),
  ]
    .filter(Boolean)
    .join(" ");
}

/** Undefined where no judged figure lost anything that counts. */
export function greatestLoss({
  points,
  rules,
}: Comparison): string | undefined {
  const [worst] = points
    .flatMap(({ sides, figures }) =>
      rules.judged.map((name) => ({
        point: sides[1].point,
        name,
        loss: -gainOf(name, figures[name]),
      })),
    )
    .sort((a, b) => b.loss - a.loss);
  if (!worst || worst.loss <= 0) return undefined;
  const { job, workload } = worst.point;
  const place = [
    job,
    loadText(worst.point) && `at ${loadText(worst.point)}`,
    workload.name && `of ${workload.name}`,
  ];
  return `The greatest loss is ${percentText(worst.loss)} in ${worst.name}, for ${place.filter(Boolean).join(" ")}.`;
}

function detailsOf({ sides, figures, unclear }: ComparedPoint): string[] {
  const doubts = unclear.map((name) => {
    const change = figures[name];
    return `${name} ${changeText(change).replace("~", "")} ± ${percentText(change?.uncertainty ?? null)}`;
  });
  return [
    ...(doubts.length > 0 ? [`too short to tell: ${doubts.join(", ")}`] : []),
    ...sides.flatMap(({ point }, index) =>
      (point.flags ?? []).map(
        (flag) => `warning, ${SIDE_NAMES[index]}: ${flag}`,
      ),
    ),
  ];
}

function changesTable(
  { points, rules }: Comparison,
  which: readonly ColumnOf<Point>[],
  byAxes: boolean,
): Table {
  const names = distinct([...SHOWN.keys(), ...rules.judged]).filter((name) =>
    points.some(({ figures }) => figures[name]),
  );
  const isRenamed = points.some(
    ({ sides: [old, fresh] }) => old.curve.job !== fresh.curve.job,
  );
  const axes =
    byAxes && !isRenamed
      ? jobColumns(
          points.map(({ sides }) => sides[1].curve),
          ({ job }) => job,
        )
      : undefined;
  const lead: Column[] = [
    ...(axes ?? [JOB]),
    ...which,
    ...SIDE_NAMES.map((name): Column => ({
      name,
      unit: "tok/s/GPU",
      ifNarrow: ["away", name === "new" ? 0 : 4],
    })),
  ];
  const measured = points.filter(
    ({ figures }) => Object.keys(figures).length > 0,
  );
  return {
    title: "Old against new",
    columns: [
      ...lead,
      ...names.map((name): Column => ({
        name,
        unit: "change",
        heading: headingOf(name),
        ifNarrow: [
          rules.judged.includes(name) ? "below" : "away",
          rules.judged.includes(name) ? 10 : Number(SHOWN.get(name)),
        ],
      })),
      {
        name: "noise",
        unit: "of tput",
        heading: ["noise", "of tok/s"],
        ifNarrow: ["away", 4],
      },
      reasonColumn("verdict"),
    ],
    rows: points.map((compared) => {
      const { sides, figures, basis } = compared;
      const [, { point, curve }] = sides;
      const noise = figures.tput_per_gpu?.uncertainty;
      const throughputs = sides.map((side) =>
        shownFigure(side.point, "tput_per_gpu", basis),
      );
      return {
        curves: [curve, sides[0].curve],
        look: compared.verdict,
        details: detailsOf(compared),
        gains: [
          ...lead.map(() => undefined),
          ...names.map((name) => gainOf(name, figures[name])),
        ],
        values: [
          ...(axes ?? [JOB]).map(() => null),
          ...which.map(({ numberOf }) => numberOf?.(point)),
          ...throughputs,
          ...names.map((name) => figures[name]?.percent),
          noise,
        ],
        cells: [
          ...(axes?.map(({ cellOf }) => cellOf(curve)) ?? [
            distinct(sides.map((side) => side.curve.job)).join(" → "),
          ]),
          ...which.map(({ cellOf }) => cellOf(point)),
          ...throughputs.map(figureText),
          ...names.map((name) => changeText(figures[name])),
          percentText(noise ?? null),
          verdictText(compared),
        ],
      };
    }),
    note:
      measured.length > 0
        ? `A change marked ~ is noise, and does not count.\n${basesText(measured)}`
        : undefined,
  };
}

function basesText(points: readonly ComparedPoint[]): string {
  const bases = distinct(points.map(({ basis }) => basis));
  return bases.length > 1
    ? "Steady figures are compared where both sides have them."
    : basisNote(bases);
}

export function changeText(change: FigureChange | undefined): string {
  if (!change) return "-";
  const size = percentText(Math.abs(change.percent));
  const sign = size === "0.0%" ? "" : change.percent > 0 ? "+" : "-";
  return (change.verdict === "same" && sign ? "~" : "") + sign + size;
}

export function verdictWord(verdict: string): string {
  return verdict === "mended" ? "fixed" : verdict;
}

export function verdictText({
  verdict,
  isPastLimit,
  reason,
}: {
  verdict: string;
  isPastLimit: boolean;
  reason?: string;
}): string {
  return (
    verdictWord(verdict) +
    (isPastLimit ? ", past the limit" : "") +
    (reason ? `: ${reason}` : "")
  );
}

function aloneTable(
  { alone }: Comparison,
  which: readonly ColumnOf<Point>[],
): Table {
  return {
    title: "Points that one side lacks",
    columns: [JOB, ...which, textColumn("only in")],
    rows: alone.flatMap((side, index) =>
      side.map(({ curve, point }) => ({
        curves: [curve],
        cells: [
          curve.job,
          ...which.map(({ cellOf }) => cellOf(point)),
          String(SIDE_NAMES[index]),
        ],
      })),
    ),
  };
}

function scoresTable({ scores }: Comparison): Table {
  return {
    title: "Scores, old against new",
    columns: [
      JOB,
      { ...textColumn("task"), ifNarrow: ["above", 6] },
      textColumn("metric"),
      { name: "old" },
      { name: "new" },
      textColumn("verdict"),
    ],
    rows: scores.map((score) => ({
      curves: [score.curve],
      look: score.verdict,
      values: [null, null, null, score.old.score, score.fresh?.score],
      cells: [
        score.curve.job,
        score.old.task,
        score.old.metric,
        ...[score.old, score.fresh].map(
          (side) => side?.score.toFixed(4) ?? "-",
        ),
        verdictText(score),
      ],
    })),
  };
}

function differencesTable({ differences, points }: Comparison): Table {
  const { length: all } = distinct(
    points.map(({ sides }) => sides[1].curve.job),
  );
  return {
    title: "What differed",
    columns: [
      { ...JOB, ifNarrow: ["above", 0] },
      textColumn("setting"),
      ...longColumns("old", "new"),
    ],
    rows: differences.map(({ difference, curves }) => ({
      curves,
      cells: [
        jobsText(distinct(curves.map(({ job }) => job)), all),
        `${difference.scope}: ${difference.subject}`.trim(),
        ...valuesText(difference),
      ],
    })),
  };
}

function runsTable({ points, differences }: Comparison): Table {
  const lacksCpu = points.some(({ sides }) =>
    sides.some(({ curve }) => !machinesOf(curve.run).CPU),
  );
  const pairs = groupsOf(points, ({ sides }) =>
    sides.map(({ curve }) => curve.run.folder.path),
  );
  return {
    title: "Runs compared",
    note:
      differences.length === 0 && lacksCpu
        ? "Nothing that they recorded differs, but not all of them recorded their CPU."
        : undefined,
    columns: [JOB, ...longColumns("old", "new")],
    rows: pairs.map((alike) => {
      const [{ sides }] = alike;
      return {
        curves: distinct(alike.map((point) => point.sides[1].curve)),
        cells: [
          sides[1].curve.job,
          ...sides.map(({ curve }) => typedPath(curve.run.folder.path)),
        ],
      };
    }),
  };
}

function valuesText({ before, after }: Difference): string[] {
  const values =
    before && after ? differingParts(before, after) : [before, after];
  return values.map((value) =>
    value === undefined ? "(unset)" : clipped(value) || "(set)",
  );
}
