// Values that pass vLLM's parser, and that it refuses afterwards.
import { isJsonMap, type Json } from "../../../formats/json.js";
import { COMPILATION } from "./compilation.js";
import type { Rules } from "./rule.js";
import {
  numberIn,
  numbersIn,
  textIn,
  type ResolvedSettings,
} from "../settings.js";

interface Demand {
  readonly flag: string;
  /** The way into a JSON flag. */
  readonly path?: readonly string[];
  readonly since: number;
  readonly until?: number;
  /** What the value must be, where it is not. Reads on from "must be". */
  readonly unmet: (value: Json, e: ResolvedSettings) => string | false;
}

function atLeast(
  least: number | ((e: ResolvedSettings) => number),
): Demand["unmet"] {
  return (value, e) => {
    const bound = typeof least === "number" ? least : least(e);
    return numbersIn(value).some((one) => one < bound) && `${bound} or more`;
  };
}

function between(least: number, most: number): Demand["unmet"] {
  return (value) =>
    numbersIn(value).some((one) => one < least || one > most) &&
    `from ${least} to ${most}`;
}

function only(
  applies: (e: ResolvedSettings) => unknown,
  unmet: Demand["unmet"],
): Demand["unmet"] {
  return (value, e) => Boolean(applies(e)) && unmet(value, e);
}

function matching(form: RegExp, words: string): Demand["unmet"] {
  return (value) =>
    [value].flat().some((one) => typeof one === "string" && !form.test(one)) &&
    words;
}

function keyedBy(form: RegExp, words: string): Demand["unmet"] {
  return (value, e) =>
    matching(form, words)(Object.keys(Object(value) as object), e);
}

const withoutRepeats: Demand["unmet"] = (value) =>
  Array.isArray(value) &&
  new Set(value).size < value.length &&
  "without repeats";

const cpuList: Demand["unmet"] = (value) =>
  [value].flat().some((part) => {
    const [, first, last = first] =
      /^(\d+)(?:-(\d+))?$/.exec(textIn(part)) ?? [];
    return !(Number(first) <= Number(last));
  }) && "lists of CPUs with rising ranges, such as `0-3,8`";

const risingBounds: Demand["unmet"] = (value) =>
  isJsonMap(value) &&
  Object.values(value)
    .map(numbersIn)
    .some(
      (bounds) =>
        bounds.length === 0 ||
        bounds.some((bound, at) => bound <= (bounds[at - 1] ?? 0)),
    ) &&
  "lists of rising numbers above 0";

const isSuffix = (e: ResolvedSettings): boolean =>
  e.speculation?.method === "suffix";
const graphsEncoder = (e: ResolvedSettings): unknown =>
  e.key(COMPILATION, "cudagraph_mm_encoder");
const microBatches = (e: ResolvedSettings): number =>
  e.isOn("enable-dbo") ? 2 : (e.count("ubatch-size") ?? 0);

