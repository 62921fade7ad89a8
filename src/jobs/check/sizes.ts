// Why a job's engines cannot be placed, and the GPUs that they leave idle.
import { ROLES, type Role } from "../../engines/role.js";
import { grouped, listed, plural } from "../../formats/plain.js";
import { recipeCodes } from "../../recipe/codes.js";
import { LIMITS } from "../../recipe/limits.js";
import type { Recipe } from "../../recipe/recipe.js";
import { treeAt, type Path } from "../../recipe/tree.js";
import { workloadsOf } from "../../services/workload.js";
import { jobCodes } from "../codes.js";
import type { Job } from "../load.js";
import type { Layout } from "../plan/placement.js";
import {
  engineSize,
  fewestNodes,
  hasWholeRoleSet,
  splitsReplicas,
  type RoleDemand,
} from "../plan/shape.js";
import type { Draft, SizedJob } from "../plan/types.js";

export function checkSizes({ job, demands, layout }: Draft): void {
  const { recipe, gpusPerNode } = job;
  if (!hasWholeRoleSet(job)) reportRoleSet(job);
  if (gpusPerNode === undefined) return;
  for (const demand of demands) {
    if (demand.obstacle)
      OBSTACLES[demand.obstacle](recipe, demand, gpusPerNode);
  }
  if (layout) checkLayout(recipe, demands, layout, gpusPerNode);
}

/** False, after a report, where the jobs have too many nodes in all to be planned. */
export function checkProjectSize(jobs: readonly SizedJob[]): boolean {
  let nodes = 0;
  const excess = jobs.find(({ demands }) => {
    for (const demand of demands) nodes += demand.obstacle ? 0 : demand.nodes;
    return nodes > LIMITS.projectNodes;
  });
  excess?.job.recipe.report(
    recipeCodes["over-limit"],
    [],
    `the project's jobs go past the limit of ${grouped(LIMITS.projectNodes)} nodes in all`,
    "split it into several projects",
  );
  return !excess;
}

type Report = (recipe: Recipe, demand: RoleDemand, gpusPerNode: number) => void;

const OBSTACLES: Record<NonNullable<RoleDemand["obstacle"]>, Report> = {
  "over-limit"(recipe, { shape, nodes }) {
    const excess =
      nodes > LIMITS.nodes
        ? `${plural(nodes, "node")}, past the limit of ${grouped(LIMITS.nodes)}`
        : `${grouped(shape.workers * shape.span)} processes, past the limit of ${grouped(LIMITS.processes)}`;
    recipe.report(
      recipeCodes["over-limit"],
      sizeSetting(recipe, shape.role),
      `${shape.role} would have ${excess}`,
      "check `nodes`, `workers` and the parallel sizes",
    );
  },

  "too-few-nodes"(recipe, { shape, nodes }, gpusPerNode) {
    const { role, workers, gpus } = shape;
    const needed = fewestNodes(workers, gpus, gpusPerNode);
    const available = `${plural(nodes, "node")} of ${gpusPerNode} GPUs (${grouped(nodes * gpusPerNode)} in all)`;
    recipe.report(
      jobCodes["does-not-fit"],
      sizeSetting(recipe, role),
      `${role} has ${available}, too few for ${plural(workers, "engine")} of ${engineSize(shape)}`,
      `set \`nodes: ${needed}\`, or make the engines smaller or fewer`,
    );
  },

  "uneven-span"(recipe, { shape }, gpusPerNode) {
    const { role } = shape;
    const key = splitsReplicas(shape, gpusPerNode)
      ? "tp"
      : recipe.has([role, "dp"])
        ? "dp"
        : "workers";
    recipe.report(
      jobCodes["uneven-span"],
      [role, key],
      `${role === "aggregated" ? "an" : "a"} ${role} engine of ${engineSize(shape)} would span nodes of ${gpusPerNode} GPUs unevenly`,
      key === "workers"
        ? "make `nodes` a multiple of `workers`, or set `dp`"
        : `make the engine a multiple of ${gpusPerNode} GPUs, and tp × pp a divisor or a multiple of ${gpusPerNode}`,
    );
  },
};

/** The size to blame for a role's shape: of those set nearest the job, the first. */
function sizeSetting(recipe: Recipe, role: Role): Path {
  return ["tp", "dp", "pp", "workers", "nodes"]
    .map((key) => [role, key])
    .reduce((a, b) => (recipe.layerOf(b) > recipe.layerOf(a) ? b : a));
}

function reportRoleSet({ recipe, roles, settings }: Job): void {
  const names = roles.map(({ role }) => role);
  const absent = ROLES.filter((role) => !names.includes(role));
  if (!recipe.isValid(...absent.map((role) => [role]))) return;
  const partner = names[0] === "prefill" ? "decode" : "prefill";
  const removed =
    names.length === 1 && treeAt(recipe.tree, [partner]) && partner;
  const given = listed(names.map((name) => `\`${name}\``)) || "no role";
  const isQuestion =
    names.length === 0 &&
    workloadsOf(recipe, settings).some((own) => own.settings.slo);
  recipe.report(
    jobCodes["bad-roles"],
    removed ? [removed] : names.slice(-1),
    `the job has ${given}${names.length === 1 ? " alone" : ""}`,
    removed
      ? `\`${removed}\` without a value removes the role: give it keys, or \`{}\` for its defaults`
      : `give it both \`prefill\` and \`decode\`, or else \`aggregated\` alone${isQuestion ? `, or let \`rigsmith candidates ${recipe.name}\` write its layouts` : ""}`,
  );
}

function checkLayout(
  recipe: Recipe,
  demands: readonly RoleDemand[],
  { nodes, placements, held }: Layout,
  gpusPerNode: number,
): void {
  const unused = ({ shape, nodes: own }: RoleDemand): number =>
    own * gpusPerNode - shape.workers * shape.gpus;
  const { shape } = demands.reduce((a, b) => (unused(b) > unused(a) ? b : a));
  if (nodes > LIMITS.nodes) {
    recipe.report(
      recipeCodes["over-limit"],
      [shape.role, "nodes"],
      `the job would have ${plural(nodes, "node")}, past the limit of ${grouped(LIMITS.nodes)}`,
      "check each role's `nodes`",
    );
    return;
  }
  const idle = placements.reduce((left, { gpus }) => left - gpus.length, held);
  if (idle > 0) {
    recipe.report(
      jobCodes["idle-gpus"],
      sizeSetting(recipe, shape.role),
      `${grouped(idle)} of the job's ${grouped(held)} GPUs stay idle: ${shape.role} has ${plural(shape.workers, "engine")} of ${engineSize(shape)}, on nodes of ${gpusPerNode}`,
      "change `nodes`, `workers` or the parallel sizes, set `share-nodes: true`, or add `allow: [idle-gpus]`",
    );
  }
}
