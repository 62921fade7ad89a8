// The keys of a matrix of candidates, over the job that it extends.
import { posix } from "node:path";
import { ROLES, type Role } from "../../engines/role.js";
import { fewestNodes } from "../../jobs/plan/shape.js";
import type { Recipe } from "../../recipe/recipe.js";
import { childOf, filterKeys, treeAt } from "../../recipe/tree.js";
import { asTyped, type Keys } from "../../recipe/write.js";
import type { Layout, Question } from "./layouts.js";

const SIZE_KEYS = [
  "nodes",
  "workers",
  "tp",
  "pp",
  "dp",
  "enable-expert-parallel",
  "dp-attention",
  "spread",
];
/** Flags that only a half of a prefill/decode job has. */
const HAND_OVER = /^(?:kv-transfer-config|disaggregation-)/;

/** A role that the job lacks takes the flags and variables of its nearest kin. */
const KIN: Record<Role, Role> = {
  aggregated: "decode",
  prefill: "aggregated",
  decode: "aggregated",
};

/** Gives the job all three roles, with no sizes. */
export function sharedKeys(base: Recipe): Keys {
  const roles = ROLES.map((role) => {
    if (!base.has([role])) return [role, borrowed(base, KIN[role])] as const;
    const sizes = SIZE_KEYS.filter((key) => base.has([role, key]));
    return [role, Object.fromEntries(sizes.map((key) => [key, null]))] as const;
  });
  return {
    extends: posix.basename(base.file.path),
    ...Object.fromEntries(roles),
    "share-nodes": base.has(["share-nodes"]) ? null : undefined,
  };
}

function borrowed(base: Recipe, role: Role): Keys {
  const tree = treeAt(base.tree, [role]);
  if (tree?.kind !== "map") return {};
  const args = childOf(tree, "args");
  return {
    ...(asTyped(
      filterKeys(tree, (key) => key === "env" || key === "extra-args"),
    ) as Keys),
    args:
      args?.kind === "map"
        ? asTyped(filterKeys(args, (flag) => !HAND_OVER.test(flag)))
        : undefined,
  };
}

export function pointKeys(
  { config, gpusPerNode }: Question,
  { parts, gpus }: Layout,
): Keys {
  const keys: Keys = Object.fromEntries(ROLES.map((role) => [role, null]));
  let nodes = 0;
  for (const { role, engine, workers } of parts) {
    const { tp, pp, dp, expertParallel } = engine;
    nodes += fewestNodes(workers, engine.gpus, gpusPerNode);
    keys[role] = {
      workers: role === "aggregated" ? undefined : workers,
      tp,
      pp: pp > 1 ? pp : undefined,
      // Left out, it would fill the node.
      dp: expertParallel ? dp : undefined,
      "enable-expert-parallel": config.isMixtureOfExperts
        ? expertParallel
        : undefined,
    };
  }
  if (nodes > Math.ceil(gpus / gpusPerNode)) keys["share-nodes"] = true;
  return keys;
}

/** `allow` with one more code. A list replaces the one that it inherits, and a map adds to it. */
export function allowing(recipe: Recipe, id: string, reason: string): unknown {
  if (childOf(recipe.tree, "allow")?.kind === "map") return { [id]: reason };
  return [...new Set([...recipe.allowed().map((own) => own.id), id])];
}
