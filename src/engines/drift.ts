// What a README says of the engine settings that differ from those that were measured.
import { markdownCode, markdownTable } from "../formats/markdown.js";

export interface Drift {
  /** The job that it comes from. */
  readonly job: string;
  readonly changes: readonly {
    /** A role, or empty. */
    readonly scope: string;
    readonly subject: string;
    /** Undefined where it is absent, and empty for a flag with no value. */
    readonly before: string | undefined;
    readonly after: string | undefined;
  }[];
}

export function driftMarkdown({ job, changes }: Drift): string {
  const opening = `Apart from addresses and ports, the engine settings`;
  if (changes.length === 0)
    return `${opening} are those of ${markdownCode(job)}.`;
  const cell = (value: string | undefined): string =>
    value === undefined ? "not set" : value ? markdownCode(value) : "set";
  const table = markdownTable(
    ["Setting", "Measured", "Served"],
    changes.map(({ scope, subject, before, after }) => [
      [scope, subject && markdownCode(subject)].filter(Boolean).join(": "),
      cell(before),
      cell(after),
    ]),
  );
  return `${opening} differ from those of ${markdownCode(job)} in these:\n\n${table}`;
}

export function driftSection(drift: Drift | undefined): string[] {
  return drift ? ["## Drift from what was measured", driftMarkdown(drift)] : [];
}
