import { join } from "node:path";
import { expect } from "vitest";
import { DiagnosticLog } from "../../src/diagnostics/log.js";
import { importSrtSlurm } from "../../src/jobs/import/import.js";
import { loadFrom } from "../../src/project/load.js";
import { planProject } from "../../src/project/plan.js";
import { renderProject } from "../../src/project/render.js";
import { folderDisk } from "../../src/recipe/disk.js";
import { readTree, tempProject, type Files } from "../support/project.js";

interface Process {
  role: string;
  worker: number;
  node: number;
  gpus: number[];
  argv: string[];
  env: Record<string, string>;
}

/** A source with one aggregated engine. */
export function aggregated(args: object = {}, rest: object = {}) {
  return {
    model: { path: "example/tiny", container: "example/vllm:1" },
    roles: { agg: { nodes: 1, workers: 1, args } },
    ...rest,
  };
}

export function tryImport(
  source: Files[string],
  files: Files = {},
  router?: string,
) {
  const dir = tempProject({ "old.yaml": source, ...files });
  const result = importSrtSlurm(dir, [join(dir, "old.yaml")], {
    cluster: "c",
    router,
  });
  return { dir, ...result };
}

/** Imports a source that must then generate. */
export function imported(
  source: Files[string],
  files: Files = {},
  router?: string,
) {
  const { dir, written, refusals } = tryImport(source, files, router);
  expect(refusals).toEqual([]);
  const project = planProject(loadFrom(folderDisk(dir), new DiagnosticLog()));
  const stored = renderProject(project).get("jobs/old/plan.json")!.text;
  const { nodes, processes } = JSON.parse(stored) as {
    nodes: number;
    processes: Process[];
  };
  return {
    text: readTree(dir)["recipes/jobs/old.yaml"]!,
    notes: written.at(-1)!.notes.join(" ").replaceAll(/ +/g, " "),
    job: project.jobs[0]!,
    plan: JSON.parse(stored),
    nodes,
    processes,
    argv: processes[0]!.argv,
  };
}

export function valueOf(argv: string[], flag: string) {
  return argv.includes(flag) ? argv[argv.indexOf(flag) + 1] : undefined;
}
