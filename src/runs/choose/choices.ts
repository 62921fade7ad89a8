// Ranks what was measured by the cost of serving a demand within its target.
import { byName, groupsOf } from "../../formats/stored/lists.js";
import { routingOf } from "../../formats/stored/plan.js";
import {
  fieldsOf,
  numberOf,
  recordsOf,
  textOf,
  type Fields,
} from "../../formats/stored/values.js";
import { shownFigure } from "../measures.js";
import { benchmarksOf, type Workload } from "../planned.js";
import type { Point } from "../points.js";
import type { Curve, Report } from "../report.js";
import { stampOf } from "../state.js";

export interface Demand {
  readonly of: "rate" | "users";
  /** Requests a second, or requests in flight. */
  readonly amount: number;
  /** In place of each plan's own. */
  readonly gpuHourPrice?: number | undefined;
}

export interface Choice {
  readonly curve: Curve;
  /** The measured point that it rests on, and that point's load: one copy's capacity. */
  readonly point: Point;
  readonly load: number;
  readonly isSure: boolean;
  readonly replicas: number;
  /** That the engines of all copies use. */
  readonly gpus: number;
  readonly costPerHour: number | undefined;
  /** Of prompts and answers together. */
  readonly costPerMillionTokens: number | undefined;
  readonly costPerMillionOutputTokens: number | undefined;
  /** How far the demand can grow on these copies, as a share of it. */
  readonly headroom: number;
  /** The limit that gives way first, and the share of it that the point takes. */
  readonly binding:
    { readonly limit: string; readonly used: number | undefined } | undefined;
  /** The nearest higher load that missed the target, and the nearest lower one. */
  readonly missedAbove: number | undefined;
  readonly missedBelow: number | undefined;
  /** A higher load that met it, but not surely. */
  readonly unsureAbove: number | undefined;
  /** Whether the measured loads leave open that it is as cheap as the cheapest. */
  readonly isClose: boolean;
}

/** The layouts that were held to one target on one workload. Only they compete. */
export interface Ranking {
  readonly workload: Workload;
  /** As the plan has it. */
  readonly slo: Fields;
  /** Cheapest first: by cost where all have a price, else by GPUs. */
  readonly choices: readonly Choice[];
  /** The layouts that met it at no load, each by its lightest point. */
  readonly unmet: readonly Measured[];
}

export interface Measured {
  readonly curve: Curve;
  readonly point: Point;
  readonly load: number;
}

/** None where no point of the demand's kind had a target. */
export function rankings({ curves }: Report, demand: Demand): Ranking[] {
  const measured = curves.flatMap((curve) =>
    curve.points.flatMap((point) => {
      const load = loadOf(point, demand.of);
      return load && point.gpus && sloOf(point) ? { curve, point, load } : [];
    }),
  );
  return groupsOf(measured, ({ point }) => [askedOf(point), sloOf(point)]).map(
    (rivals) => {
      const layouts = groupsOf(rivals, deploymentOf).map(latestOfEachLoad);
      const choices = layouts.flatMap((own) => choiceOf(own, demand) ?? []);
      return {
        workload: askedOf(rivals[0].point),
        slo: sloOf(rivals[0].point) ?? {},
        choices: ranked(choices, demand),
        unmet: layouts.flatMap((own) =>
          own.some(isMet) ? [] : own.slice(0, 1),
        ),
      };
    },
  );
}

/** Those of all rankings, cheapest first. */
export function cheapestFirst(choices: readonly Choice[]): Choice[] {
  const cost = costOf(choices);
  return choices.toSorted(
    (a, b) =>
      cost(a) - cost(b) ||
      Number(b.isSure) - Number(a.isSure) ||
      b.headroom - a.headroom ||
      byName(a.curve.label, b.curve.label),
  );
}

function costOf(choices: readonly Choice[]): (choice: Choice) => number {
  const isPriced = choices.every(
    ({ costPerHour }) => costPerHour !== undefined,
  );
  return ({ costPerHour = 0, gpus }) => (isPriced ? costPerHour : gpus);
}

function loadOf(
  { rate, concurrency }: Point,
  of: Demand["of"],
): number | undefined {
  if (of === "rate") return rate;
  return rate === undefined ? concurrency : undefined;
}

export function sloOf({ run, workload }: Point): Fields | undefined {
  const own = benchmarksOf(run).find(
    ({ name }) => textOf(name) === workload.name,
  );
  return own?.slo ? fieldsOf(own.slo) : undefined;
}

/** A workload's one rate is its load here, and no trait. */
function askedOf({
  workload: { name, model, isl, osl, traits },
}: Point): Workload {
  return {
    name,
    model,
    isl,
    osl,
    traits: traits.filter((trait) => !trait.endsWith(" requests/s")),
  };
}

