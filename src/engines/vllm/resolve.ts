// A role as vLLM will run it, as far as the recipe shows.
import type { Deployment, EngineShape, RoleInput } from "../engine.js";
import { flagOf, readText } from "../flags/flag.js";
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
    queue: queueOf(engine, stated("max-num-batched-tokens")),
  };
}

/** The batch sizes DeepEP's buffer in fused_moe/all2all_utils.py. Left unset, it is small enough. */
function queueOf(
  engine: RoleEngine,
  tokens: Limit | undefined,
): ResolvedRole["queue"] {
  const { flags, expertParallel, dp = 1, environment } = engine;
  const backEnd = readText(flagOf(flags, "all2all-backend"));
  if (backEnd !== "deepep_low_latency" || !expertParallel || dp === 1) return;
  const at = "NVSHMEM_QP_DEPTH";
  const value = environment.has(at) ? Number(environment.get(at)?.value) : 1024;
  return tokens && value > 0 ? { tokens, depth: { at, value } } : undefined;
}

function transportOf(engine: RoleEngine): Transport | undefined {
  const connector = nixlOf(engine);
  if (!connector) return undefined;
  if (isPush(connector)) return { name: "NIXL's push mode", largerPages: "no" };
  const isUniform = engine.config && !engine.config.notUniform;
  return { name: "NIXL", largerPages: isUniform ? "yes" : "maybe" };
}
