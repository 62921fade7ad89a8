import { DiagnosticError, hasErrors } from "../diagnostics/diagnostic.js";
import { renderHost } from "../hosts/render/host.js";
import { TARGETS } from "../jobs/targets/index.js";
import { addFolder, type FileMap } from "../output/files.js";
import type { ProjectPlan } from "./plan.js";
import { topLevelFiles } from "./top-level.js";

/** The files of `out/`. Throws a `DiagnosticError` for a plan with errors. */
export function renderProject(plan: ProjectPlan): FileMap {
  if (hasErrors(plan.diagnostics)) {
    throw new DiagnosticError(...plan.diagnostics);
  }
  const isEmpty = plan.jobs.length + plan.hosts.length === 0;
  const files: FileMap = isEmpty ? new Map() : topLevelFiles();
  for (const job of plan.jobs) {
    addFolder(files, `jobs/${job.name}`, TARGETS[job.target].render(job));
  }
  for (const host of plan.hosts) {
    addFolder(files, `hosts/${host.host.name}`, renderHost(host));
  }
  return files;
}
