import { DiagnosticError, hasErrors } from "../../diagnostics/diagnostic.js";
import { DiagnosticLog } from "../../diagnostics/log.js";
import type { Disk } from "../../recipe/disk.js";
import { RecipeReader } from "../../recipe/reader.js";
import { readRecipe } from "../../recipe/validate.js";
import { clusterSchema } from "../schema/cluster.js";
import { recipeText } from "./layout.js";

/** The cluster that recipes are imported into. */
export interface Cluster {
  readonly name: string;
  readonly path: string;
  /** Undefined until the cluster has a file. */
  readonly gpusPerNode: number | undefined;
  readonly runtime: string | undefined;
  readonly hasImage: boolean;
}

export const NEW_CLUSTER_ADVICE = [
  "The runtime is Pyxis, as under srt-slurm. An engine's stock image lacks the router's programs:",
  "mount epp, pd-sidecar and envoy (for Dynamo, etcd and nats-server) with `container.programs`.",
  "The partition, account, mounts and `logs-dir` of your site belong in this file too.",
];

/** The project's cluster of that name, or the one to write. Throws where its file has errors. */
export function openCluster(disk: Disk, name: string): Cluster {
  const found = findRecipe(disk, "clusters", name);
  if (!found) {
    const path = `recipes/clusters/${name}.yaml`;
    const container = { runtime: "pyxis", hasImage: false };
    return { name, path, gpusPerNode: undefined, ...container };
  }
  const log = new DiagnosticLog();
  const recipe = new RecipeReader(disk, log).open(found.path, clusterSchema);
  const settings = recipe && readRecipe(recipe, clusterSchema);
  if (!settings || hasErrors(log.list())) {
    throw new DiagnosticError(...log.list());
  }
  return {
    ...found,
    gpusPerNode: settings["gpus-per-node"],
    runtime: settings.container?.runtime,
    hasImage: settings.container?.image !== undefined,
  };
}

export function clusterText({ gpusPerNode, runtime }: Cluster): string {
  return recipeText(NEW_CLUSTER_ADVICE, [
    { "gpus-per-node": gpusPerNode, container: { runtime } },
  ]);
}

/** The recipe that already has a name, whatever its case and extension. */
export function findRecipe(
  disk: Disk,
  folder: "clusters" | "jobs",
  wanted: string,
): { name: string; path: string } | undefined {
  const recipes = new RecipeReader(disk, new DiagnosticLog()).list(folder);
  for (const [name, path] of recipes) {
    if (name.toLowerCase() === wanted.toLowerCase()) return { name, path };
  }
  return undefined;
}
