// What an SGLang engine takes of a GPU. The weights are counted as for vLLM. The rest follows 0.5.16's source, and no GPU measured it.
import { grouped, listed } from "../../../formats/plain.js";
import { COMMUNICATION, CONTEXT, inGib } from "../../../models/budget.js";
import type { ModelConfig } from "../../../models/config.js";
import {
  splitFault,
  verdictOn,
  type Demand,
  type Fit,
  type Fitter,
  type Layout,
  type Trouble,
} from "../../../models/fit.js";
import type { Gpu } from "../../../models/gpus.js";
import { Model } from "../../../models/model.js";
import { FP8, quantizationOf } from "../../../models/quantization.js";
import { unknownModel } from "../../../models/shape/index.js";
import { weightsOf, type Stage } from "../../../models/weights.js";
import { GIB, MIB, Refusal } from "../../../recipe/scalars.js";
import type { Role } from "../../role.js";
import { RELEASE } from "../catalogues.js";
import {
  algorithmOf,
  chunkOf,
  exchangeOf,
  expertSplitOf,
} from "../defaults.js";
import { tpSize } from "../plan/command-line.js";
import type { Settings } from "../settings.js";
import { FRACTION, fractionOf, reserveOf } from "./fraction.js";
import { poolsOf, requestsPerRank, type Engine, type Pools } from "./pools.js";

export interface Question {
  readonly flags: Settings;
  readonly config: ModelConfig;
  readonly gpu: Gpu;
  readonly role: Role;
  /** Default: as expert parallel. */
  readonly dpAttention?: boolean | undefined;
  /** The tokens of the longest request that it will be sent. */
  readonly longest?: number | undefined;
}

const COUNTING_ERROR = 0.02;
const TOTAL = "max-total-tokens";

/** Flags that move weights or caches, or change the model, each with the values that do not. */
const UNFOLLOWED = Object.entries({
  config: [],
  "cpu-offload-gb": ["0"],
  "offload-group-size": ["0", "-1"],
  "json-model-override-args": ["{}"],
  "dcp-size": ["1"],
  "attn-cp-size": ["1"],
  "enable-hisparse": [],
  "enable-unified-memory": [],
} as Record<string, string[]>);

export function fitterOf(question: Question): Fitter {
  return {
    config: question.config,
    fit: (layout) => doubtOf(question) ?? fitOf(question, layout),
  };
}

function doubtOf({ flags, config }: Question): Refusal | undefined {
  const [unfollowed] =
    UNFOLLOWED.find(
      ([name, neutral]) =>
        flags.isOn(name) && !neutral.includes(flags.text(name) ?? ""),
    ) ?? [];
  if (unfollowed)
    return unknownModel(
      `rigsmith does not follow what \`--${unfollowed}\` does to memory`,
    );
  const method = flags.text("quantization") ?? "fp8";
  return method === "fp8" || quantizationOf(config)
    ? undefined
    : unknownModel(
        `\`--quantization\` is \`${method}\`, but the model's configuration has no \`quantization_config\``,
      );
}

/** The GPU of the pipeline stage that holds the fewest tokens. */
interface Rank {
  readonly weights: number;
  /** How much less its weights may be. */
  readonly doubt: number;
  /** What is free before the weights load, and the share of it that they and the cache get. */
  readonly free: number;
  readonly fraction: number;
  readonly room: number;
  readonly pools: Pools;
}

