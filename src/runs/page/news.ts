// What a comparison opens with: each job that changed beyond its noise, by name.
import { plural } from "../../formats/plain.js";
import { groupsOf } from "../../formats/stored/lists.js";
import type { Comparison } from "../compare/comparison.js";
import { gainOf, type ComparedPoint } from "../compare/judge.js";
import {
  changeText,
  comparisonSummary,
  verdictWord,
} from "../compare/tables.js";
import { byAge } from "../compare/match.js";
import { loadText } from "../points.js";
import type { Curve } from "../report.js";
import { causeOf, hasEndedEarly } from "../state.js";
import { figureWords } from "./labels.js";

/** The verdicts that are news, the worst first. */
export const NEWS = ["broke", "unlike", "worse", "better", "mended", "failed"];

interface Item {
  readonly verdict: string;
  readonly job: string;
  readonly text: string;
}

export interface News {
  readonly summary: string;
  readonly hasLoss: boolean;
  readonly groups: readonly { verdict: string; word: string; items: Item[] }[];
}

/** Undefined where nothing was compared, and nothing broke. */
export function newsOf(
  comparison: Comparison,
  curves: readonly Curve[],
  baseline: readonly Curve[] = [],
): News | undefined {
  const { points, scores, gaps, rules } = comparison;
  const ended = endedItems(curves, baseline);
  const hasBroken = ended.some(({ verdict }) => verdict === "broke");
  if (points.length + scores.length + gaps.length === 0 && !hasBroken)
    return undefined;
  const items: Item[] = [
    ...groupsOf(points, ({ sides, verdict }) => [sides[1].curve.job, verdict])
      .map((alike) => pointsItem(alike, rules.judged))
      .sort((a, b) => b.size - a.size),
    ...scores.map(({ curve, old, fresh, verdict }) => ({
      verdict,
      job: curve.job,
      text: `${old.task} ${old.metric} was ${old.score.toFixed(4)}, and is ${fresh?.score.toFixed(4) ?? "missing"}`,
    })),
    ...ended,
  ];
  const groups = NEWS.map((verdict) => ({
    verdict,
    word: verdictWord(verdict),
    items: groupsOf(
      items.filter((item) => item.verdict === verdict),
      ({ job }) => job,
    ).map((own) => ({
      ...own[0],
      text: own.map(({ text }) => text).join("; "),
    })),
  })).filter((group) => group.items.length > 0);
  return {
    summary: comparisonSummary(comparison),
    hasLoss:
      gaps.length > 0 ||
      groups.some(
        ({ verdict }) => NEWS.indexOf(verdict) <= NEWS.indexOf("worse"),
      ),
    groups,
  };
}

/** The jobs whose latest run ended early. One that has another run that did not, broke. */
function endedItems(
  curves: readonly Curve[],
  baseline: readonly Curve[],
): Item[] {
  return groupsOf(curves, ({ job }) => job).flatMap((own) => {
    const last = own
      .filter((curve) => !baseline.includes(curve))
      .sort(byAge)
      .at(-1);
    if (!last || !hasEndedEarly(last.run)) return [];
    const cause = causeOf(last.run);
    return {
      verdict: own.every(({ run }) => hasEndedEarly(run)) ? "failed" : "broke",
      job: last.job,
      text: `its run is ${String(last.run.status.state)}${cause ? `: ${cause}` : ""}`,
    };
  });
}

/** A job's points of one verdict, told by the one that changed most. */
function pointsItem(
  alike: readonly [ComparedPoint, ...ComparedPoint[]],
  judged: readonly string[],
): Item & { size: number } {
  const [{ verdict, sides }] = alike;
  const sign = { worse: -1, better: 1 }[verdict as string];
  const [most] = (sign ? alike : [])
    .flatMap((compared) =>
      judged.map((name) => ({
        compared,
        name,
        size: Number(sign) * gainOf(name, compared.figures[name]),
      })),
    )
    .sort((a, b) => b.size - a.size);
  const compared = most?.compared ?? alike[0];
  const { point } = compared.sides[1];
  const what = most
    ? `${figureWords(most.name).name} ${changeText(compared.figures[most.name])}`
    : compared.reason;
  const place = [
    loadText(point) && `at ${loadText(point)}`,
    point.workload.name && `of ${point.workload.name}`,
    alike.length > 1 && `(and ${plural(alike.length - 1, "more point")})`,
  ]
    .filter(Boolean)
    .join(" ");
  return {
    verdict,
    job: sides[1].curve.job,
    text:
      [most && what, place].filter(Boolean).join(" ") +
      (!most && what ? `: ${what}` : ""),
    size: most?.size ?? 0,
  };
}
