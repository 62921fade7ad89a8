// What differs between the workloads of two plans.
import { isDeepStrictEqual } from "node:util";
import { distinct } from "../formats/stored/lists.js";
import {
  isFields,
  itemsOf,
  recordsOf,
  type Fields,
} from "../formats/stored/values.js";
import type { Change } from "./change.js";
import { compareProgram } from "./command.js";
import {
  at,
  both,
  compareMembers,
  compareValues,
  keyed,
  without,
  type Pair,
} from "./values.js";

/** These follow from other keys, and earlier releases did not write them. */
export const FOR_THE_RUNNER = ["command", "minCompletedShare", "metadata"];

/** A section that came or went, without its command lines. */
export function outline(section: unknown): unknown {
  if (!isFields(section)) return section;
  const { points, profile, search } = section;
  const [rest] = without(
    [section, {}],
    ...FOR_THE_RUNNER,
    "argv",
    "name",
    "points",
    "profile",
  );
  if (!points) return rest;
  return {
    ...rest,
    search: boundsOf(search),
    "request-rate": loadsOf(points, "requestRate"),
    concurrency: loadsOf(points),
    profile: loadsOf([profile])?.[0],
  };
}

export function compareBenchmarks(
  lists: Pair<unknown>,
  jobs: Pair<string>,
): Change[] {
  const sides = both(lists, (list) =>
    keyed(recordsOf(list), ({ name }) => name),
  );
  const orders = both(sides, (side) =>
    [...side.keys()].filter((name) => sides.every((s) => s.has(name))),
  );
  return [
    ...distinct(sides.flatMap((side) => [...side.keys()])).flatMap((name) => {
      const [before, after] = both(sides, (side) => side.get(name));
      const scope = `benchmarks.${name}`;
      return before && after
        ? compareBenchmark(scope, [before, after], jobs)
        : compareValues("job", scope, [outline(before), outline(after)]);
    }),
    ...compareValues("job", "order of benchmarks", orders),
  ];
}

export function compareBenchmark(
  scope: string,
  pair: Pair,
  jobs: Pair<string>,
): Change[] {
  if (isDeepStrictEqual(...pair)) return [];
  const members = both([0, 1] as const, (side) =>
    keyed(
      recordsOf(pair[side].points).map((point) =>
        withGeneralNames(point, jobs[side]),
      ),
      ({ requestRate: rate, concurrency, repeat }) =>
        Object.entries({ rate, concurrency, repeat })
          .flatMap(([key, value]) => (value ? `${key} ${Number(value)}` : []))
          .join(", "),
    ),
  );
  const profiled = both(at(pair, "profile"), (point) => loadsOf([point])?.[0]);
  const areUnlike = pair[0].client !== pair[1].client;
  return [
    ...compareValues(
      scope,
      "concurrency",
      both(at(pair, "points"), (points) => loadsOf(points)),
    ),
    ...compareValues(
      scope,
      "request-rate",
      both(at(pair, "points"), (points) => loadsOf(points, "requestRate")),
    ),
    ...compareValues(scope, "search", both(at(pair, "search"), boundsOf)),
    ...compareValues(scope, "profile", profiled),
    ...compareProgram(
      scope,
      without(pair, ...FOR_THE_RUNNER, "points", "search", "profile"),
      areUnlike,
    ),
    // A point's flags only spell its other keys out for its client.
    ...compareMembers(members, (point) =>
      compareProgram(
        scope,
        without(point, "name", ...(areUnlike ? ["argv"] : [])),
      ),
    ),
  ];
}

function loadsOf(points: unknown, key = "concurrency"): unknown[] | undefined {
  const loads = distinct(
    recordsOf(points).flatMap((point) => point[key] ?? []),
  );
  return loads.length > 0 ? loads : undefined;
}

/** A search, with the cap of its points and without their words. */
function boundsOf(search: unknown): Fields | undefined {
  if (!isFields(search)) return undefined;
  const { point, ...bounds } = search;
  return { ...bounds, concurrency: loadsOf([point])?.[0] };
}

/** A result's name holds its job's, its concurrency and its GPUs, which would make one change look like many. */
function withGeneralNames(point: Fields, job: string): Fields {
  const general = (word: unknown): unknown => {
    if (typeof word !== "string") return word;
    const named = word.startsWith(`${job}_`)
      ? `<job>${word.slice(job.length)}`
      : word;
    return named.replace(
      /(?:_rate[\d.]+|_c\d+)+(?:_r\d+)?_gpus_\d+(?:_ctx_\d+_gen_\d+)?/,
      "_c<N>_gpus_<N>",
    );
  };
  const argv = itemsOf(point.argv).map(general);
  return { ...point, result: general(point.result), argv };
}
