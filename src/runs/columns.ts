// The columns that the tables of a report and of a comparison share.
import { distinct } from "../formats/stored/lists.js";
import { fieldsOf, textOf } from "../formats/stored/values.js";
import { shortNames } from "./planned.js";
import type { Point } from "./points.js";
import type { Curve } from "./report.js";
import { textColumn, type Column } from "./table.js";

export interface ColumnOf<Item> extends Column {
  readonly cellOf: (item: Item) => string;
  /** The number behind the cell, in its unit. */
  readonly numberOf?: (item: Item) => number | null | undefined;
}

export function numberColumn<Item>(
  column: Column,
  numberOf: (item: Item) => number | null,
  textOfNumber: (value: number | null) => string,
): ColumnOf<Item> {
  return {
    ...column,
    numberOf,
    cellOf: (item) => textOfNumber(numberOf(item)),
  };
}

const HEADINGS: Readonly<Record<string, readonly [string, string]>> = {
  tput_per_gpu: ["tok/s", "per GPU"],
  output_tput_per_gpu: ["output", "per GPU"],
  input_tput_per_gpu: ["input", "per GPU"],
  median_intvty: ["tok/s", "per user"],
  tokens_per_joule: ["tok", "per J"],
};

/** A figure's name in plain words, on two lines. */
export function headingOf(name: string, unit = ""): readonly [string, string] {
  const [, statistic, metric] =
    /^(\w[\d.a-z]*)_(ttft|tpot|itl|e2el)$/.exec(name) ?? [];
  if (!statistic || !metric) return HEADINGS[name] ?? [name, unit];
  return [
    metric.replace("e2el", "e2e").toUpperCase(),
    `${statistic.replace("median", "p50")} ${unit}`.trim(),
  ];
}

export const JOB: Column = { ...textColumn("job"), ifNarrow: ["above", 5] };

/** The jobs of a matrix as its name, and a column for each axis in which they differ. */
export function jobColumns(
  curves: readonly Curve[],
  labelOf: (curve: Curve) => string,
): ColumnOf<Curve>[] {
  const matrixOf = ({ run }: Curve): Record<string, unknown> =>
    fieldsOf(run.plan.matrix);
  const valueOf = (curve: Curve, axis: string): string | undefined =>
    textOf(fieldsOf(matrixOf(curve).axes)[axis]);
  const axes = distinct(
    curves.flatMap((curve) => Object.keys(fieldsOf(matrixOf(curve).axes))),
  );
  const nameOf = (curve: Curve): string => {
    const [label, name] = [labelOf(curve), textOf(matrixOf(curve).name)];
    return name && label.startsWith(curve.job)
      ? name + label.slice(curve.job.length)
      : label;
  };
  return [
    { ...JOB, cellOf: nameOf },
    ...axes.map((axis): ColumnOf<Curve> => {
      // A long name breaks at the hyphen nearest its middle.
      const hyphen =
        axis.length > 8 ? axis.indexOf("-", axis.length / 2 - 2) + 1 : 0;
      return {
        ...textColumn(axis),
        heading: hyphen
          ? [axis.slice(0, hyphen), axis.slice(hyphen)]
          : [axis, ""],
        ifNarrow: ["above", 6],
        cellOf: (curve) => valueOf(curve, axis) ?? "-",
      };
    }),
  ];
}

export function workloadColumn(points: readonly Point[]): ColumnOf<Point> {
  const nameOf = shortNames(points.map(({ workload }) => workload));
  return {
    ...textColumn("workload"),
    ifNarrow: ["above", 2],
    cellOf: ({ workload }) => nameOf(workload),
  };
}

export function loadColumns(points: readonly Point[]): ColumnOf<Point>[] {
  const rate: ColumnOf<Point> = {
    name: "rate",
    unit: "req/s",
    cellOf: (point) => String(point.rate ?? "-"),
    numberOf: (point) => point.rate,
  };
  return [
    {
      name: "conc",
      cellOf: (point) => String(point.concurrency ?? "-"),
      numberOf: (point) => point.concurrency,
    },
    ...(points.some((point) => point.rate) ? [rate] : []),
  ];
}
