// Tells what a file in a results folder is.
import { MANIFEST } from "../output/manifest.js";
import { planFault } from "../formats/stored/plan.js";
import {
  fieldsOf,
  isFields,
  numberOf,
  parseJson,
  textOf,
  type Fields,
} from "../formats/stored/values.js";
import { withoutSecrets } from "../recipe/secrets.js";
import { resultsOfOtherClient } from "./other-clients.js";
import { POWER_LOG, readPowerLog, type PowerLog } from "./power.js";

export interface Score {
  readonly task: string;
  /** With its filter, as lm-eval names it: `exact_match,strict-match`. */
  readonly metric: string;
  readonly score: number;
  readonly stderr: number | null;
}

export type SideKind =
  "plan" | "status" | "submission" | "record" | "metadata" | "resume";

export type Content =
  | { readonly kind: SideKind; readonly fields: Fields }
  | { readonly kind: "point"; readonly record: Fields }
  | { readonly kind: "results"; readonly results: readonly Fields[] }
  | { readonly kind: "scores"; readonly scores: readonly Score[] }
  | { readonly kind: "power"; readonly samples: PowerLog }
  | { readonly kind: "unusable"; readonly reason: string }
  | { readonly kind: "foreign" | "ignored" };

export const SIDE_FILES = [
  "plan.json",
  "status.json",
  "submission.json",
  "record.json",
  "meta_env.json",
  "resume.json",
];

export function readContent(name: string, text: string): Content {
  if (name === MANIFEST) return { kind: "ignored" };
  if (POWER_LOG.test(name))
    return { kind: "power", samples: readPowerLog(text) };
  const values = parsePythonJson(text);
  if (!values) return unusable("it is cut short, or is not JSON");
  if (values.every(isResult)) {
    return { kind: "results", results: values.map(withoutLists) };
  }
  const fields = fieldsOf(values[0]);
  const results = resultsOfOtherClient(fields);
  if (results.length > 0) return { kind: "results", results };
  if (name === "plan.json") {
    const fault = planFault(fields, "processes");
    return fault
      ? unusable(fault)
      : { kind: "plan", fields: withoutSecrets(fields) };
  }
  if (name === "status.json" && typeof fields.state === "string") {
    return { kind: "status", fields };
  }
  if (name === "submission.json") return { kind: "submission", fields };
  if (name === "resume.json") return { kind: "resume", fields };
  if (name === "record.json") return { kind: "record", fields };
  if (name === "meta_env.json") return { kind: "metadata", fields };
  if (textOf(fields.status) && textOf(fields.result) && "figures" in fields)
    return { kind: "point", record: fields };
  const scores = scoresOf(fields);
  return scores.length > 0 ? { kind: "scores", scores } : { kind: "foreign" };
}

function unusable(reason: string): Content {
  return { kind: "unusable", reason };
}

/** Python writes `NaN` and `Infinity` bare, and `--append-result` writes a document a line. */
function parsePythonJson(text: string): unknown[] | undefined {
  const plain = parseJson(text);
  if (plain !== undefined) return [plain];
  const repaired = text.replaceAll(
    /"[^"\\]*(?:\\.[^"\\]*)*"?|(-?Infinity|NaN)/g,
    (whole, word?: string) => (word ? "null" : whole),
  );
  const whole = parseJson(repaired);
  if (whole !== undefined) return [whole];
  const lines = repaired.trim().split(/\s*\n/).map(parseJson);
  return lines.every(isFields) ? lines : undefined;
}

function isResult(value: unknown): value is Fields {
  const { output_throughput: output, total_token_throughput: total } =
    fieldsOf(value);
  const given = [output, total].filter((figure) => figure !== undefined);
  return (
    given.length > 0 &&
    given.every((figure) => figure === null || typeof figure === "number")
  );
}

/** With `--save-detailed`, the lists of one result can take hundreds of megabytes. */
function withoutLists(result: Fields): Fields {
  if (!Object.values(result).some(Array.isArray)) return result;
  return Object.fromEntries(
    Object.entries(result).filter(([, value]) => !Array.isArray(value)),
  );
}

function scoresOf({ results }: Fields): Score[] {
  return Object.entries(fieldsOf(results)).flatMap(([task, figures]) =>
    Object.entries(fieldsOf(figures)).flatMap(([metric, value]) => {
      const score = numberOf(value);
      const isScore = metric.includes(",") && !metric.includes("_stderr,");
      if (score === undefined || !isScore) return [];
      const stderr = fieldsOf(figures)[metric.replace(",", "_stderr,")];
      return { task, metric, score, stderr: numberOf(stderr) ?? null };
    }),
  );
}
