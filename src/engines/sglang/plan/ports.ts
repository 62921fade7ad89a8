import { isJsonMap } from "../../../formats/json.js";
import { onePort, type Port } from "../../../services/service.js";
import type { EngineShape, Placement, RoleInput } from "../../engine.js";
import { flagOf } from "../../flags/index.js";
import { parseJson } from "../../flags/json-values.js";
import { KV_EVENTS, eventPorts, publisherPorts } from "../../kv-events.js";
import type { SglangSettings } from "../schema.js";

/** The ports that a process is told. */
export type ProcessPorts = {
  readonly http: number;
  readonly bootstrap: number | undefined;
  readonly distInit: number | undefined;
};

const DIST_INIT_PORTS = 20;
// Data-parallel attention takes the six ports after the rendezvous, and this one as it starts.
const DERIVED_PORTS = 6;
const HANDSHAKE_OFFSET = 13;

/** Whether the engine's ranks meet at `--dist-init-addr`. */
export function hasRendezvous({ span, dpAttention }: EngineShape): boolean {
  return span > 1 || dpAttention === true;
}

/** Processes that share a node count up from each base. */
export function assignPorts(
  { shape, slot }: Placement,
  bases: SglangSettings["ports"],
): ProcessPorts {
  // Whole replicas would all bind the one port that they were told, so they ask the kernel.
  const isOneGroup = shape.dp === 1 || shape.dpAttention;
  return {
    http: bases.sglang + slot,
    bootstrap: shape.role === "prefill" ? bases.bootstrap + slot : undefined,
    distInit: isOneGroup
      ? bases["dist-init"] + slot * DIST_INIT_PORTS
      : undefined,
  };
}

/** What a process binds. A follower only connects to its leader, but first checks that these are free. */
export function boundPorts(
  placement: Placement,
  { flags }: RoleInput,
  { http, bootstrap, distInit }: ProcessPorts,
): Port[] {
  const { shape, part } = placement;
  const ports = [onePort("sglang", "0.0.0.0", http)];
  if (bootstrap && part === 0)
    ports.push(onePort("bootstrap", "0.0.0.0", bootstrap));
  if (distInit && shape.dpAttention) {
    const count = 1 + DERIVED_PORTS;
    const reserves = { number: distInit, count: HANDSHAKE_OFFSET };
    ports.push({
      ...onePort("dist-init", "0.0.0.0", distInit),
      count,
      reserves,
    });
    if (part === 0)
      ports.push(onePort("dist-init", "node", distInit + HANDSHAKE_OFFSET));
  } else if (distInit && part === 0) {
    ports.push(onePort("dist-init", "0.0.0.0", distInit));
  }
  const events = flagOf(flags, KV_EVENTS);
  const config = typeof events?.value === "string" && parseJson(events.value);
  if (events && isJsonMap(config) && config.publisher === "zmq")
    ports.push(...eventPorts(placement, events, publisherPorts(config)));
  return ports;
}
