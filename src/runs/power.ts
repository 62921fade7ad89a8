// What a run's GPUs drew, from the lines that `nvidia-smi` wrote on each node.
import { sum } from "../formats/stored/lists.js";

export const POWER_LOG = /^power-\d+\.csv$/;

/** One GPU's, in the order of time. Lists of plain numbers, since a week's runs have millions. */
interface Samples {
  readonly seconds: number[];
  readonly watts: number[];
}

export type PowerLog = readonly Samples[];

const LINE = /^(\d+\/\d+\/\d+ \d+:\d+):([\d.]+), *(\d+), *([\d.]+)\r?\n/gm;

/** A longer gap between samples means that the sampler was not running. */
const LONGEST_GAP = 10;

export function readPowerLog(text: string): PowerLog {
  const gpus = new Map<string | undefined, Samples>();
  let [lastMinute, start] = ["", 0];
  for (const [, minute = "", second, gpu, watts] of text.matchAll(LINE)) {
    if (minute !== lastMinute) {
      lastMinute = minute;
      start =
        Date.parse(`${minute.replaceAll("/", "-").replace(" ", "T")}Z`) / 1000;
    }
    let samples = gpus.get(gpu);
    if (!samples) gpus.set(gpu, (samples = { seconds: [], watts: [] }));
    samples.seconds.push(start + Number(second));
    samples.watts.push(Number(watts));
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
  { seconds, watts }: Samples,
  start: number,
  end: number,
): number | undefined {
  const [from, to] = [firstFrom(seconds, start), firstFrom(seconds, end)];
  const times = [start, ...seconds.slice(from, to), end];
  const hasGap = times.some(
    (time, at) => time - (times[at - 1] ?? time) > LONGEST_GAP,
  );
  if (hasGap || from === to) return undefined;
  return sum(watts.slice(from, to)) / (to - from);
}

function firstFrom(times: readonly number[], seconds: number): number {
  let [low, high] = [0, times.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (Number(times[middle]) < seconds) low = middle + 1;
    else high = middle;
  }
  return low;
}
