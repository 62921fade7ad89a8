import { isJsonMap } from "../../../formats/json.js";
import type { Flag } from "../flags/index.js";
import { parseJson } from "../flags/json-values.js";
import type { Placement } from "../../engine.js";

export const KV_EVENTS = "kv-events-config";
const DEFAULT_ENDPOINT = "tcp://*:5557";

/** The base ports on which a `kv-events-config` makes an engine listen. */
export function kvEventPorts({ value, refused }: Flag): number[] {
  const config = typeof value === "string" && !refused && parseJson(value);
  if (!isJsonMap(config) || !config.enable_kv_cache_events) return [];
  if (config.publisher === "null") return [];
  const { endpoint = DEFAULT_ENDPOINT, replay_endpoint: replay } = config;
  // vLLM connects to an endpoint that names a host, and binds the others.
  const binds = typeof endpoint === "string" && /\*|::/.test(endpoint);
  return [binds && endpoint, replay].flatMap((address) => {
    const port = typeof address === "string" && /^tcp:.*:(\d+)$/.exec(address);
    return port && Number(port[1]) > 0 ? Number(port[1]) : [];
  });
}

/** The data-parallel ranks whose scheduler runs in a process. Each adds its rank to the base port. */
export function schedulerRanks({ shape, part, gpus }: Placement): {
  first: number;
  count: number;
} {
  const ranksBefore = (parts: number): number =>
    Math.ceil((parts * gpus.length) / (shape.tp * shape.pp));
  const first = ranksBefore(part);
  return { first, count: ranksBefore(part + 1) - first };
}
