import type { RoleDemand } from "./shape.js";
import type { Placement } from "../../engines/engine.js";

export interface Layout {
  readonly nodes: number;
  /** The GPUs that the job keeps from others. */
  readonly held: number;
  readonly placements: readonly Placement[];
}

/** Room for one process. `round` counts the role's slots before it on the same node. */
interface Slot {
  readonly node: number;
  readonly firstGpu: number;
  readonly round: number;
}

/**
 * Puts each role's engines on nodes, in order. Every shape is placed the same way: its nodes are cut
 * into slots of one process each, and an engine takes as many slots as it spans nodes.
 */
export function placeEngines(
  demands: readonly RoleDemand[],
  gpusPerNode: number,
  shareNodes: boolean,
): Layout {
  const gpusTaken: number[] = [];
  const crowds: number[] = [];
  const placed: Omit<Placement, "isCrowded">[] = [];
  for (const demand of demands) {
    const { shape } = demand;
    const width = shape.gpus / shape.span;
    const isSharing = shareNodes && gpusTaken.length > 0;
    const slots = slotsFor(demand, gpusTaken, gpusPerNode, isSharing);
    // A role holds all of its `nodes`, unless it shares: then only those that it needs.
    const held = gpusTaken.length + (isSharing ? 0 : demand.nodes);
    while (gpusTaken.length < held) gpusTaken.push(0);

    for (let worker = 0; worker < shape.workers; worker++) {
      const parts = slots.slice(worker * shape.span, (worker + 1) * shape.span);
      for (const [part, { node, firstGpu }] of parts.entries()) {
        gpusTaken[node] = firstGpu + width;
        const gpus = Array.from({ length: width }, (_, i) => firstGpu + i);
        const leaderNode = parts[0]?.node ?? node;
        const slot = crowds[node] ?? 0;
        crowds[node] = slot + 1;
        placed.push({ shape, worker, part, node, leaderNode, gpus, slot });
      }
    }
  }
  const placements = placed.map((p) => ({
    ...p,
    isCrowded: crowds[p.node] !== 1,
  }));
  const nodes = gpusTaken.length;
  return { nodes, held: nodes * gpusPerNode, placements };
}

function slotsFor(
  { shape, nodes, spread }: RoleDemand,
  gpusTaken: readonly number[],
  gpusPerNode: number,
  isSharing: boolean,
): Slot[] {
  const width = shape.gpus / shape.span;
  const slots: Slot[] = [];
  const end = gpusTaken.length + nodes;
  for (let node = isSharing ? 0 : gpusTaken.length; node < end; node++) {
    // Spread engines take no more than `nodes`, once those can hold them all.
    const hasEnough = slots.length >= shape.workers * shape.span;
    if (hasEnough && (!spread || nodesOf(slots) >= nodes)) break;
    let firstGpu = gpusTaken[node] ?? 0;
    for (let round = 0; firstGpu + width <= gpusPerNode; round++) {
      slots.push({ node, firstGpu, round });
      firstGpu += width;
    }
  }
  return spread ? slots.sort((a, b) => a.round - b.round) : slots;
}

function nodesOf(slots: readonly Slot[]): number {
  return slots.reduce((count, { round }) => count + Number(round === 0), 0);
}
