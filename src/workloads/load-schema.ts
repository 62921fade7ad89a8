// The keys that say how hard a workload presses, and the target that it is held to.
import * as z from "zod";
import { listed } from "../formats/plain.js";
import * as field from "../recipe/fields.js";
import {
  Refusal,
  ambiguous,
  badValue,
  readLatency,
} from "../recipe/scalars.js";

export const CONCURRENCY = { min: 1, max: 1_000_000 };
const RATE = { min: 0, aboveMin: true };
const WITHIN = 0.1;

export interface SearchRange {
  readonly min?: number;
  readonly max?: number;
  readonly within: number;
}

export interface Search extends SearchRange {
  readonly over: "concurrency" | "request-rate";
}

function searchOf(
  load: z.ZodType<number, number>,
  min: string,
  max: string,
): z.ZodType<
  SearchRange,
  { search: { min?: number; max?: number; within?: number | string } }
> {
  const range = z.strictObject({
    min: load.optional().describe(`The lowest load to try. Default: ${min}.`),
    max: load.optional().describe(`The highest load to try. Default: ${max}.`),
    within: field
      .share({ min: 0.01, max: 1 })
      .default(WITHIN)
      .describe(
        "The search ends once a load at most this much above its answer has missed.",
      ),
  });
  return z
    .strictObject({ search: range.describe("Bounds the search.") })
    .transform(({ search }): SearchRange => search);
}

/** Reads the word `search`, and leaves numbers to `read`. */
function orSearch<Loads>(
  read: (typed: string) => Loads | Refusal,
): (typed: string) => Loads | SearchRange | Refusal {
  return (typed) => {
    if (typed.trim().toLowerCase() === "search") return { within: WITHIN };
    const loads = read(typed);
    return loads instanceof Refusal && !/\d/.test(typed)
      ? new Refusal(loads.code, loads.reason, "give numbers, or `search`")
      : loads;
  };
}

function readSweep(typed: string): number[] | Refusal {
  if (/,0\d\d(?!\d)|^\d,\d{3}$/.test(typed.trim())) {
    return ambiguous(
      `is \`${typed}\`, which could be one number or two`,
      "write one number without a comma, or a list in brackets",
    );
  }
  const points = typed
    .trim()
    .split(/\s*[x×,\s]\s*/i)
    .map((part) => field.readInteger(part, CONCURRENCY));
  return points.find((p) => p instanceof Refusal) ?? (points as number[]);
}

function eachOnce(what: string) {
  return (loads: unknown, context: z.RefinementCtx): void => {
    const list = Array.isArray(loads) ? (loads as number[]) : [];
    const twice = list.find((load, at) => list.indexOf(load) !== at);
    if (twice === undefined) return;
    const refusal = badValue(
      `has ${twice} twice, and the second result would overwrite the first`,
      `list each ${what} once`,
    );
    context.addIssue({ code: "custom", params: { refusal } });
  };
}

export const concurrencies = z
  .union([
    z.array(field.integer(CONCURRENCY)).min(1).max(1000),
    field.scalar<number[] | SearchRange, string | number>(
      "text such as `256x512`",
      orSearch(readSweep),
      { type: ["string", "integer"] },
    ),
    searchOf(field.integer(CONCURRENCY), "1", "16,384"),
  ])
  .superRefine(eachOnce("concurrency"));

export const rates = z
  .union([
    z.array(field.number(RATE)).min(1).max(1000),
    field.scalar<number | SearchRange, number | "search">(
      "a number",
      orSearch((typed) => field.readInRange(typed, RATE)),
      { type: ["number", "string"] },
    ),
    searchOf(field.number({ min: 0.001, max: 1_000_000 }), "0.1", "10,000"),
  ])
  .superRefine(eachOnce("rate"));

function latency(
  read: (typed: string) => number | Refusal,
): z.ZodType<number, string> {
  return field.scalar("a duration such as `30ms`", read, {
    title: "duration",
    type: "string",
  });
}

/** Nobody waits minutes for each token. */
function readTokenTime(typed: string): number | Refusal {
  return /^[\d.]+\s*m$/i.test(typed.trim())
    ? ambiguous(
        `is \`${typed}\`, which means minutes`,
        `for milliseconds, write \`${typed.trim()}s\``,
      )
    : readLatency(typed);
}

export const LIMITS = ["ttft", "tpot", "e2e"] as const;

export const sloSchema = z.strictObject({
  ttft: latency(readLatency)
    .optional()
    .describe("The longest wait for a request's first token, such as `2s`."),
  tpot: latency(readTokenTime)
    .optional()
    .describe(
      "The most that a request's later tokens may take on average, such as `30ms`.",
    ),
  e2e: latency(readLatency)
    .optional()
    .describe("The longest that a whole request may take."),
  attainment: field
    .share({ min: 0.5, max: 0.9999 })
    .default(0.95)
    .describe(
      "The share of requests that must meet every limit. No count of requests could prove 100%.",
    ),
});

/** Limits are in seconds. */
export type Slo = z.output<typeof sloSchema>;

export interface Loads {
  /** Those listed: none under a search of it, or where rates have no cap. */
  concurrency: number[];
  /** The one rate of a list of concurrencies. */
  "request-rate"?: number;
  /** A point for each, at each concurrency. */
  rates?: number[];
  search?: Search;
}

export function loadsOf(
  concurrency: number[] | SearchRange = [],
  rate?: number | number[] | SearchRange,
): Loads {
  const loads: Loads = Array.isArray(concurrency)
    ? { concurrency }
    : { concurrency: [], search: { over: "concurrency", ...concurrency } };
  if (rate === undefined) return loads;
  if (Array.isArray(rate)) return { ...loads, rates: rate };
  if (typeof rate === "object")
    return { search: { over: "request-rate", ...rate }, ...loads };
  return loads.concurrency.length > 0
    ? { ...loads, "request-rate": rate }
    : { ...loads, rates: [rate] };
}

/** Whether each point has a rate of its own. */
export function variesRate({ rates: given, search }: Loads): boolean {
  return given !== undefined || search?.over === "request-rate";
}

export function hasSeveralLoads(loads: Loads): boolean {
  const { concurrency, rates: given = [], search } = loads;
  return search !== undefined || concurrency.length > 1 || given.length > 1;
}

export function targetText(slo: Slo): string {
  const limits = LIMITS.flatMap((key) => {
    const seconds = slo[key];
    if (!seconds) return [];
    return `${key.toUpperCase()} ${seconds < 1 ? `${exact(seconds * 1000)} ms` : `${seconds} s`}`;
  });
  return `for ${percentText(slo.attainment)} of requests within ${listed(limits)}`;
}

const exact = (value: number): number => Number(value.toPrecision(12));
export const percentText = (share: number): string => `${exact(share * 100)}%`;
