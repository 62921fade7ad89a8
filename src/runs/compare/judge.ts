// The verdict on one point, old against new.
import { distinct } from "../../formats/stored/lists.js";
import { areAlike, lengthsText } from "../lengths.js";
import { basisOf, shownFigure, type Basis } from "../measures.js";
import type { Point } from "../points.js";
import { rangeOf, spreadOf } from "../repeats.js";
import type { Placed, Sides } from "./match.js";
import { uncertaintyOf } from "./noise.js";

/** The figures that are always compared. `--judge` adds to them. */
const COMPARED = [
  "tput_per_gpu",
  "output_tput_per_gpu",
  "median_intvty",
  "median_ttft",
  "p99_ttft",
  "p99_tpot",
  "median_e2el",
  "tokens_per_joule",
];
const LESS_IS_BETTER = /_(?:ttft|tpot|itl|e2el)$|^watts_per_gpu$/;

export interface Rules {
  readonly judged: readonly string[];
  /** The greatest loss that passes, in per cent. */
  readonly limit?: number;
}

export interface FigureChange {
  readonly old: number;
  readonly new: number;
  readonly percent: number;
  /** In per cent. A change within it is noise. */
  readonly uncertainty: number;
  /** `same` for noise. */
  readonly verdict: "worse" | "better" | "same";
  /** The wider of the two sides', in per cent. Null where neither has repeats. */
  readonly spread: number | null;
  /** Whether the repeats of the two sides overlap. */
  readonly withinSpread: boolean | null;
}

export interface ComparedPoint {
  readonly sides: Sides<Placed>;
  /** The best figures that both sides have. */
  readonly basis: Basis;
  readonly figures: Readonly<Record<string, FigureChange>>;
  readonly verdict:
    | FigureChange["verdict"]
    | "broke"
    | "mended"
    | "failed"
    | "unmeasured"
    | "unlike";
  readonly reason: string | undefined;
  readonly isPastLimit: boolean;
  /** The judged figures whose noise could hide a loss past the limit. */
  readonly unclear: readonly string[];
}

export function comparePoint(
  sides: Sides<Placed>,
  { judged, limit }: Rules,
): ComparedPoint {
  const points = comparable(sides[0].point, sides[1].point);
  const [old, fresh] = points;
  const basis = basisOf(old, fresh);
  const hasLimit = limit !== undefined;
  const bare = {
    sides,
    basis,
    figures: {},
    reason: fresh.reason,
    unclear: [],
    isPastLimit: false,
  };
  // A point that is overloaded on both sides still has true figures.
  const isAlike =
    old.status === fresh.status && RANK[old.status] === RANK.overloaded;
  if (!isAlike && !(old.isValid && fresh.isValid)) {
    if (hasBroken(old, fresh))
      return { ...bare, verdict: "broke", isPastLimit: hasLimit };
    if (fresh.isValid) return { ...bare, verdict: "mended" };
    return {
      ...bare,
      verdict: fresh.status === "unmeasured" ? "unmeasured" : "failed",
    };
  }
  if (!areAlike([old], [fresh])) {
    const reason = `the mean lengths were ${lengthsText(old)}, and are ${lengthsText(fresh)}`;
    return { ...bare, verdict: "unlike", reason, isPastLimit: hasLimit };
  }

  const figures = Object.fromEntries(
    distinct([...COMPARED, ...judged]).flatMap((name) => {
      const change = changeOf(name, points, basis);
      return change ? [[name, change]] : [];
    }),
  );
  const lost = judged.find(
    (name) => !figures[name] && figureOf(old, name, basis),
  );
  if (lost || hasBroken(old, fresh)) {
    const reason = lost ? `it has no ${lost}` : fresh.reason;
    return {
      ...bare,
      figures,
      verdict: "broke",
      reason,
      isPastLimit: hasLimit,
    };
  }
  const verdicts = judged.map((name) => figures[name]?.verdict);
  const isPastLimit =
    hasLimit && judged.some((name) => -gainOf(name, figures[name]) > limit);
  return {
    ...bare,
    figures,
    verdict:
      (["worse", "better"] as const).find((verdict) =>
        verdicts.includes(verdict),
      ) ?? "same",
    isPastLimit,
    unclear: hasLimit && !isPastLimit ? unclearOf(judged, figures, limit) : [],
  };
}

