// The keys of a job that mean nothing in a pod.
import { PLACING_VARIABLE } from "../../../engines/environment.js";
import { ROLES } from "../../../engines/role.js";
import type { Recipe } from "../../../recipe/recipe.js";
import { childOf, type MapTree, type Path } from "../../../recipe/tree.js";
import type { ReadSettings } from "../../schema/job.js";
import { kubernetesSchema, type KubernetesSettings } from "./schema.js";

export interface ForeignKey {
  readonly path: Path;
  /** Why it means nothing, as a clause. */
  readonly reason: string;
  /** Set where the job would run differently without it: what to do, beside removing it. */
  readonly instead?: string;
}

/** Beside the job, these have an `env`. */
export const OWNERS: readonly string[] = ["router", ...ROLES];

const keys = (
  dotted: string[],
  reason: string,
  instead?: string,
): ForeignKey[] =>
  dotted.map((key) => ({ path: key.split("."), reason, instead }));

const FOREIGN_KEYS: ForeignKey[] = [
  ...keys(["slurm"], "nothing is submitted to Slurm"),
  ...keys(["logs-dir"], "the cluster keeps a pod's logs"),
  ...keys(["cache-dir"], "a pod's compile caches end with it"),
  ...keys(["network"], "pods reach each other on `eth0`"),
  ...keys(
    ["container.runtime", "container.options"],
    "the cluster runs the image",
  ),
  ...keys(
    ["container.programs"],
    "a router's programs come from `kubernetes.images`",
  ),
  ...keys(
    ["share-nodes", ...ROLES.map((role) => `${role}.spread`)],
    "the scheduler places the pods",
  ),
  ...keys(
    ["timeouts.benchmark", "timeouts.eval", "timeouts.stall"],
    "only probes watch a pod",
  ),
  ...keys(["router.listen"], "`kubernetes.expose` says who reaches the model"),
  ...keys(["router.admin-listen"], "the admin pages stay inside their pod"),
  ...keys(
    ["router.affinity-header"],
    "a Service reads no header",
    "keep to one replica of the router",
  ),
  ...keys(
    ["container.mounts"],
    "a pod has none of the node's folders",
    "put the files on `kubernetes.model-volume`",
  ),
  ...keys(
    ["setup-script"],
    "a pod runs its image as it is",
    "build its steps into the image",
  ),
  ...keys(
    ["services"],
    "no supervisor starts helpers",
    "deploy them beside the job",
  ),
  ...keys(
    ["benchmark", "benchmarks", "eval"],
    "a job there only serves",
    "measure on Slurm or with `run.sh`, and give this job `serve: {}`",
  ),
];

/**
 * Those that a recipe has. A job's cluster is the first layer; what lies between it and the choice of
 * cluster was written for another, and is left out where that changes no program.
 */
export function foreignKeysOf(
  recipe: Recipe,
): Record<"refused" | "leftOut", ForeignKey[]> {
  const given = FOREIGN_KEYS.filter(({ path }) => recipe.has(path));
  const leftOut = given.filter(({ path, instead }) => {
    const layer = recipe.layerOf(path);
    return !instead && layer > 0 && layer < recipe.layerOf(["cluster"]);
  });
  return { refused: given.filter((key) => !leftOut.includes(key)), leftOut };
}

/** A job's layers, less the variables with which those that were written for another cluster placed its processes there. */
export function podLayers(own: readonly MapTree[]): {
  layers: MapTree[];
  leftOut: Path[];
} {
  const names = own.map((layer) => {
    const name = childOf(layer, "cluster");
    return name?.kind === "scalar" ? name.text : undefined;
  });
  const cluster = names.findLast(Boolean);
  const other = names.findLastIndex((name) => name && name !== cluster);
  const moved = other < 0 ? 0 : names.indexOf(cluster, other);
  const leftOut: Path[] = [];
  const strip = (tree: MapTree, path: Path): MapTree => {
    const entries = new Map(tree.entries);
    for (const [key, entry] of tree.entries) {
      const { value } = entry;
      if (path.at(-1) !== "env") {
        if (value.kind === "map" && (key === "env" || OWNERS.includes(key)))
          entries.set(key, { ...entry, value: strip(value, [...path, key]) });
      } else if (PLACING_VARIABLE.test(key)) {
        entries.delete(key);
        leftOut.push([...path, key]);
      }
    }
    return { ...tree, entries };
  };
  const layers = own.map((layer, at) =>
    at < moved ? strip(layer, []) : layer,
  );
  return { layers, leftOut };
}

/** The settings as the plan of a job in pods must read them. */
export function podSettings(
  read: ReadSettings,
): ReadSettings & { kubernetes: KubernetesSettings } {
  return {
    ...read,
    kubernetes: kubernetesOf(read),
    container: { image: read.container?.image },
    network: undefined,
    "cache-dir": undefined,
    router: { ...read.router, listen: "0.0.0.0", "admin-listen": "127.0.0.1" },
  };
}

export function kubernetesOf({
  kubernetes,
  gpu,
}: ReadSettings): KubernetesSettings {
  const settings = kubernetes ?? kubernetesSchema.parse({});
  const resource = `${gpu?.vendor ?? "nvidia"}.com/gpu`;
  return { ...settings, "gpu-resource": settings["gpu-resource"] ?? resource };
}
