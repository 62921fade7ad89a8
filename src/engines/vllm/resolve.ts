// A role as vLLM will run it, as far as the recipe shows.
import type { Deployment, EngineShape, RoleInput } from "../engine.js";
import type {
  Limit,
  ResolvedRole,
  Transport,
} from "../shared-rules/resolved.js";
import { isPush, nixlOf } from "./check/connector.js";
import { countOf } from "./instance.js";
import { engineOf, type RoleEngine } from "./role-engine.js";

export function resolveRole(
  job: Deployment,
  input: RoleInput,
  shape: EngineShape,
): ResolvedRole {
  const engine = engineOf(job, input, shape);
  const stated = (at: string): Limit | undefined => {
    const value = countOf(engine, at);
    return value ? { at, value } : undefined;
  };
  const cap = stated("max-num-seqs");
  return {
    shape,
    pageSize: stated("block-size"),
    requestCap: cap && { ...cap, sharedBy: 1 },
    transport: transportOf(engine),
  };
}

function transportOf(engine: RoleEngine): Transport | undefined {
  const connector = nixlOf(engine);
  if (!connector) return undefined;
  if (isPush(connector)) return { name: "NIXL's push mode", largerPages: "no" };
  const isUniform = engine.config && !engine.config.notUniform;
  return { name: "NIXL", largerPages: isUniform ? "yes" : "maybe" };
}
