import type { Diagnostic } from "../diagnostics/diagnostic.js";
import type { Project } from "./load.js";

export interface ProjectPlan {
  /** Of loading and planning together. With an error among them, the plans are not to be used. */
  readonly diagnostics: readonly Diagnostic[];
}

export function planProject(project: Project): ProjectPlan {
  return { diagnostics: project.log.list() };
}
