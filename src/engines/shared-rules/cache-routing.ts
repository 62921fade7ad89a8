// A router that reads KV events works without any, and then knows nothing of the caches.
import { jsonFlag } from "../flags/json-flag.js";
import type { Deployment, RoleInput } from "../engine.js";
import { flagOf } from "../flags/flag.js";
import { KV_EVENTS } from "../kv-events.js";

/** vLLM: config/kv_events.py. SGLang, whose publisher is `null` by default: disaggregation/kv_events.py. */
function publishes(engine: string, { flags }: RoleInput): boolean {
  const config = jsonFlag(flags, KV_EVENTS);
  if (!config) return flagOf(flags, KV_EVENTS) !== undefined;
  return engine === "sglang"
    ? (config.publisher ?? "null") !== "null"
    : Boolean(config.enable_kv_cache_events) && config.publisher !== "null";
}

export interface Blindness {
  readonly role: RoleInput["role"];
  /** A whole clause. */
  readonly reason: string;
  /** Set where the cause is not a lack of events. */
  readonly fix?: string;
}

/** Why a router would hear nothing from the role that reads prompts. `planned` are the roles that the plan makes publish. */
export function blindness(
  { recipe, roles: [first], settings }: Deployment,
  planned: readonly string[] = [],
): Blindness | undefined {
  if (!first) return undefined;
  const { role, flags } = first;
  if (!recipe.isValid([role, "args"], [role, "extra-args"])) return undefined;
  if (!planned.includes(role) && !publishes(settings.engine, first))
    return { role, reason: `${role} publishes no KV events` };
  const hasNoCache =
    flagOf(flags, "disable-radix-cache")?.value === true ||
    flagOf(flags, "enable-prefix-caching")?.value === false;
  if (!hasNoCache) return undefined;
  return {
    role,
    reason: `${role} has its prefix cache off, and so sends no KV events`,
    fix: "turn the cache on, or route by load",
  };
}
