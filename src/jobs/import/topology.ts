// The source's engines, and the fewest keys that make the plan place them as srt-slurm does.
import { recipeCodes } from "../../recipe/codes.js";
import { LIMITS } from "../../recipe/limits.js";
import { grouped, plural } from "../../formats/plain.js";
import { placeEngines, type Layout } from "../plan/placement.js";
import { engineSize, fewestNodes, type RoleDemand } from "../plan/shape.js";
import type { EngineShape } from "../../engines/engine.js";
import type { Role } from "../../engines/role.js";
import { takeFlag, type SourceFlags } from "./flags.js";
import type { DataMap } from "./layout.js";
import type { Notes } from "./notes.js";
import type { Section, Setting } from "./section.js";
import type { EngineName, SourceRole } from "./source.js";

export interface Engines extends SourceRole {
  readonly flags: SourceFlags;
  readonly shape: EngineShape;
  /** False for a prefill that its router asks for one token. */
  readonly holdsAnswer: boolean;
}

export interface Topology {
  readonly nodes: number;
  readonly shareNodes: boolean;
  readonly demands: readonly RoleDemand[];
  /** The roles with a process that has a neighbour on its node. */
  readonly crowded: ReadonlySet<Role>;
}

/** Takes the parallel sizes out of `flags`. */
export function shapeOf(
  { role, workers, nodes, gpus: allotted }: SourceRole,
  flags: SourceFlags,
  engine: EngineName,
  gpusPerNode: number,
  notes: Notes,
): EngineShape {
  const given: Setting[] = [];
  const sizeOf: SizeOf = (name) => {
    const setting = takeFlag(flags, name)?.setting;
    if (setting) given.push(setting);
    return setting?.integer(1) ?? 1;
  };
  const share =
    allotted?.integer(0) ??
    (nodes && Math.floor((nodes * gpusPerNode) / workers));
  const sizes =
    engine === "vllm"
      ? vllmSizes(flags, sizeOf)
      : sglangSizes(flags, sizeOf, share, notes);
  const gpus = sizes.tp * sizes.pp * sizes.dp;
  if (workers * gpus > LIMITS.nodes * gpusPerNode) {
    const reason = `takes the role past the limit of ${grouped(LIMITS.nodes)} nodes`;
    const [largest] = given.sort((a, b) => b.integer(1) - a.integer(1));
    largest?.refuse(recipeCodes["over-limit"], reason);
  }
  const span = Math.ceil(gpus / gpusPerNode);
  const shape = { role, workers, ...sizes, gpus, span };
  if (allotted && allotted.integer(0) !== gpus) {
    const reason = `is ${allotted.text()}, but an engine gets the ${engineSize(shape)} that its flags use`;
    notes.add(allotted.name, reason);
  }
  return shape;
}

type SizeOf = (flag: string) => number;
type Sizes = Pick<
  EngineShape,
  "tp" | "pp" | "dp" | "expertParallel" | "dpAttention"
>;

function takeSwitch(flags: SourceFlags, name: string): boolean {
  const flag = takeFlag(flags, name);
  return flag?.value !== false && flag?.setting.boolean() === true;
}

function vllmSizes(flags: SourceFlags, sizeOf: SizeOf): Sizes {
  return {
    tp: sizeOf("tensor-parallel-size"),
    pp: sizeOf("pipeline-parallel-size"),
    dp: sizeOf("data-parallel-size"),
    expertParallel: takeSwitch(flags, "enable-expert-parallel"),
  };
}