/** How much better a figure is, in per cent: nothing, where its change is noise. */
export function gainOf(name: string, change: FigureChange | undefined): number {
  return !change || change.verdict === "same"
    ? 0
    : change.percent * signOf(name);
}

/** `steady_` asks for the steady figure and no other. */
function figureOf(point: Point, name: string, basis: Basis): number | null {
  const plain = plainName(name);
  return plain === name
    ? shownFigure(point, name, basis)
    : (point.steady?.[plain] ?? null);
}

function plainName(name: string): string {
  return name.replace(/^steady_/, "");
}

function signOf(name: string): number {
  return LESS_IS_BETTER.test(name) ? -1 : 1;
}

/** Where neither side says how many GPUs it used, their total throughputs stand for those per GPU. */
function comparable(old: Point, fresh: Point): Sides<Point> {
  const inTotal = (point: Point): Point => ({
    ...point,
    ...point.totals,
    samples: point.samples?.map(inTotal),
  });
  return old.gpus || fresh.gpus ? [old, fresh] : [inTotal(old), inTotal(fresh)];
}

const RANK: Record<Point["status"], number> = {
  ok: 0,
  partial: 1,
  overloaded: 2,
  distorted: 2,
  unmeasured: 3,
  failed: 4,
};

function hasBroken(old: Point, fresh: Point): boolean {
  if (old.status !== fresh.status)
    return RANK[fresh.status] >= RANK[old.status];
  if (old.status !== "partial") return false;
  const lostOf = ({ completed, requested }: Point): number =>
    1 - Number(completed) / Number(requested);
  const chance = 2 * Math.sqrt((2 * lostOf(old)) / Number(fresh.requested));
  return (
    (old.isValid && !fresh.isValid) ||
    (fresh.failedRepeats ?? 0) > (old.failedRepeats ?? 0) ||
    lostOf(fresh) > lostOf(old) + chance
  );
}

/** Those that lost more than the limit within their noise; or all, if none is known as well as the limit. */
function unclearOf(
  judged: readonly string[],
  figures: ComparedPoint["figures"],
  limit: number,
): string[] {
  const changes = Object.entries(figures).filter(([name]) =>
    judged.includes(name),
  );
  const isBlind = changes.every(
    ([, { uncertainty, verdict }]) =>
      uncertainty > limit && verdict !== "better",
  );
  return changes
    .filter(([name, { percent }]) => isBlind || -percent * signOf(name) > limit)
    .map(([name]) => name);
}

function changeOf(
  name: string,
  points: Sides<Point>,
  basis: Basis,
): FigureChange | undefined {
  const [old, fresh] = [
    figureOf(points[0], name, basis),
    figureOf(points[1], name, basis),
  ];
  if (!old || fresh === null) return undefined;
  const plain = plainName(name);
  const spreads = points.flatMap(
    (point) => spreadOf(point, plain, basis) ?? [],
  );
  const [[oldLeast, oldMost], [least, most]] = [
    rangeOf(points[0], plain, basis),
    rangeOf(points[1], plain, basis),
  ];
  // Rounded, so that a loss of exactly the limit is not past it.
  const percent = Math.round((1e8 * (fresh - old)) / old) / 1e6;
  const uncertainty = uncertaintyOf(plain, points, basis);
  const gain = Math.abs(percent) > uncertainty ? percent * signOf(name) : 0;
  return {
    old,
    new: fresh,
    percent,
    uncertainty,
    verdict: gain < 0 ? "worse" : gain > 0 ? "better" : "same",
    spread: spreads.length > 0 ? Math.max(...spreads) : null,
    withinSpread:
      spreads.length > 0 ? least <= oldMost && oldLeast <= most : null,
  };
}
