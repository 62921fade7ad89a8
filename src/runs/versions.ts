// What a run's record.json says that it ran on.
import { distinct, groupsOf } from "../formats/stored/lists.js";
import {
  fieldsOf,
  recordsOf,
  textOf,
  type Fields,
} from "../formats/stored/values.js";
import type { Run } from "./runs.js";

/** Each once for the run, not for each process or node. Undefined for a run with no record. */
export function versionsOf({ record }: Run): Fields | undefined {
  if (!record.format) return undefined;
  const nodes = recordsOf(record.nodes);
  const programs = groupsOf(
    Object.entries(fieldsOf(record.versions)).map(([name, version]) => ({
      program: name.replace(/-[\d.]+$/, ""),
      version,
    })),
    ({ program }) => program,
  );
  return {
    ...Object.fromEntries(
      programs.map((alike) => [
        alike[0].program,
        inWords(alike.map(({ version }) => version)),
      ]),
    ),
    "image modified": textOf(fieldsOf(record.image).modified),
    GPU: inWords(
      nodes.flatMap(({ gpus }) => recordsOf(gpus).map(({ name }) => name)),
    ),
    driver: inWords(nodes.map(({ driver }) => driver)),
    kernel: inWords(nodes.map(({ kernel }) => kernel)),
  };
}

function inWords(values: readonly unknown[]): string | undefined {
  return textOf(
    distinct(values.flatMap((value) => textOf(value) ?? []))
      .sort()
      .join(", "),
  );
}
