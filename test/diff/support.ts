import { renderedSnapshot } from "../../src/diff/snapshot.js";
import { summarize } from "../../src/diff/summary.js";
import type { FileMap } from "../../src/output/files.js";
import { renderFiles, type Files } from "../support/project.js";

export const CLUSTER = {
  "gpus-per-node": 8,
  slurm: { time_limit: "02:00:00" },
};

export function job(seqs: number, more: object = {}) {
  return {
    cluster: "c",
    model: { name: "org/model", path: "/models/m" },
    prefill: { nodes: 1 },
    decode: { nodes: 2, args: { "max-num-seqs": seqs } },
    benchmark: { isl: 128, osl: 32, concurrency: [4, 8] },
    ...more,
  };
}

export function project(
  jobs: Record<string, object>,
  cluster: object = CLUSTER,
): Files {
  const files = Object.entries(jobs).map(([n, j]) => [
    `recipes/jobs/${n}.yaml`,
    j,
  ]);
  return { "recipes/clusters/c.yaml": cluster, ...Object.fromEntries(files) };
}

export function summaryOfOut(before: FileMap, after: FileMap) {
  return summarize([renderedSnapshot(before), renderedSnapshot(after)])
    .markdown;
}

export function summaryOf(before: Files, after: Files) {
  return summaryOfOut(renderFiles(before), renderFiles(after));
}

/** A copy of `out` with one plan edited. */
export function edited(
  out: FileMap,
  folder: string,
  edit: (plan: any) => void,
): FileMap {
  const path = `${folder}/plan.json`;
  const plan = JSON.parse(out.get(path)!.text);
  edit(plan);
  return new Map(out).set(path, { text: JSON.stringify(plan), mode: 0o644 });
}

export function bulletsOf(markdown: string) {
  return markdown.match(/(?<=^- ).*/gm) ?? [];
}
