// A point's status: its record's, or for a run without records, what its result and its job say.
import { basename } from "node:path";
import { numberOf, textOf, type Fields } from "../formats/stored/values.js";
import { totalThroughput } from "./figures.js";
import { missingPartOf } from "./resumed.js";
import type { Result, Run } from "./runs.js";
import { causeOf, hasEndedEarly, isActive, lowScoreOf } from "./state.js";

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

function failed(reason: string): Verdict {
  return { status: "failed", reason, isValid: false };
}

/** `entry` is the point in `status.json`. */
export function verdictOf(
  run: Run,
  { path, result, record }: Result,
  requested: number | undefined,
  entry: Fields | undefined,
  isPlanned: boolean,
): Verdict {
  if (!path && !record) return absentVerdict(run, entry);
  const { isUnreadable, points } = run.status;
  // A record is the job's verdict, but for a score that came after it.
  if (isUnreadable && (!record || run.plan.eval)) return rejected(causeOf(run));
  const lowScore = lowScoreOf(run);
  if (lowScore) return failed(lowScore);
  if (
    isPlanned &&
    !record &&
    !entry &&
    Array.isArray(points) &&
    hasEndedEarly(run)
  )
    return failed("the run ended before it had judged the result");
  return (
    recordedVerdict(record, entry) ?? summaryVerdict(result, requested, entry)
  );
}

function absentVerdict(run: Run, entry: Fields | undefined): Verdict {
  if (entry?.state === "failed") return rejected(entry.reason);
  if (entry?.status === "unmeasured")
    return {
      status: "unmeasured",
      reason: textOf(entry.reason),
      isValid: false,
    };
  if (entry) return failed("its result is missing, or cannot be read");
  const earlier = missingPartOf(run);
  if (earlier)
    return failed(
      `it has no result here, and the earlier run ${basename(earlier)} is gone`,
    );
  return failed(
    isActive(run)
      ? "it has no result yet"
      : "the run ended before it had a result",
  );
}

/** The entry repeats the status of a record that is lost. */
function recordedVerdict(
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

function summaryVerdict(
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
