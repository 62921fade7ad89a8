// What the GPU's bandwidth and arithmetic say of a job's time limits and targets.
import { poolsOf } from "../../engines/speed.js";
import { formatDuration, roughDuration } from "../../formats/plain.js";
import { sum } from "../../formats/stored/lists.js";
import { unsplitHeads } from "../../models/config.js";
import { leastLatencies, type Pools } from "../../models/speed/load.js";
import { LIMITS } from "../../workloads/load-schema.js";
import { lengthsOf, type Seconds } from "../../workloads/plan/time.js";
import type { BenchmarkSettings } from "../../workloads/schema.js";
import { jobCodes } from "../codes.js";
import type { Job } from "../load.js";
import type { JobPlan } from "../plan/types.js";

/** A limit that no run can meet. */
export interface Excess {
  readonly limit: (typeof LIMITS)[number];
  /** The bound, as a multiple of the limit. */
  readonly ratio: number;
  /** A clause with both figures. */
  readonly text: string;
}

const WIDEST_TP = [16, 8, 4, 2, 1];
const WIDEST_DP = 64;

const WORK = {
  ttft: "the prompt",
  tpot: "each token",
  e2e: "the request",
};

export function excessOf(
  pools: Pools,
  settings: BenchmarkSettings,
): Excess | undefined {
  const lengths = lengthsOf(settings, "shortest");
  if (!settings.slo || !lengths) return undefined;
  const least = leastLatencies(pools, lengths);
  for (const limit of LIMITS) {
    const most = settings.slo[limit] ?? Infinity;
    if (least[limit] <= most) continue;
    // As many digits as tell the two apart.
    const digits =
      [3, 4, 5].find((n) => timeText(least[limit], n) !== timeText(most, n)) ??
      9;
    const text = `at the GPU's peak, ${WORK[limit]} takes ${timeText(least[limit], digits)}, and \`${limit}\` is ${timeText(most, digits)}`;
    return { limit, ratio: least[limit] / most, text };
  }
  return undefined;
}

function timeText(seconds: number, digits: number): string {
  const [value, unit] = seconds < 1 ? [seconds * 1000, "ms"] : [seconds, "s"];
  return `${Number(value.toPrecision(digits))} ${unit}`;
}

export function checkSpeed(job: Job, plan: JobPlan): void {
  checkTargets(job, plan);
  checkTime(job, plan);
}

function checkTargets(job: Job, { shapes, work }: JobPlan): void {
  const { recipe, modelConfig: config, gpu } = job;
  const targeted = work.benchmarks.filter(
    ({ settings, path }) => settings.slo && recipe.isValid(path),
  );
  const own = targeted.length > 0 && poolsOf(job, shapes);
  if (!own || !config) return;
  const tp = Math.max(
    WIDEST_TP.find((size) => !unsplitHeads(config, size)) ?? 1,
    ...shapes.map((shape) => shape.tp),
  );
  const widest = poolsOf(
    job,
    shapes.map((shape) => ({
      ...shape,
      tp,
      dp: Math.max(shape.dp, WIDEST_DP),
    })),
  );
  for (const { settings, path } of targeted) {
    const excess = excessOf(own, settings);
    if (!excess) continue;
    const always = widest && excessOf(widest, settings);
    if (always) {
      recipe.report(
        jobCodes["unreachable-slo"],
        [...path, "slo", always.limit],
        `no layout on ${gpu?.name} can meet this target: even with tp ${tp} and ${always.text}`,
        `raise the limit, or use a smaller or quantised model${always.limit === "ttft" ? "" : ", speculation"} or a faster GPU`,
      );
    } else {
      recipe.report(
        jobCodes["slow-layout"],
        [...path, "slo", excess.limit],
        `this layout cannot meet the target at any load: ${excess.text}`,
        "raise `tp`, or let `rigsmith candidates` write the layouts that could",
      );
    }
  }
}

function checkTime(
  { recipe, settings }: Job,
  { time, timeouts }: JobPlan,
): void {
  const code = jobCodes["exceeds-time-limit"];
  const takes = ({ likely, least }: Seconds, limit: number): string =>
    `about ${roughDuration(likely)}${least > limit ? `, and at the least ${roughDuration(least)}` : ""}`;
  const shorten =
    "or shorten the points with `precision`, `duration` or `prompts-per-concurrency`";
  const workloads = time.workloads.filter(({ benchmark }) =>
    recipe.isValid(benchmark.path),
  );
  for (const { benchmark, longest } of workloads) {
    if (!longest || longest.likely <= timeouts.benchmark) continue;
    const path = ["timeouts", "benchmark"];
    recipe.report(
      code,
      recipe.has(path) ? path : benchmark.path,
      `the point ${longest.point.name} takes ${takes(longest, timeouts.benchmark)}, but \`timeouts.benchmark\` is ${formatDuration(timeouts.benchmark)}`,
      `raise it, ${shorten}`,
    );
  }
  const limit = settings.slurm?.["time-limit"]?.seconds;
  const likely = time.boot + sum(workloads.map((own) => own.likely));
  if (!limit || workloads.length === 0 || likely <= limit) return;
  const least = sum(workloads.map((own) => own.least));
  recipe.report(
    code,
    ["slurm", "time-limit"],
    `the job takes ${takes({ likely, least }, limit)}, but its time limit is ${formatDuration(limit)}`,
    `raise it, ${shorten}`,
  );
}