function fitOf(question: Question, layout: Layout): Fit | Refusal {
  const { flags, config, gpu, role } = question;
  const { tp, pp, dp, expertParallel } = layout;
  const dpAttention = dp > 1 && (question.dpAttention ?? expertParallel);
  const sizes = { role, tp, pp, dp, expertParallel, dpAttention };
  const engine = { flags, sizes, gpu, model: new Model(config) };
  const weighed = weigh(engine);
  if (weighed instanceof Refusal) return weighed;

  const free =
    gpu.capacity - CONTEXT - (tpSize(sizes) * pp > 1 ? COMMUNICATION : 0);
  const fraction = fractionOf(flags, sizes, config, gpu);
  const ranks: Rank[] = [];
  for (const { layers, bytes: weights } of weighed.stages) {
    const room = free * fraction - weights;
    const pools = poolsOf(engine, layers, room);
    if (pools instanceof Refusal) return pools;
    const doubt = weights - weighed.least * (1 - COUNTING_ERROR);
    ranks.push({ weights, doubt, free, fraction, room, pools });
  }
  const rank = ranks.reduce((a, b) =>
    (b.pools.tokens - a.pools.tokens || b.room - a.room) < 0 ? b : a,
  );
  const { weights, pools } = rank;
  const context = flags.count("context-length") ?? config.nativeLength;
  const length = Math.min(context ?? Infinity, pools.tokens || (context ?? 1));
  const slack = Math.max(0, free * (1 - fraction));
  const workingBytes = Math.round(
    gpu.capacity - free + Math.min(slack, reserveOf(flags, sizes, config, gpu)),
  );
  return {
    layout,
    budget: {
      gpu,
      weightsBytes: weights,
      kvBytes: pools.bytes,
      kvTokens: pools.tokens,
      workingBytes,
      growthBytes: 0,
      footprintBytes: weights + pools.bytes + workingBytes,
      notes: notesOf(engine, rank, context, weighed.uncounted),
    },
    length,
    splitFault: weighed.fault,
    verdict: verdictOn(
      [...demandsOf(engine, rank, question.longest)],
      laterTrouble(engine, rank),
    ),
    requestsHeld: pools.held,
    requestCap: requestsPerRank(engine),
  };
}

interface Weighed {
  readonly stages: readonly Stage[];
  /** Under data-parallel attention, flags and back ends decide what each rank copies. This is with no copies. */
  readonly least: number;
  readonly fault: string | undefined;
  readonly uncounted: readonly string[];
}

function weigh({ flags, sizes, model: { config } }: Engine): Weighed | Refusal {
  const size = tpSize(sizes);
  const algorithm = algorithmOf(flags) ?? "NGRAM";
  const drafts =
    /^(?:EAGLE|NEXTN)$/.test(algorithm) &&
    !flags.isOn("speculative-draft-model-path");
  const sharding = {
    tp: sizes.tp,
    pp: sizes.pp,
    dp: size / sizes.tp,
    expertParallel: expertSplitOf(flags, sizes).groups > 1,
    redundantExperts: flags.count("ep-num-redundant-experts") ?? 0,
    splitsTokens: exchangeOf(flags) !== "none",
    drafts,
    quantizeTo: flags.isOn("quantization") ? FP8 : undefined,
  };
  const stages = weightsOf(config, sharding);
  const split = weightsOf(config, {
    ...sharding,
    tp: size,
    dp: 1,
    tower: "none",
  });
  if (stages instanceof Refusal) return stages;
  if (split instanceof Refusal) return split;
  const { pp } = sizes;
  return {
    stages,
    // The stages may be cut elsewhere, but one of them has at least their mean.
    least: split.reduce((sum, stage) => sum + stage.parameterBytes, 0) / pp,
    fault: splitFault(config, sharding, stages),
    uncounted: [
      ...(drafts || algorithm === "NGRAM" ? [] : ["the draft model"]),
      ...(flags.isOn("enable-lora") || flags.isOn("lora-paths")
        ? ["LoRA adapters"]
        : []),
    ],
  };
}

