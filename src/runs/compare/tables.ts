// A comparison as tables, and the sentence that sums it up.
import { clipped, differingParts } from "../../formats/contrast.js";
import { plural } from "../../formats/plain.js";
import { distinct, groupsOf } from "../../formats/stored/lists.js";
import { basisOf, shownFigure } from "../measures.js";
import { loadText } from "../points.js";
import { shortNames, type Workload } from "../planned.js";
import { typedPath } from "../state.js";
import {
  figureText,
  jobsText,
  percentText,
  textColumn,
  type Table,
} from "../table.js";
import {
  COMPARED,
  LEAST_CHANGE,
  gainOf,
  type ComparedPoint,
  type Comparison,
  type Difference,
  type FigureChange,
} from "./comparison.js";

type Namer = (workload: Workload) => string;

const SIDE_NAMES = ["old", "new"];
const SHOWN = [
  "tput_per_gpu",
  "median_intvty",
  "median_ttft",
  "p99_ttft",
  "tokens_per_joule",
];

export function comparisonTables(comparison: Comparison): Table[] {
  const { points, alone } = comparison;
  const all = [...points.flatMap(({ sides }) => sides), ...alone.flat()];
  const nameOf = shortNames(all.map(({ point }) => point.workload));
  return [
    changesTable(comparison, nameOf),
    aloneTable(comparison, nameOf),
    scoresTable(comparison),
    differencesTable(comparison),
    runsTable(comparison),
  ].filter(({ rows }) => rows.length > 0);
}

export function comparisonSummary({
  points,
  alone,
  rules,
}: Comparison): string {
  const counts = groupsOf(points, ({ verdict }) => verdict).map(
    (alike) => `${alike.length} ${alike[0].verdict}`,
  );
  const unmatched = alone.flat().length;
  const past = points.filter(({ isPastLimit }) => isPastLimit).length;
  return [
    `Compared ${plural(points.length, "point")}${points.length > 0 ? ": " : ""}${counts.join(", ")}.`,
    unmatched > 0 &&
      `${plural(unmatched, "more is", "more are")} on one side only.`,
    rules.limit !== undefined &&
      `${past > 1 ? `${past} are` : past ? "1 is" : "None is"} past the limit of ${rules.limit}%.`,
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
  if (!worst || worst.loss < LEAST_CHANGE) return undefined;
  const { job, workload } = worst.point;
  const place = [
    job,
    loadText(worst.point) && `at ${loadText(worst.point)}`,
    workload.name && `of ${workload.name}`,
  ];
  return `The greatest loss is ${percentText(worst.loss)} in ${worst.name}, for ${place.filter(Boolean).join(" ")}.`;
}

/** What the jobs saw that distorts a point's figures, on either side. */
function warningsOf({ sides }: ComparedPoint): string[] {
  return sides.flatMap(({ point }, index) =>
    (point.flags ?? []).map((flag) => `warning, ${SIDE_NAMES[index]}: ${flag}`),
  );
}

function changesTable({ points, rules }: Comparison, nameOf: Namer): Table {
  const names = Object.keys(COMPARED).filter(
    (name) =>
      [...SHOWN, ...rules.judged].includes(name) &&
      points.some(({ figures }) => figures[name]),
  );
  const lead = [
    textColumn("job"),
    textColumn("workload"),
    { name: "conc" },
    { name: "old", unit: "tok/s/GPU" },
    { name: "new", unit: "tok/s/GPU" },
  ];
  const hasRepeats = points.some(({ sides }) =>
    sides.some(({ point }) => point.samples),
  );
  return {
    title: "Old against new",
    columns: [
      ...lead,
      ...names.map((name) => ({ name, unit: "change" })),
      ...(hasRepeats ? [{ name: "spread", unit: "of tput" }] : []),
      textColumn("verdict"),
    ],
    rows: points.map((compared) => {
      const { sides, figures } = compared;
      const { point } = sides[1];
      return {
        curves: [sides[1].curve, sides[0].curve],
        look: compared.verdict,
        details: warningsOf(compared),
        gains: [
          ...lead.map(() => undefined),
          ...names.map((name) => gainOf(name, figures[name])),
        ],
        cells: [
          distinct(sides.map(({ curve }) => curve.job)).join(" → "),
          nameOf(point.workload),
          String(point.concurrency ?? "-"),
          ...sides.map((side) =>
            figureText(
              shownFigure(
                side.point,
                "tput_per_gpu",
                basisOf(sides[0].point, point),
              ),
            ),
          ),
          ...names.map((name) => changeText(figures[name])),
          ...(hasRepeats
            ? [percentText(figures.tput_per_gpu?.spread ?? null)]
            : []),
          verdictText(compared),
        ],
      };
    }),
    note: [
      hasRepeats &&
        "A change marked ~ is within the spread of the repeats, and does not count.",
      points.some(({ figures }) => figures.tput_per_gpu?.spread === null) &&
        "Where a point has no repeats, a small change may be chance.",
    ]
      .filter(Boolean)
      .join(" "),
  };
}

function changeText(change: FigureChange | undefined): string {
  if (!change) return "-";
  const size = percentText(Math.abs(change.percent));
  const sign = size === "0.0%" ? "" : change.percent > 0 ? "+" : "-";
  return (change.withinSpread && sign ? "~" : "") + sign + size;
}

function verdictText({ verdict, isPastLimit, sides }: ComparedPoint): string {
  const { reason } = sides[1].point;
  return (
    verdict +
    (isPastLimit ? ", past the limit" : "") +
    (reason ? `: ${reason}` : "")
  );
}

function aloneTable({ alone }: Comparison, nameOf: Namer): Table {
  return {
    title: "Points that one side lacks",
    columns: [
      textColumn("job"),
      textColumn("workload"),
      { name: "conc" },
      textColumn("only in"),
    ],
    rows: alone.flatMap((side, index) =>
      side.map(({ curve, point }) => ({
        curves: [curve],
        cells: [
          curve.job,
          nameOf(point.workload),
          String(point.concurrency ?? "-"),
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
      ...["job", "task", "metric"].map(textColumn),
      { name: "old" },
      { name: "new" },
    ],
    rows: scores.map(({ curve, sides }) => ({
      curves: [curve],
      cells: [
        curve.job,
        sides[1].task,
        sides[1].metric,
        ...sides.map(({ score }) => score.toFixed(4)),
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
    columns: ["job", "setting", "old", "new"].map(textColumn),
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

function runsTable({ points }: Comparison): Table {
  const pairs = groupsOf(points, ({ sides }) =>
    sides.map(({ curve }) => curve.run.folder.path),
  );
  return {
    title: "Runs compared",
    columns: ["job", "old", "new"].map(textColumn),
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