/** Under data-parallel attention, SGLang's `--tp-size` counts the GPUs of all ranks, and a role's `tp` those of one. */
function sglangSizes(
  flags: SourceFlags,
  sizeOf: SizeOf,
  share: number | undefined,
  notes: Notes,
): Sizes {
  const ranksFlag =
    (flags.get("attn-dp-size")?.setting.integer(1) ?? 1) > 1
      ? "attn-dp-size"
      : "dp-size";
  const ranks = flags.get(ranksFlag)?.setting;
  const [all, pp, dp] = [
    sizeOf("tp-size"),
    sizeOf("pp-size"),
    sizeOf(ranksFlag),
  ];
  const isAsked =
    takeSwitch(flags, "enable-dp-attention") || ranksFlag === "attn-dp-size";
  const isImplied = !isAsked && share === all * pp && all % dp === 0;
  const dpAttention = dp > 1 && (isAsked || isImplied);
  if (dpAttention && isImplied)
    notes.add(
      "dp-attention",
      "turned on, since whole replicas would not fit the engine's GPUs",
    );
  if (isAsked && dp === 1)
    notes.add(
      "enable-dp-attention",
      "left out, since SGLang ignores it for one rank",
    );
  if (dpAttention && all % dp !== 0)
    ranks?.refuse(
      recipeCodes["bad-value"],
      `does not divide the tensor-parallel size of ${all}`,
    );
  const experts = flags.get("ep-size")?.setting.integer(1) ?? 1;
  if (experts === 1 || experts === all) flags.delete("ep-size");
  const tp = dpAttention ? all / dp : all;
  return { tp, pp, dp, expertParallel: experts > 1, dpAttention };
}

export function planTopology(
  engines: readonly Engines[],
  gpusPerNode: number,
  { resources, backend }: Record<"resources" | "backend", Section>,
  notes: Notes,
): Topology {
  const spreading = resources.take("spread_workers");
  const isSpread = spreading?.boolean() === true;
  const allotted = engines.reduce((sum, { nodes }) => sum + (nodes ?? NaN), 0);
  const layOut = (spread: boolean, share: boolean): Layout =>
    placeEngines(demandsOf(engines, gpusPerNode, spread), gpusPerNode, share);

  const mayShare =
    allowsColocation(backend) ||
    engines.some(({ nodes }) => nodes === 0) ||
    layOut(isSpread, false).nodes > allotted;
  const shareNodes = mayShare && mixesRoles(layOut(false, true));
  const spread = isSpread && !shareNodes;
  if (spreading && isSpread && shareNodes) {
    notes.add(spreading.name, "dropped, since the roles share nodes");
  }
  const layout = layOut(spread, shareNodes);
  if (allotted > 0 && layout.nodes !== allotted) {
    const reason = `the engines take ${plural(layout.nodes, "node")}, where the source counts ${allotted}`;
    notes.add("nodes", reason);
  }
  const demands = demandsOf(engines, gpusPerNode, spread);
  return {
    nodes: layout.nodes,
    shareNodes,
    demands,
    crowded: crowdedRoles(layout),
  };
}

/** The keys of a role that say how large it is, without those that are at their default. */
export function sizeKeys({ shape, nodes, spread }: RoleDemand): DataMap {
  const { workers, tp, pp, dp, expertParallel } = shape;
  return {
    nodes: spread ? nodes : undefined,
    spread: spread || undefined,
    workers: workers > 1 ? workers : undefined,
    tp: tp > 1 ? tp : undefined,
    pp: pp > 1 ? pp : undefined,
    // With expert parallel, an absent `dp` would fill the node.
    dp: dp > 1 || expertParallel ? dp : undefined,
    "enable-expert-parallel": expertParallel ? undefined : false,
    "dp-attention":
      dp > 1 && shape.dpAttention === !expertParallel
        ? shape.dpAttention
        : undefined,
  };
}

function allowsColocation(backend: Section): boolean {
  return ["", "_across_nodes"]
    .map((tail) => backend.take(`allow_prefill_decode_colocation${tail}`))
    .some((setting) => setting?.boolean());
}

function demandsOf(
  engines: readonly Engines[],
  gpusPerNode: number,
  isSpread: boolean,
): RoleDemand[] {
  return engines.map(({ shape, nodes = shape.workers }) => {
    const packed = fewestNodes(shape.workers, shape.gpus, gpusPerNode);
    const used = Math.min(nodes, shape.workers);
    const spread = isSpread && used > packed;
    return { shape, nodes: spread ? used : packed, spread };
  });
}

function rolesByNode({ placements }: Layout): Role[][] {
  const nodes: Role[][] = [];
  for (const { node, shape } of placements)
    (nodes[node] ??= []).push(shape.role);
  return nodes;
}

function mixesRoles(layout: Layout): boolean {
  return rolesByNode(layout).some((roles) => new Set(roles).size > 1);
}

function crowdedRoles(layout: Layout): Set<Role> {
  return new Set(
    rolesByNode(layout).flatMap((roles) => (roles.length > 1 ? roles : [])),
  );
}
