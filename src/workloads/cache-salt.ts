// Where a request's `cache_salt` is lost on its way to the engine, and what takes its place.
import { toJson } from "../recipe/fields.js";
import { asksChat, givenFlag } from "./client-flags.js";
import type { Endpoint } from "./client.js";
import type { BenchmarkSettings } from "./schema.js";

type EngineAndRouter = Pick<Endpoint, "engine" | "router">;

/** As of Dynamo 1.4.2 and sglang-router 0.3.2. */
export function dropsSalt(
  { engine, router }: EngineAndRouter,
  settings: BenchmarkSettings,
): boolean {
  if (engine !== "sglang") return false;
  return (
    router === "dynamo" || (router === "sglang-router" && asksChat(settings))
  );
}

/** SGLang's client can have sglang-router empty every engine's cache, after the warm-up. */
export function flushesCache(
  endpoint: EngineAndRouter,
  settings: BenchmarkSettings,
): boolean {
  return (
    settings.client === "sglang" &&
    endpoint.router === "sglang-router" &&
    dropsSalt(endpoint, settings) &&
    (settings.dataset ?? givenFlag(settings, "seed")) !== undefined &&
    toJson(settings.args?.["flush-cache"]) !== false
  );
}