function* demandsOf(
  { flags, gpu }: Engine,
  { weights, doubt, free, fraction, room, pools }: Rank,
  longest: number | undefined,
): Iterable<Demand> {
  const isGiven = flags.isOn(FRACTION);
  // Another release may pick another share, but none above the whole GPU.
  const low =
    doubt + (gpu.capacity - free) + (isGiven ? 0 : free * (1 - fraction));
  const error = [low, COUNTING_ERROR * weights + GIB] as const;
  const share = `${isGiven ? "a" : "SGLang's own"} \`${FRACTION}\` of ${Number(fraction.toFixed(3))} gives ${inGib(free * fraction)} of one ${gpu.name}`;
  const raise = weights < 0.93 * free &&
    fraction < 0.93 && { flag: FRACTION, fix: `raise \`${FRACTION}\`` };
  yield {
    left: room,
    error,
    reason: `the weights take ${inGib(weights)} of each GPU, and ${share} to them and the cache`,
    ...raise,
  };
  const beside = `${inGib(room)} are left beside ${inGib(weights)} of weights, where ${share}`;
  if (pools.fixedBytes > room || pools.requests === 0) {
    const flag = flags.isOn("max-mamba-cache-size")
      ? "max-mamba-cache-size"
      : "max-running-requests";
    yield {
      left: Math.min(-1, room - pools.fixedBytes),
      error,
      reason:
        pools.requests === 0
          ? `the pool of states is too small for one request: ${beside}`
          : `the states and windows of its requests take ${inGib(pools.fixedBytes)}, and ${beside}`,
      flag,
      fix: `${pools.requests === 0 ? "raise" : "lower"} \`${flag}\``,
    };
  }

  // SGLang boots with a cache shorter than its context, and refuses the requests that are longer (managers/tp_worker.py).
  const tokens = longest ?? flags.count("context-length");
  if (!tokens) return;
  const total = flags.count(TOTAL) ?? Infinity;
  const request = `one request of ${grouped(tokens)} tokens`;
  const isSent = longest !== undefined;
  if (total < tokens) {
    yield {
      left: -1,
      error: [isSent ? 0 : Infinity, 0],
      reason: `\`${TOTAL}\` keeps the cache to ${grouped(total)} tokens, so SGLang would refuse ${request}`,
      flag: TOTAL,
      fix: `raise it to ${tokens} or more`,
      boots: true,
    };
  }
  const needed = tokens * pools.bytesPerToken;
  yield {
    left: room - pools.fixedBytes - needed,
    error: [isSent ? low : Infinity, error[1]],
    reason: `${request} needs ${inGib(needed)} of KV cache, and ${beside}`,
    boots: true,
    ...(isSent
      ? raise
      : { flag: "context-length", fix: "lower `context-length`" }),
  };
}

/** SGLang profiles nothing, so a high share fails only as graphs are captured or batches fill. This is an eighth of its own allowance for a chunk. */
function laterTrouble(
  { flags, sizes, gpu }: Engine,
  { free, weights, pools }: Rank,
): Trouble | undefined {
  const chunk = sizes.role === "decode" ? 0 : (chunkOf(flags, gpu) ?? 0);
  const tokens = chunk / (sizes.dpAttention ? sizes.dp : 1);
  const left = free - weights - pools.bytes;
  if (left >= GIB + (tokens * 1.5 * MIB) / 8) return undefined;
  return {
    reason: `weights and cache leave only ${inGib(Math.max(0, left))} of one ${gpu.name} for activations and graphs`,
    flag: FRACTION,
    fix: `lower \`${FRACTION}\``,
  };
}

function notesOf(
  { flags }: Engine,
  { pools }: Rank,
  context: number | undefined,
  uncounted: readonly string[],
): string[] {
  return [
    uncounted.length > 0 && `This leaves out ${listed(uncounted)}.`,
    !flags.isOn(FRACTION) &&
      `\`${FRACTION}\` is the one that SGLang would pick.`,
    pools.tokens > 0 &&
      pools.tokens < (context ?? 0) &&
      "The cache is shorter than the context, and SGLang refuses a request that is longer than the cache.",
    `The cache follows the source of SGLang ${RELEASE}, and activations are its own allowance. No GPU measured either.`,
  ].filter((note) => typeof note === "string");
}