const DEMANDS: readonly Demand[] = [
  {
    flag: "attention-config",
    path: ["backend_per_kind"],
    since: 26,
    unmet: keyedBy(
      /^(?:(?:sink_)?full_attention|mla_attention|sliding_window(?:_mla)?|mamba|(?:chunked_local|encoder_only|cross)_attention|unknown)$/,
      "keyed by kinds of layer, such as `full_attention` or `sliding_window`",
    ),
  },
  {
    flag: COMPILATION,
    path: ["compile_sizes"],
    since: 11,
    unmet: matching(
      /^(?:\d+|cudagraph_capture_sizes)$/,
      "numbers or `cudagraph_capture_sizes`",
    ),
  },
  {
    flag: COMPILATION,
    path: ["compile_ranges_endpoints"],
    since: 20,
    unmet: atLeast(1),
  },
  {
    flag: COMPILATION,
    path: ["decoder_replay_cudagraph_capture_sizes"],
    since: 32,
    unmet: atLeast(1),
  },
  {
    flag: COMPILATION,
    path: ["encoder_cudagraph_token_budgets"],
    since: 23,
    unmet: atLeast(1),
  },
  {
    flag: COMPILATION,
    path: ["encoder_cudagraph_max_token_budget"],
    since: 35,
    unmet: atLeast(1),
  },
  {
    flag: COMPILATION,
    path: ["encoder_cudagraph_max_vision_items_per_batch"],
    since: 20,
    unmet: only(graphsEncoder, atLeast(0)),
  },
  {
    flag: COMPILATION,
    path: ["encoder_cudagraph_max_frames_per_batch"],
    since: 20,
    unmet: only(graphsEncoder, atLeast(0)),
  },
  {
    flag: "custom-histogram-buckets",
    path: [],
    since: 32,
    unmet: risingBounds,
  },
  {
    flag: "custom-histogram-buckets",
    path: [],
    since: 35,
    unmet: keyedBy(
      /^(?:request_(?:latency|params_n|num_preemptions|tokens)|time_to_first_token|inter_token_latency|iteration_tokens|kv_cache_residency)$/,
      "keyed by families of histogram, such as `time_to_first_token`",
    ),
  },
  {
    flag: "data-parallel-backend",
    since: 11,
    unmet: matching(/^(?:mp|ray)$/, "mp or ray"),
  },
  {
    flag: "dbo-decode-token-threshold",
    since: 32,
    unmet: only((e) => e.overlap, atLeast(microBatches)),
  },
  {
    flag: "dbo-prefill-token-threshold",
    since: 32,
    unmet: only((e) => e.overlap, atLeast(microBatches)),
  },
  { flag: "device-ids", since: 26, unmet: withoutRepeats },
  {
    flag: "device-ids",
    since: 26,
    unmet: (value) =>
      numbersIn(value).length % [value].flat().length !== 0 &&
      "all numbers or all UUIDs",
  },
  {
    flag: "elastic-ep-max-dp-size",
    since: 32,
    unmet: only(
      (e) => e.isOn("enable-elastic-ep"),
      atLeast((e) => e.dp),
    ),
  },
  {
    flag: "eplb-config",
    path: ["log_balancedness_interval"],
    since: 14,
    unmet: only((e) => e.key("eplb-config", "log_balancedness"), atLeast(1)),
  },
  { flag: "grpc-port", since: 32, unmet: between(0, 65_535) },
  {
    flag: "kv-transfer-config",
    path: ["kv_buffer_device"],
    since: 11,
    unmet: only(
      (e) => e.usesNixl && e.gpu,
      matching(/^(?:cuda|cpu)$/, "cuda or cpu"),
    ),
  },
  {
    flag: "kv-transfer-config",
    path: ["kv_connector_extra_config", "blocks_per_chunk"],
    since: 26,
    unmet: atLeast(1),
  },
  {
    flag: "mamba-prefill-backend",
    since: 35,
    unmet: matching(/^(?:triton|flashinfer)$/i, "triton or flashinfer"),
  },
  {
    flag: "masked-token-ids",
    since: 35,
    unmet(value, { model }) {
      const size = model?.size("vocab_size") ?? Infinity;
      return (
        numbersIn(value).some((id) => id < 0 || id >= size) &&
        "ids of the model's vocabulary"
      );
    },
  },
  {
    flag: "max-cudagraph-capture-size",
    since: 14,
    until: 26,
    unmet: only((e) => e.usesGraphs, atLeast(1)),
  },
  {
    flag: "mm-tensor-refs-config",
    path: ["s3_allowed_uri_prefix"],
    since: 35,
    unmet: matching(/^s3:\/\//, "an `s3://` address"),
  },
  {
    flag: "mm-tensor-refs-config",
    path: ["max_reserved_bytes"],
    since: 35,
    unmet: atLeast(
      (e) =>
        2 *
        (numberIn(e.key("mm-tensor-refs-config", "max_request_bytes")) ??
          2 ** 30),
    ),
  },
  { flag: "numa-bind-cpus", since: 20, unmet: cpuList },
  { flag: "numa-bind-nodes", since: 20, unmet: atLeast(0) },
  {
    flag: "offload-prefetch-step",
    since: 17,
    unmet: only((e) => e.count("offload-group-size"), atLeast(1)),
  },
  {
    flag: "pooler-config",
    path: ["logit_sigma"],
    since: 20,
    unmet: (value) => value === 0 && "other than 0",
  },
  {
    flag: "profiler-config",
    path: ["torch_profiler_activities"],
    since: 32,
    unmet: withoutRepeats,
  },
  ...["linear", "moe"].map((part): Demand => ({
    flag: "quantization-config",
    path: [part, "hadamard_size"],
    since: 35,
    unmet: (value) =>
      !Number.isInteger(Math.log2(Number(value))) && "a power of 2",
  })),
  {
    flag: "quantization-config",
    path: ["linear"],
    since: 26,
    unmet: matching(
      /^(?!int8_per_channel_weight_only$|lut_b_moe$)/,
      "a format for linear layers, not one for experts alone",
    ),
  },
  {
    flag: "quantization-config",
    path: ["targets"],
    since: 35,
    unmet: (value, e) =>
      matching(
        /^(?:fp8_per_(?:tensor|block|channel)|mxfp[48]|mxfp4_hadamard32|int8_per_channel_weight_only|nvfp4_(?:per_token|weight_only)|lut_b_moe)$/,
        "a map to formats such as `fp8_per_tensor`",
      )(isJsonMap(value) ? Object.values(value) : [], e),
  },
  {
    flag: "reasoning-effort-map",
    path: [],
    since: 35,
    unmet: keyedBy(
      /^(?:none|minimal|low|medium|x?high|max)$/,
      "keyed by efforts, such as `low` or `high`",
    ),
  },
  {
    flag: "speculative-config",
    path: ["suffix_decoding_max_tree_depth"],
    since: 14,
    unmet: only(isSuffix, atLeast(1)),
  },
  {
    flag: "speculative-config",
    path: ["suffix_decoding_max_cached_requests"],
    since: 14,
    unmet: only(isSuffix, atLeast(0)),
  },
  {
    flag: "speculative-config",
    path: ["suffix_decoding_max_spec_factor"],
    since: 14,
    unmet: only(isSuffix, atLeast(0)),
  },
  {
    flag: "speculative-config",
    path: ["suffix_decoding_min_token_prob"],
    since: 14,
    unmet: only(isSuffix, between(0, 1)),
  },
  {
    flag: "speculative-config",
    path: ["suffix_decoding_corpus_tokens"],
    since: 35,
    unmet: only(isSuffix, between(0, 2 ** 31 - 1)),
  },
  { flag: "sse-keep-alive-interval", since: 29, unmet: atLeast(0) },
];

export const valueRules: Rules = {
  "refused-value": {
    summary:
      "A flag, or a key of one, has a value that vLLM's parser takes and its configuration refuses.",
    find: (e) =>
      DEMANDS.map(({ flag, path, since, until, unmet }) => {
        const text = e.text(flag);
        if (text === undefined || !e.isWithin(since, until)) return undefined;
        const value = path ? e.key(flag, ...path) : text.split(",");
        const demand = value !== undefined && unmet(value, e);
        return (
          demand && {
            at: flag,
            message: `\`${path?.at(-1) ?? `--${flag}`}\` is ${path ? JSON.stringify(value) : text}, but must be ${demand}`,
            hint: "fix it, or remove it",
          }
        );
      }),
  },
};
