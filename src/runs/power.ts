// What a run's GPUs drew, from the lines that `nvidia-smi` wrote on each node.
import { sum } from "../formats/stored/lists.js";

export const POWER_LOG = /^power-\d+\.csv$/;

type Sample = readonly [seconds: number, watts: number];

/** For each GPU of a node, in the order of time. */
export type PowerLog = readonly (readonly Sample[])[];

const LINE = /^(\d+)\/(\d+)\/(\d+) ([\d:.]+), *(\d+), *([\d.]+)\r?\n/gm;

/** A longer gap between samples means that the sampler was not running. */
const LONGEST_GAP = 10;

export function readPowerLog(text: string): PowerLog {
  const gpus = new Map<string | undefined, Sample[]>();
  for (const [, year, month, day, time, gpu, watts] of text.matchAll(LINE)) {
    const samples = gpus.get(gpu) ?? [];
    samples.push([
      Date.parse(`${year}-${month}-${day}T${time}Z`) / 1000,
      Number(watts),
    ]);
    gpus.set(gpu, samples);
  }
  return [...gpus.values()];
}

/** The mean draw of all GPUs together. Undefined unless each of the `expected` was sampled throughout. */
export function wattsBetween(
  log: PowerLog,
  expected: number,
  start: number,
  end: number,
): number | undefined {
  const means = log.flatMap(
    (samples) => meanBetween(samples, start, end) ?? [],
  );
  return means.length === expected ? sum(means) : undefined;
}

function meanBetween(
  samples: readonly Sample[],
  start: number,
  end: number,
): number | undefined {
  const within = samples.slice(
    firstFrom(samples, start),
    firstFrom(samples, end),
  );
  const times = [start, ...within.map(([seconds]) => seconds), end];
  const hasGap = times.some(
    (time, at) => time - (times[at - 1] ?? time) > LONGEST_GAP,
  );
  if (hasGap || within.length === 0) return undefined;
  return sum(within.map(([, watts]) => watts)) / within.length;
}

function firstFrom(samples: readonly Sample[], seconds: number): number {
  let [low, high] = [0, samples.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (Number(samples[middle]?.[0]) < seconds) low = middle + 1;
    else high = middle;
  }
  return low;
}
