// A role as SGLang will run it, as far as the recipe shows.
import type { Model } from "../../models/model.js";
import type { Deployment, EngineShape, RoleInput } from "../engine.js";
import type { Dispatch, ResolvedRole } from "../shared-rules/resolved.js";
import { RELEASE } from "./catalogues.js";
import { RoleFlags } from "./check/flags.js";
import {
  chunkOf,
  exchangeOf,
  graphOf,
  hasWindowPool,
  requestCapOf,
  tokensEachOf,
} from "./defaults.js";
import type { Settings } from "./settings.js";

/** The back ends with a low-latency dispatch, and the variable that sizes each (layers/moe/token_dispatcher/). */
const DISPATCHERS = new Map([
  ["deepep", ["DeepEP", "DEEPEP"]],
  ["nixl", ["NIXL EP", "NIXL_EP"]],
  ["mooncake", ["Mooncake EP", "MOONCAKE_EP"]],
]);
const USUAL_LIMIT = 128;

export function resolveRole(
  job: Deployment,
  input: RoleInput,
  shape: EngineShape,
): ResolvedRole {
  const flags = new RoleFlags(job, input);
  const model = flags.model(job.modelConfig);
  const page = flags.count("page-size");
  const at = "max-running-requests";
  // Another release may pick another.
  const cap = flags.isOtherRelease
    ? flags.count(at)
    : requestCapOf(flags, model?.type);
  const sharedBy = shape.dpAttention ? shape.dp : 1;
  return {
    shape,
    readIn: flags.isOtherRelease ? `SGLang ${RELEASE}` : undefined,
    pageSize: page ? { at: "page-size", value: page } : undefined,
    requestCap: cap ? { at, value: cap, sharedBy } : undefined,
    transport: {
      name: "SGLang",
      largerPages: "no",
      unsliced: model && unslicedCache(flags, model),
    },
    dispatch: dispatchOf(job, flags, shape, model),
  };
}

function unslicedCache(flags: Settings, model: Model): string | undefined {
  if (model.architecture?.startsWith("MiniMaxM3Sparse"))
    return "this model's sparse index";
  const isLatent = model.config.latent ?? model.isDeepSeekV4;
  return hasWindowPool(flags, model) && !isLatent
    ? "the sliding-window cache of a model without latent attention"
    : undefined;
}

function dispatchOf(
  { gpu }: Deployment,
  flags: RoleFlags,
  shape: EngineShape,
  model: Model | undefined,
): Dispatch | undefined {
  const [name, word] = DISPATCHERS.get(exchangeOf(flags)) ?? [];
  if (!name || model?.config.isMixtureOfExperts === false) return undefined;
  const at = `SGLANG_${word}_NUM_MAX_DISPATCH_TOKENS_PER_RANK`;
  const value = Number(flags.variable(at) ?? USUAL_LIMIT);
  if (!(value > 0)) return undefined;
  const mode = flags.text("deepep-mode");
  const limit = { at, value };
  // The limit is still asserted, but no step meets it.
  if (mode === "normal") return { name, limit, tokensEach: 0 };
  const ranks = shape.dpAttention ? shape.dp : 1;
  const chunk = Math.floor((chunkOf(flags, gpu) ?? Infinity) / ranks);
  const readsPrompts = mode === "low_latency" && shape.role !== "decode";
  return {
    name,
    limit,
    chunk: readsPrompts ? { at: "deepep-mode", value: chunk } : undefined,
    graph: graphOf(flags, gpu, shape),
    tokensEach: tokensEachOf(flags),
    isGraphDoubtful: Boolean(model?.isHybrid) || !flags.lacks("config"),
  };
}
