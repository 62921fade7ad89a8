// From the files that were found to the curves that every form of the report shows.
import { join, sep } from "node:path";
import { diagnose, type Diagnostic } from "../diagnostics/diagnostic.js";
import { byName, distinct, groupsOf } from "../formats/stored/lists.js";
import { reportCodes } from "./codes.js";
import { paretoFrontier } from "./frontier.js";
import { gpusText } from "./gpus.js";
import { withMeasuredLengths } from "./lengths.js";
import { benchmarksOf } from "./planned.js";
import { pointsOf, type Point } from "./points.js";
import type { Read } from "./read.js";
import { joinRepeats } from "./repeats.js";
import { joinResumed, missingPartOf } from "./resumed.js";
import type { Run } from "./runs.js";
import { hasEndedEarly, isActive, jobOf, typedPath } from "./state.js";

/** One workload of a job in one run. A run that has measured none has a curve with no points. */
export interface Curve {
  readonly job: string;
  /** The job's name, and whatever tells it from other curves of that name. */
  readonly label: string;
  /** The same without the workload, for a table that has a column for that. */
  readonly runLabel: string;
  readonly run: Run;
  /** By load. */
  readonly points: readonly Point[];
}

export interface Report {
  readonly curves: readonly Curve[];
  readonly front: ReadonlySet<Point>;
  readonly warnings: readonly Diagnostic[];
}

type Unlabelled = Omit<Curve, "label" | "runLabel">;

/** Each of `sides` is joined by itself, so that a run can be compared with the one that resumed it. */
export function buildReport(...sides: readonly Read[]): Report {
  const joined = sides.flatMap(({ runs }) => joinResumed(runs));
  const byRun = new Map(joined.map((run): [Run, Point[]] => [run, []]));
  for (const point of withMeasuredLengths(
    joined.flatMap((run) => joinRepeats(pointsOf(run))),
  ))
    byRun.get(point.run)?.push(point);
  const unlabelled = [...byRun].flatMap(([run, own]) => curvesOf(run, own));
  const curves = groupsOf(unlabelled, ({ job }) => job)
    .flatMap(labelled)
    .sort((a, b) => byName(a.runLabel, b.runLabel));
  const points = curves.flatMap((curve) => curve.points);
  return {
    curves,
    front: paretoFrontier(points),
    warnings: [
      ...sides.flatMap(({ warnings }) => warnings),
      ...joined.flatMap(warnOfMissingPart),
      ...points.flatMap(warnOfUnknownGpus),
    ],
  };
}

function curvesOf(run: Run, unsorted: readonly Point[]): Unlabelled[] {
  // A point with no limit on its concurrency comes last.
  const load = (point: Point): number => point.concurrency ?? Number.MAX_VALUE;
  const rate = (point: Point): number => point.rate ?? Number.MAX_VALUE;
  const names = benchmarksOf(run).map(({ name }) => name);
  const turn = (point: Point): number => names.indexOf(point.workload.name);
  const points = unsorted.toSorted(
    (a, b) => turn(a) - turn(b) || load(a) - load(b) || rate(a) - rate(b),
  );
  if (points.length === 0) {
    const hasNews = run.scores.size > 0 || hasEndedEarly(run) || isActive(run);
    return hasNews ? [{ job: jobOf(run), run, points }] : [];
  }
  return groupsOf(points, (p) => [p.job, p.gpus, p.workload]).map((group) => ({
    job: group[0].job,
    run,
    points: group,
  }));
}

function labelled(namesakes: readonly Unlabelled[]): Curve[] {
  const folderOf = shortestEnds(namesakes.map(({ run }) => run.folder.path));
  const traits = [
    ({ points }: Unlabelled) => `${gpusText(points[0]?.gpus)} GPUs`,
    ({ points }: Unlabelled) => points[0]?.workload.model,
  ];
  return groupsOf(namesakes, ({ run }) => run.folder.path).flatMap((inRun) => {
    const telling = traits.filter((of) => distinct(inRun.map(of)).length > 1);
    return inRun.map((curve) => {
      const marks = [
        folderOf(curve.run.folder.path),
        ...telling.map((of) => of(curve)),
      ].filter(Boolean);
      const suffix = marks.length > 0 ? ` (${marks.join(", ")})` : "";
      const runLabel = curve.job + suffix;
      const name = curve.points[0]?.workload.name;
      return {
        ...curve,
        runLabel,
        label: name ? `${runLabel} · ${name}` : runLabel,
      };
    });
  });
}

/** Shortens paths to as few last parts as keep them apart: to nothing, where they are all one. */
function shortestEnds(paths: readonly string[]): (path: string) => string {
  const all = distinct(paths);
  for (let parts = 0; ; parts++) {
    const end = (path: string): string =>
      parts === 0 ? "" : path.split(sep).slice(-parts).join("/");
    if (distinct(all.map(end)).length === all.length) return end;
  }
}

function warnOfMissingPart(run: Run): Diagnostic[] {
  const earlier = missingPartOf(run);
  if (!earlier) return [];
  return [
    diagnose(
      reportCodes["missing-run"],
      typedPath(join(run.folder.path, "status.json")),
      `this run resumes ${earlier}, which is gone, so the points that it kept are missing`,
      "put that folder back, or beside this one",
    ),
  ];
}

function warnOfUnknownGpus({ gpus, file }: Point): Diagnostic[] {
  if (gpus || !file) return [];
  return [
    diagnose(
      reportCodes["unknown-gpus"],
      file,
      "the number of GPUs is unknown, so this result has no figures per GPU",
      "put the job's plan.json beside it, or end its name like `_gpus_16_ctx_8_gen_8.json` (`_gpus_8.json` if aggregated)",
    ),
  ];
}
