import { DiagnosticError, hasErrors } from "../diagnostics/diagnostic.js";
import type { FileMap } from "../output/files.js";
import type { ProjectPlan } from "./plan.js";

/** The files of `out/`. Throws a `DiagnosticError` for a plan with errors. */
export function renderProject(plan: ProjectPlan): FileMap {
  if (hasErrors(plan.diagnostics)) {
    throw new DiagnosticError(...plan.diagnostics);
  }
  const files: FileMap = new Map();
  return files;
}
