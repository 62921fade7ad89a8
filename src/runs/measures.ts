// A point has up to three sets of figures. This reads them, and picks the one to show.
import { fieldsOf, numberOf, type Fields } from "../formats/stored/values.js";
import {
  energyOf,
  figuresOf,
  recordedFigures,
  totalThroughput,
  type Figures,
} from "./figures.js";
import type { Gpus } from "./gpus.js";
import { wattsBetween } from "./power.js";
import type { Result } from "./runs.js";

export interface Measures {
  /** The client's summary, as InferenceX defines it, with the figures that have one definition only. */
  readonly figures: Figures;
  /** The record's, over the whole load. A request's wait in the client counts. */
  readonly whole?: Figures;
  /** The same without the ramps. */
  readonly steady?: Figures;
  /** Half of each steady figure's 95% interval, in per cent of it. */
  readonly uncertainty?: Figures;
}

export type Basis = "steady" | "whole" | "summary";

/** `writtenAt` is when the client wrote its result, which stands for the load's end where no record has that. */
export function measuresOf(
  { result, record = {}, power }: Result,
  gpus: Gpus | undefined,
  writtenAt: number | undefined,
): Measures {
  const [whole, steady] = [fieldsOf(record.figures), fieldsOf(record.steady)];
  const [wholeFigures, steadyFigures] = [whole, fieldsOf(steady.figures)].map(
    (own) =>
      own.output_throughput === undefined
        ? undefined
        : recordedFigures(own, gpus),
  );
  // A client may write its result in a form that only the job reads.
  const hasSummary = totalThroughput(result) !== undefined || !wholeFigures;
  const end = numberOf(record.endedAt) ?? writtenAt;
  const start =
    numberOf(record.startedAt) ?? Number(end) - Number(result.duration);
  const watts =
    gpus && end && start < end
      ? wattsBetween(power, gpus.all, start, end)
      : undefined;
  const meanOf = (tokens: unknown): number | null =>
    numberOf(Number(tokens) / Number(result.completed)) || null;
  return {
    figures: {
      ...(hasSummary ? figuresOf(result, gpus) : wholeFigures),
      ...(gpus && watts
        ? energyOf(hasSummary ? result : whole, gpus, watts)
        : {}),
      achieved_rate: numberOf(whole.achieved_rate) ?? null,
      goodput: numberOf(whole.goodput) ?? null,
      attainment: numberOf(whole.attainment) ?? null,
      mean_isl: numberOf(whole.mean_isl) ?? meanOf(result.total_input_tokens),
      mean_osl: numberOf(whole.mean_osl) ?? meanOf(result.total_output_tokens),
    },
    whole: wholeFigures,
    steady: steadyFigures,
    uncertainty:
      steadyFigures &&
      uncertaintyOf(steadyFigures, fieldsOf(steady.uncertainty)),
  };
}

function uncertaintyOf(figures: Figures, shares: Fields): Figures {
  const sourceOf = (name: string): string =>
    name
      .replace(/^(?:input_)?tput_per_gpu$/, "total_token_throughput")
      .replace("output_tput_per_gpu", "output_throughput")
      .replace("_intvty", "_tpot");
  return Object.fromEntries(
    Object.keys(figures).map((name) => {
      const share = numberOf(shares[sourceOf(name)]);
      return [name, share === undefined ? null : 100 * share];
    }),
  );
}

/** The best that all of these have. */
export function basisOf(...all: readonly Measures[]): Basis {
  if (all.every(({ steady }) => steady)) return "steady";
  return all.every(({ whole }) => whole) ? "whole" : "summary";
}

/** What tables, plots and the Pareto frontier use. */
export function shownFigure(
  measures: Measures,
  name: string,
  basis = basisOf(measures),
): number | null {
  const { figures, whole, steady } = measures;
  return (
    (basis === "steady" ? steady?.[name] : undefined) ??
    (basis === "summary" ? undefined : whole?.[name]) ??
    figures[name] ??
    null
  );
}

const BASIS_TEXT: Record<Basis, string> = {
  steady: "of the steady part, without the ramps",
  whole: "of the whole load, with the wait in the client",
  summary: "from the client's summary, ramps included",
};

/** Says what the figures are, for points that have these bases. */
export function basisNote(bases: readonly Basis[]): string {
  const used = Object.entries(BASIS_TEXT).filter(([basis]) =>
    bases.includes(basis as Basis),
  );
  return used
    .map(
      ([basis, text]) =>
        `${used.length > 1 ? `Figures marked \`${basis}\`` : "The figures"} are ${text}.`,
    )
    .join(" ");
}
