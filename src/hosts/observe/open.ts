import {
  DiagnosticError,
  hasErrors,
  refuse,
} from "../../diagnostics/diagnostic.js";
import { didYouMean } from "../../diagnostics/suggest.js";
import { recipeCodes } from "../../recipe/codes.js";
import type { RecipeReader } from "../../recipe/reader.js";
import { loadHost } from "../load.js";
import type { SeatJobs } from "../seat-job.js";
import type { Host } from "../model.js";

/** Reads the jobs that seats name. */
export type JobsOf = (reader: RecipeReader) => SeatJobs;

/** One host, whose figures may still be missing. Throws a `DiagnosticError` if its file has other faults. */
export function openHost(
  reader: RecipeReader,
  name: string,
  jobsOf: JobsOf | undefined,
  observedPath?: string,
): Host {
  const paths = reader.list("hosts");
  const path = paths.get(name);
  if (!path) {
    refuse(
      recipeCodes["unknown-name"],
      `recipes/hosts/${name}.yaml`,
      `there is no host \`${name}\``,
      didYouMean(name, paths.keys()) ??
        "write its file with `rigsmith import compose`",
    );
  }
  const jobs = jobsOf?.(reader) ?? (() => undefined);
  const host = loadHost(reader, path, jobs, observedPath);
  const diagnostics = reader.log.list();
  if (host && !hasErrors(diagnostics)) return host;
  throw new DiagnosticError(...diagnostics);
}