/** The runs of a job are one layout while their engines and their router are the same. */
export function deploymentOf({
  point: { job, run },
}: Pick<Measured, "point">): unknown {
  const { cluster, container, processes } = run.plan;
  const { settings, programs } = routingOf(run.plan);
  const engines = recordsOf(processes).map(({ argv, env, gpus }) => [
    argv,
    env,
    gpus,
  ]);
  return [
    job,
    cluster,
    fieldsOf(container).image,
    settings,
    [...programs],
    engines,
  ];
}

const isMet = ({ point }: Measured): boolean =>
  point.isValid && point.slo?.met === true;
const isMissed = ({ point }: Measured): boolean =>
  point.status === "overloaded" ||
  (point.status !== "distorted" && point.slo?.met === false);

/** Lightest first. A later run's verdict on a load replaces an earlier one's. */
function latestOfEachLoad(all: readonly Measured[]): Measured[] {
  const started = ({ point: { run } }: Measured): string =>
    textOf(run.status.startedAt) ?? stampOf(run) ?? "";
  return groupsOf(all, ({ point }) => [point.rate, point.concurrency])
    .map((same) => {
      const inTurn = same.toSorted((a, b) => byName(started(a), started(b)));
      return inTurn.findLast((own) => isMet(own) || isMissed(own)) ?? same[0];
    })
    .sort((a, b) => a.load - b.load);
}

/** The small step keeps 1.1 ÷ 0.1 from needing twelve. */
const copiesFor = (amount: number, load: number): number =>
  Math.max(1, Math.ceil(amount / load - 1e-9));

function choiceOf(
  all: readonly Measured[],
  { of, amount, gpuHourPrice }: Demand,
): Choice | undefined {
  const met = all.filter(isMet);
  const best =
    met.findLast(({ point }) => point.slo?.sure === true) ?? met.at(-1);
  if (!best) return undefined;
  const { curve, point, load } = best;
  const highest = met.at(-1)?.load ?? load;
  const replicas = copiesFor(amount, load);
  const gpus = replicas * Number(point.gpus?.all);
  const price = gpuHourPrice ?? numberOf(point.run.plan.gpuHourPrice);
  const costPerHour =
    price === undefined ? undefined : Number((gpus * price).toPrecision(12));
  const [isl, osl] = [
    point.figures.mean_isl ?? point.workload.isl,
    point.figures.mean_osl ?? point.workload.osl,
  ].map(Number) as [number, number];
  // Each user is taken to be as quick as at the measured point.
  const measuredRate =
    (Number(shownFigure(point, "tput_per_gpu")) * Number(point.gpus?.all)) /
    (isl + osl);
  const rate = of === "rate" ? amount : (measuredRate * amount) / load;
  const costOfMillion = (tokens: number): number | undefined =>
    numberOf((Number(costPerHour) * 1e6) / (3600 * rate * tokens));
  const above = all.find((own) => own.load > highest && isMissed(own));
  const [limit] =
    Object.entries(usedOf(above?.point) ?? usedOf(point) ?? {}).sort(
      (a, b) => b[1] - a[1],
    )[0] ?? [];
  return {
    curve,
    point,
    load,
    isSure: point.slo?.sure === true,
    replicas,
    gpus,
    costPerHour,
    costPerMillionTokens: costOfMillion(isl + osl),
    costPerMillionOutputTokens: costOfMillion(osl),
    headroom: Math.max(0, (replicas * load) / amount - 1),
    binding:
      limit === undefined ? undefined : { limit, used: usedOf(point)?.[limit] },
    missedAbove: above?.load,
    missedBelow: all.findLast((own) => own.load < load && isMissed(own))?.load,
    unsureAbove: highest > load ? highest : undefined,
    isClose: false,
  };
}

/** The share of each limit that the target's percentile took, in the worst repeat. */
function usedOf(point: Point | undefined): Record<string, number> | undefined {
  const shares = (point?.samples ?? [point]).flatMap((own) =>
    Object.entries(fieldsOf(own?.slo?.used)),
  );
  const worst = groupsOf(shares, ([limit]) => limit).map(
    (same) =>
      [
        same[0][0],
        Math.max(...same.map(([, share]) => Number(share))),
      ] as const,
  );
  return worst.length > 0 ? Object.fromEntries(worst) : undefined;
}

function ranked(choices: readonly Choice[], { amount }: Demand): Choice[] {
  const [cheapest, ...others] = cheapestFirst(choices);
  if (!cheapest) return [];
  const cost = costOf(choices);
  return [
    cheapest,
    ...others.map((choice) => {
      // A copy's true limit lies somewhere below the load that missed.
      const { missedAbove, unsureAbove, load, replicas } = choice;
      const fewest = missedAbove
        ? Math.floor(amount / missedAbove + 1e-9) + 1
        : copiesFor(amount, unsureAbove ?? load);
      return {
        ...choice,
        isClose:
          (cost(choice) * fewest) / replicas <= cost(cheapest) * (1 + 1e-9),
      };
    }),
  ];
}
