// Names and labels that are valid for any job.
import { createHash } from "node:crypto";
import { ROLES } from "../../../../engines/role.js";
import type { Job } from "../../../load.js";
import type { Labels } from "./types.js";

// A StatefulSet's name has at most 52 characters. A LeaderWorkerSet makes `NAME-aggregated-4095`.
const LONGEST = 36;
const DIGITS = 6;
const VALID = /^[a-z](?:[a-z\d-]*[a-z\d])?$/;

export function digestOf(value: unknown, digits = 16): string {
  const text = JSON.stringify(value);
  return createHash("sha256").update(text).digest("hex").slice(0, digits);
}

/** The job's own where that is valid. Else a digest keeps it apart from those of other jobs. */
export function nameOf({ recipe: { name } }: Job): string {
  if (VALID.test(name) && name.length <= LONGEST) return name;
  const stem = name
    .toLowerCase()
    .replaceAll(/[^a-z\d]+/g, "-")
    .replace(/^(?![a-z])-?/, "job-")
    .slice(0, LONGEST - DIGITS - 1)
    .replace(/-$/, "");
  return `${stem}-${digestOf(name, DIGITS)}`;
}

/** Another job's LeaderWorkerSet makes a Service of its own name, which ends in a role. */
export function serviceNameOf(job: Job): string {
  const name = nameOf(job);
  return ROLES.some((role) => name.endsWith(`-${role}`))
    ? `${name}-${digestOf(name, DIGITS)}`
    : name;
}

/** `program` tells the pods that take requests from followers and routers. */
export function labelsOf(
  job: Job,
  { component, program }: { component?: string; program?: string } = {},
): Labels {
  return {
    "app.kubernetes.io/instance": nameOf(job),
    ...(component && { "app.kubernetes.io/component": component }),
    ...(program && { "app.kubernetes.io/name": program }),
  };
}

export function pairsOf(labels: Labels): string[] {
  return Object.entries(labels).map(([key, value]) => `${key}=${value}`);
}
