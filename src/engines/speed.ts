// A role's speed, from the few flags that change it much. Engines name these alike.
import type { Budget } from "../models/budget.js";
import { quantizationOf, undeclaredFormat } from "../models/quantization.js";
import type { Pool, Pools } from "../models/speed/load.js";
import { speedOf } from "../models/speed/speed.js";
import type { Deployment, EngineShape } from "./engine.js";
import { flagOf, readText, readTokenCount, type Flag } from "./flags/flag.js";

export type SpeedShape = Pick<
  EngineShape,
  "role" | "workers" | "tp" | "pp" | "dp" | "dpAttention"
>;

/** Of a GPU, for weights and cache, where the engine has no budget. */
const USABLE = 0.88;

/** Undefined where the job lacks the figures, or its flags make another model or layout than the recipe shows. */
export function poolOf(
  { modelConfig: config, gpu, roles, settings }: Deployment,
  shape: SpeedShape,
  budget?: Budget,
): Pool | undefined {
  const flags = roles.find(({ role }) => role === shape.role)?.flags;
  if (!config || !gpu || !flags || flags.some(isUnfollowed)) return undefined;
  const text = (name: string): string | undefined =>
    readText(flagOf(flags, name));
  const method = quantizationOf(config) ? undefined : text("quantization");
  if (
    method
      ? !method.includes("fp8")
      : undeclaredFormat(settings.model.name, config)
  )
    return undefined;
  const { workers, tp, pp, dp } = shape;
  const asked = text("kv-cache-dtype") ?? "auto";
  const kvType = (asked === "auto" && config.kvCacheDtype) || asked;
  const speed = speedOf(config, gpu, {
    tp,
    pp,
    dp,
    kvElementBytes: /^(?:auto|b?float|bf16)/.test(kvType)
      ? 2
      : kvType.includes("fp8")
        ? 1
        : 0.5,
    toFp8: method !== undefined,
    speculates: flags.some(({ name }) => /^spec(?:ulative)?-/.test(name)),
  });
  if (!speed) return undefined;
  const cap =
    readTokenCount(flagOf(flags, "max-num-seqs")) ??
    (readTokenCount(flagOf(flags, "max-running-requests")) ?? Infinity) /
      (shape.dpAttention ? dp : 1);
  const room = budget?.kvBytes ?? USABLE * gpu.capacity - speed.weightsBytes;
  const holds = (length: number): number =>
    Math.min(cap, room / speed.cacheBytes(length));
  return { speed, workers, dp, pp, holds };
}

/** `shapes` has prefill first. */
export function poolsOf(
  job: Deployment,
  shapes: readonly SpeedShape[],
  budgets: readonly (Budget | undefined)[] = [],
): Pools | undefined {
  const pools = shapes.map((shape, at) => poolOf(job, shape, budgets[at]));
  const [prefill, decode] = [pools[0], pools.at(-1)];
  return prefill && decode && { prefill, decode };
}

function isUnfollowed({ name, value }: Flag): boolean {
  return /^(?:hf-overrides|json-model-override-args)$/.test(name)
    ? /layer|_size|expert|head|quant/.test(String(value))
    : /^(?:config|hf-config-path|cpu-offload-gb)$|context-parallel|cp-size/.test(
        name,
      ) ||
        (name === "load-format" && /gguf|bitsandbytes/.test(String(value)));
}
