// A point's status: its record's, or for a run without records, what its result and its job say.
import { numberOf, textOf, type Fields } from "../formats/stored/values.js";
import { totalThroughput } from "./figures.js";

const STATUSES = [
  "ok",
  "partial",
  "overloaded",
  "distorted",
  "unmeasured",
  "failed",
] as const;

export interface Verdict {
  readonly status: (typeof STATUSES)[number];
  readonly reason: string | undefined;
  /** Whether its figures can be compared: a few lost requests leave them so. */
  readonly isValid: boolean;
}

/** As a job's default `min-completed`, for results that no job has judged. */
const ENOUGH_COMPLETED = 0.95;

export function failed(reason: string): Verdict {
  return { status: "failed", reason, isValid: false };
}

/** `entry` is the point in `status.json`, which repeats the record's status. */
export function recordedVerdict(
  record: Fields | undefined,
  entry: Fields | undefined,
): Verdict | undefined {
  const { status: written, reason } = record ?? entry ?? {};
  if (!textOf(written)) return undefined;
  const status = STATUSES.find((known) => known === written) ?? "failed";
  const saysWhy = status === "overloaded" || status === "distorted";
  if (entry?.state === "failed" && !saysWhy)
    return rejected(entry.reason ?? reason);
  return {
    status,
    reason: textOf(reason),
    isValid: status === "ok" || status === "partial",
  };
}

export function summaryVerdict(
  result: Fields,
  requested: number | undefined,
  entry: Fields | undefined,
): Verdict {
  const completed = numberOf(result.completed);
  const share = Number(completed) / Number(requested);
  const loss =
    completed === 0
      ? "no request completed"
      : share < 1
        ? `${completed} of ${requested} requests completed`
        : undefined;
  if (entry?.state === "failed") return rejected(entry.reason ?? loss);
  if (completed === 0 || !totalThroughput(result))
    return failed(loss ?? "no throughput was measured");
  return {
    status: loss ? "partial" : "ok",
    reason: loss,
    isValid: !loss || entry !== undefined || share >= ENOUGH_COMPLETED,
  };
}

function rejected(reason: unknown): Verdict {
  return failed(textOf(reason) ?? "the job rejected it");
}
