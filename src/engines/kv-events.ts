import { isJsonMap, type JsonMap } from "../formats/json.js";
import { onePort, type Port } from "../services/service.js";
import type { Flag } from "./flags/index.js";
import { parseJson } from "./flags/json-values.js";
import type { Placement } from "./engine.js";

export const KV_EVENTS = "kv-events-config";
const DEFAULT_ENDPOINT = "tcp://*:5557";

/** The base ports on which a `kv-events-config` makes an engine listen. */
export function kvEventPorts({ value, refused }: Flag): number[] {
  const config = typeof value === "string" && !refused && parseJson(value);
  if (!isJsonMap(config) || !config.enable_kv_cache_events) return [];
  return config.publisher === "null" ? [] : publisherPorts(config);
}

export function publisherPorts(config: JsonMap): number[] {
  const { endpoint = DEFAULT_ENDPOINT, replay_endpoint: replay } = config;
  // An engine connects to an endpoint that names a host, and binds the others.
  const binds = typeof endpoint === "string" && /\*|::/.test(endpoint);
  return [binds && endpoint, replay].flatMap((address) => {
    const port = typeof address === "string" && /^tcp:.*:(\d+)$/.exec(address);
    return port && Number(port[1]) > 0 ? Number(port[1]) : [];
  });
}

/** A `kv-events-config` whose ports are higher by `step`. */
export function withHigherPorts(config: JsonMap, step: number): JsonMap {
  const { endpoint = DEFAULT_ENDPOINT, replay_endpoint: replay } = config;
  const bound = publisherPorts(config);
  const moved = Object.entries({ endpoint, replay_endpoint: replay }).flatMap(
    ([key, address]) => {
      if (typeof address !== "string") return [];
      const raise = (port: string): string =>
        bound.includes(Number(port)) ? `${Number(port) + step}` : port;
      return [[key, address.replace(/\d+$/, raise)] as const];
    },
  );
  return { ...config, ...Object.fromEntries(moved) };
}

/** The data-parallel ranks whose scheduler runs in a process. Each adds its rank to the base port. */
export function schedulerRanks({ shape, part, gpus }: Placement): {
  first: number;
  count: number;
} {
  // Under data-parallel attention the first pipeline stage has every rank's publisher.
  const width = shape.tp * (shape.dpAttention ? 1 : shape.pp);
  const ranksBefore = (parts: number): number =>
    Math.min(shape.dp, Math.ceil((parts * gpus.length) / width));
  const first = ranksBefore(part);
  return { first, count: ranksBefore(part + 1) - first };
}

/** What a process binds of the `bases` that its `kv-events-config` names. */
export function eventPorts(
  placement: Placement,
  { path, focus }: Flag,
  bases: readonly number[],
): Port[] {
  const { first, count } = schedulerRanks(placement);
  const origin = {
    path,
    focus,
    hint: "move the port in its `endpoint`; each data-parallel rank counts up from it",
    twinHint:
      "engines of one role cannot bind one `endpoint` on a node: name a subscriber's host in it, or give each engine its own node",
  };
  return (count > 0 ? bases : []).map((base) => ({
    ...onePort(KV_EVENTS, "0.0.0.0", base + first),
    count,
    origin,
  }));
}
