import { onePort, type Port } from "../../../services/service.js";
import type { Placement, RoleInput } from "../../engine.js";
import { flagOf } from "../../flags/index.js";
import type { VllmSettings } from "../schema.js";
import { isHeadless, launchMode, type ProcessPorts } from "./command-line.js";
import {
  KV_EVENTS,
  eventPorts,
  kvEventPorts,
  schedulerRanks,
} from "../../kv-events.js";

const INTERNAL_PORTS = 100;

export function transfersKv({ role, settings, flags }: RoleInput): boolean {
  return (
    role !== "aggregated" ||
    settings["kv-role"] !== undefined ||
    flagOf(flags, "kv-transfer-config") !== undefined
  );
}

/** Processes that share a node count up from each base. */
export function assignPorts(
  { shape, gpus, slot, isCrowded }: Placement,
  role: RoleInput,
  bases: VllmSettings["ports"],
): ProcessPorts {
  // From 5600, a larger engine's ports would reach the front end's.
  const nixlBase = bases.nixl ?? (shape.gpus > 2400 ? 10_000 : 5600);
  const hasRpc = shape.dp > 1 && (shape.span > 1 || isCrowded);
  return {
    http: bases.vllm + slot,
    nixl: transfersKv(role) ? nixlBase + (gpus[0] ?? 0) : undefined,
    rpc: hasRpc ? bases.rpc + slot : undefined,
    master: launchMode(shape) === "joined" ? bases.master : undefined,
    // Data-parallel ranks would all scan from it at once, and race for the same ports.
    internal:
      isCrowded && shape.dp === 1
        ? bases.internal + slot * INTERNAL_PORTS
        : undefined,
  };
}

/** What a process binds, which is not all that it is told: followers only connect to their leader. */
export function boundPorts(
  placement: Placement,
  role: RoleInput,
  { http, nixl, rpc, master, internal }: ProcessPorts,
): Port[] {
  const { first, count } = schedulerRanks(placement);
  const ports: Port[] = [];
  if (!isHeadless(placement)) ports.push(onePort("vllm", "0.0.0.0", http));
  if (nixl !== undefined) {
    // Older releases add the GPU's engine-wide rank to the base, on whichever node.
    const reserves = { number: nixl, count: placement.shape.gpus };
    ports.push({ ...onePort("nixl", "node", nixl + first), count, reserves });
  }
  if (placement.part === 0) {
    if (rpc !== undefined) ports.push(onePort("rpc", "node", rpc));
    if (master !== undefined) ports.push(onePort("master", "0.0.0.0", master));
  }
  if (internal !== undefined) {
    // vLLM skips those that are taken.
    const reserves = { number: internal, count: INTERNAL_PORTS };
    ports.push({
      ...onePort("internal", "node", internal),
      count: 0,
      reserves,
    });
  }
  const events = flagOf(role.flags, KV_EVENTS);
  if (events)
    ports.push(...eventPorts(placement, events, kvEventPorts(events)));
  return ports;
}
