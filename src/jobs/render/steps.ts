// The lines of server.sh's function `steps`.
import { bashCommand, bashString, bashWord } from "../../formats/bash.js";
import { distinct } from "../../formats/stored/lists.js";
import type { BenchmarkPlan, Point } from "../../workloads/plan/benchmark.js";
import type { EvalStep } from "../../workloads/plan/work.js";
import type { JobPlan } from "../plan/types.js";
import { flagBash, variableBash } from "./bash-words.js";

export function stepLines({ work, router, profiler }: JobPlan): string[] {
  const { benchmarks } = work;
  return [
    ...distinct(benchmarks.map(usageOf)),
    ...benchmarks.flatMap((benchmark) => [
      ...(benchmark.name ? [`workload ${benchmark.name}`] : []),
      ...benchmark.points.map((point) => measuredLine(benchmark, point)),
    ]),
    ...(work.eval ? [evalLine(work.eval)] : []),
    ...benchmarks.flatMap(({ profile }) =>
      profile && profiler
        ? pointLine("profile", profile, [
            `${profile.prompts}`,
            profile.result,
            profiler.start,
            profiler.stop,
          ])
        : [],
    ),
    ...(work.serve ? [`serve ${router.listen}`] : []),
  ];
}

function kindOf({ needsResult }: BenchmarkPlan): string {
  return needsResult ? "point" : "loose_point";
}

function usageOf(benchmark: BenchmarkPlan): string {
  const start = `${kindOf(benchmark)} NAME COMMAND SECONDS CONCURRENCY`;
  return benchmark.wholeTrace
    ? `# whole_trace FILE MILLIONTHS_THAT_MUST_COMPLETE ${start} RESULT [FLAG...]`
    : `# ${start} PROMPTS MUST_COMPLETE RESULT [FLAG...]`;
}

function measuredLine(benchmark: BenchmarkPlan, point: Point): string {
  const { wholeTrace, settings } = benchmark;
  const counts = wholeTrace ? [] : [point.prompts, point.minCompleted];
  const line = pointLine(kindOf(benchmark), point, [
    ...counts.map(String),
    point.result,
  ]);
  if (!wholeTrace) return line;
  const share = Math.round(settings["min-completed"] * 1e6);
  return `whole_trace ${bashWord(wholeTrace)} ${share} ${line}`;
}

function pointLine(
  kind: string,
  point: Point,
  rest: readonly string[],
): string {
  const { name, command, seconds, concurrency, env, flags } = point;
  const own = [...env.map(variableBash), flagBash(flags.flat())]
    .join(" ")
    .trim();
  const words = [
    kind,
    name,
    command.name,
    seconds,
    concurrency,
    ...rest.map(bashWord),
  ];
  return words.join(" ") + (own && ` \\\n    ${own}`);
}

function evalLine({
  name,
  command,
  seconds,
  metadata,
  minScore,
  metric = "",
  tasks,
}: EvalStep): string {
  const line = `evaluate ${name} ${command.name} ${seconds} ${bashString(JSON.stringify(metadata))}`;
  if (minScore === undefined) return line;
  return `${line} \\\n    ${bashCommand([`${minScore}`, metric, ...tasks.join().split(",")])}`;
}
