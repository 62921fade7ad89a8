// The jobs and hosts of two states of out/, side by side.
import { isDeepStrictEqual } from "node:util";
import { diagnose, type Diagnostic } from "../diagnostics/diagnostic.js";
import { byName, distinct } from "../formats/stored/lists.js";
import { planFault } from "../formats/stored/plan.js";
import { fieldsOf, parseJson, type Fields } from "../formats/stored/values.js";
import { HIDDEN, withoutSecrets } from "../recipe/secrets.js";
import type { Change } from "./change.js";
import { diffCodes } from "./codes.js";
import type { Snapshot } from "./snapshot.js";
import { both, type Pair } from "./values.js";

export interface Unit {
  readonly kind: "job" | "host";
  readonly name: string;
  /** Below out/. */
  readonly folder: string;
  readonly state: "added" | "removed" | "changed" | "same";
  /** The plans. */
  readonly before: Fields | undefined;
  readonly after: Fields | undefined;
}

export interface Units {
  readonly units: Unit[];
  /** Of plans that cannot be read, whose jobs and hosts are left out. */
  readonly faults: Diagnostic[];
}

const PLAN = /^((job|host)s\/([^/]+))\/plan\.json$/;

export function unitsOf(snapshots: Pair<Snapshot>): Units {
  const found: Units = { units: [], faults: [] };
  const paths = distinct(snapshots.flatMap(({ files }) => [...files.keys()]));
  for (const path of paths.filter((p) => PLAN.test(p)).sort(byName)) {
    const [, folder = "", word, name = ""] = PLAN.exec(path) ?? [];
    const kind = word === "job" ? "job" : "host";
    const read = both(snapshots, (side) => readPlan(side, path, kind));
    const faults = read.flatMap(({ fault }) => fault ?? []);
    const [before, after] = shownPlans(both(read, ({ plan }) => plan));
    const state = stateOf(before, after);
    if (faults.length > 0) found.faults.push(...faults);
    else found.units.push({ kind, name, folder, state, before, after });
  }
  return found;
}

function readPlan(
  { files, origin }: Snapshot,
  path: string,
  kind: Unit["kind"],
): { plan?: Fields; fault?: Diagnostic } {
  const file = files.get(path);
  if (!file) return {};
  const plan = parseJson(file.bytes.toString());
  const reason = planFault(plan, kind === "job" ? "processes" : "seats");
  if (!reason) return { plan: fieldsOf(plan) };
  const message = `cannot compare this plan: ${reason}`;
  const hint = "generate it again, with the latest rigsmith";
  const place = `${origin}/${path}`;
  return { fault: diagnose(diffCodes["bad-plan"], place, message, hint) };
}

/** An earlier release wrote secrets into its plans. That one has changed still shows. */
function shownPlans([before, after]: Pair<Fields | undefined>): Pair<
  Fields | undefined
> {
  const old = new Set<string>();
  return [
    withoutSecrets(before, ({ value }) => (old.add(value), HIDDEN)),
    withoutSecrets(after, ({ value }) =>
      old.size === 0 || old.has(value) ? HIDDEN : "<hidden, changed>",
    ),
  ];
}

function stateOf(before?: Fields, after?: Fields): Unit["state"] {
  if (!before) return "added";
  if (!after) return "removed";
  return isDeepStrictEqual(before, after) ? "same" : "changed";
}

/** Plans that differ never go without a line, even if only in the order of their flags. */
export function orNoDetail(scope: string, changes: Change[]): Change[] {
  const subject = "the order or spelling of entries in plan.json";
  return changes.length > 0
    ? changes
    : [{ scope, subject, before: undefined, after: undefined }];
}

export function bullets(lines: readonly string[]): string {
  return lines.map((line) => `- ${line}`).join("\n");
}
