// lm-eval's scores, old against new.
import type { Score } from "../content.js";
import type { Curve } from "../report.js";
import type { FigureChange } from "./judge.js";
import type { Sides } from "./match.js";

export interface ComparedScore {
  readonly curve: Curve;
  readonly old: Score;
  /** Undefined where the new run should have had it. */
  readonly fresh: Score | undefined;
  readonly verdict: FigureChange["verdict"] | "broke";
  readonly isPastLimit: boolean;
}

const LESS_IS_BETTER = /^(?:\w*perplexity|bits_per_byte|brier_score|[tw]er),/;

export function compareScores(
  [before, curve]: Sides<Curve>,
  limit: number | undefined,
): ComparedScore[] {
  const { scores, plan } = curve.run;
  const isOwed = !plan.processes || (Boolean(plan.eval) && scores.size === 0);
  return [...before.run.scores].flatMap(([name, old]): ComparedScore | [] => {
    const fresh = scores.get(name);
    if (!fresh)
      return isOwed
        ? {
            curve,
            old,
            fresh,
            verdict: "broke",
            isPastLimit: limit !== undefined,
          }
        : [];
    const gain =
      (fresh.score - old.score) * (LESS_IS_BETTER.test(old.metric) ? -1 : 1);
    const isNoise =
      Math.abs(gain) <= 1.96 * Math.hypot(old.stderr ?? 0, fresh.stderr ?? 0);
    const loss = Math.round((-1e8 * gain) / Math.abs(old.score)) / 1e6;
    return {
      curve,
      old,
      fresh,
      verdict: isNoise ? "same" : gain < 0 ? "worse" : "better",
      isPastLimit: !isNoise && limit !== undefined && loss > limit,
    };
  });
}
