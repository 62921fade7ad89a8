// How far two runs of one deployment may differ by chance. All is in per cent.
import { shownFigure, type Basis } from "../measures.js";
import type { Point } from "../points.js";
import { scatterOf } from "../repeats.js";

/**
 * The least uncertainty of a change between two single runs, with up to 4 requests in flight and from 256.
 * They cover the spreads of repeats on an H200: drift, which no run can see in its own requests.
 */
const FLOORS: readonly (readonly [RegExp, light: number, heavy: number])[] = [
  [/^(?:mean|median|p50)_ttft$/, 15, 30],
  [/_ttft$/, 40, 40],
  [/^(?:mean|median|p50)_(?:tpot|intvty)$/, 2.25, 6],
  [/^(?:mean|median|p50)_e2el$/, 2.5, 10],
  [/^(?:mean|median|p50)_itl$/, 2.5, 30],
  [/^std_|_itl$/, 30, 30],
  [/^p[\d.]+_/, 10, 10],
];
const THROUGHPUT_FLOOR = [2.5, 7] as const;

/** In floors. */
const MOST_BUNCHING = 1.3;

const Z_95 = 1.96;
/** A median's standard error, in those of the mean. */
const MEDIAN_ERROR = 1.25;

/** Half of the 95% interval of a figure's change. */
export function uncertaintyOf(
  name: string,
  points: readonly [Point, Point],
  basis: Basis,
): number {
  // Repeats share a boot, so they average only a part of the drift away.
  const floors = points.map(
    (point) =>
      floorOf(name, point) / Math.SQRT2 / (point.samples?.length ?? 1) ** 0.25,
  );
  const own = points.map((point) =>
    Math.max(
      errorOf(name, point, basis),
      scatterOf(point.samples ?? [], name, basis),
    ),
  );
  const lengths = lengthsError(name, points);
  return Math.max(Math.hypot(...floors) + lengths, Math.hypot(...own));
}

function floorOf(name: string, point: Point): number {
  const [, light, heavy] = FLOORS.find(([pattern]) => pattern.test(name)) ?? [
    name,
    ...THROUGHPUT_FLOOR,
  ];
  const served =
    Number(point.figures.achieved_rate ?? point.rate) *
    Number(shownFigure(point, "median_e2el"));
  const inFlight = Math.min(point.concurrency ?? Infinity, served || Infinity);
  const load = Math.min(
    1,
    Math.max(0, Math.log(inFlight / 4) / Math.log(256 / 4)),
  );
  return light * (heavy / light) ** load;
}

/** From the point's own requests: the record's interval, or the deviation in the client's summary. */
function errorOf(name: string, point: Point, basis: Basis): number {
  if (basis === "steady" && point.uncertainty?.[name])
    return point.uncertainty[name];
  const [, statistic, metric = "tpot"] =
    /^(.*)_(ttft|tpot|itl|e2el)$/.exec(name.replace("_intvty", "_tpot")) ?? [];
  const { [`std_${metric}`]: deviation, [`mean_${metric}`]: mean } =
    point.figures;
  if (!deviation || !mean || !point.completed) return 0;
  const variation = (100 * deviation) / mean;
  // Throughput swings where requests run in bunches, which unlike TPOTs show. Only whole waves of them vary freely.
  if (!statistic) {
    const waves = point.completed / (point.concurrency ?? 1);
    // Unlike lengths give unlike TPOTs too, so this goes no further than the most that was measured.
    return Math.min(
      variation / Math.sqrt(waves),
      MOST_BUNCHING * floorOf(name, point),
    );
  }
  const error = (Z_95 * variation) / Math.sqrt(point.completed);
  if (statistic === "mean" || statistic === "std") return error;
  // A percentile is the less sure, the fewer requests lie beyond it.
  const share = Number(statistic.slice(1)) / 100 || 0.5;
  return (MEDIAN_ERROR * error) / Math.sqrt(4 * share * (1 - share) || 1);
}

/** A short point draws longer or shorter prompts by chance, and its total throughput follows them. */
function lengthsError(name: string, points: readonly Point[]): number {
  if (!/^(?:tput_per_gpu|input_tput_per_gpu|tokens_per_joule)$/.test(name))
    return 0;
  const [old, fresh] = points.map(
    ({ figures }) => Number(figures.mean_isl) / Number(figures.mean_osl),
  );
  const fewest = Math.min(
    ...points.map(({ completed }) => completed ?? Infinity),
  );
  return (
    Math.min(
      100 * Math.abs(Number(fresh) / Number(old) - 1),
      30 / Math.sqrt(fewest),
    ) || 0
  );
}
