// A flag of one engine that was given to the other.
import sglangText from "../sglang/catalogues/0.5.16.json?raw";
import vllmText from "../vllm/catalogues/0.26.0.json?raw";
import type { Catalogue } from "./catalogue.js";
import { flagCodes } from "./codes.js";
import type { Fault } from "./fault.js";
import { own, specsIn, type FlagSpecs } from "./spec.js";

const GRAPH_UNITS = "vLLM counts tokens, and SGLang requests";

/** vLLM's flag, SGLang's, and how their values differ. */
const SAME: readonly (readonly [string, string, string?])[] = [
  ["max-model-len", "context-length"],
  [
    "max-num-seqs",
    "max-running-requests",
    "vLLM counts it for each data-parallel rank, and SGLang for all ranks of data-parallel attention together",
  ],
  [
    "max-num-batched-tokens",
    "chunked-prefill-size",
    "vLLM counts it for each data-parallel rank, and SGLang for all ranks of data-parallel attention together",
  ],
  [
    "gpu-memory-utilization",
    "mem-fraction-static",
    "vLLM's share includes activations, and SGLang's does not",
  ],
  ["block-size", "page-size"],
  ["enforce-eager", "disable-cuda-graph"],
  // SGLang 1.0 has only the first of each two.
  ["max-cudagraph-capture-size", "cuda-graph-max-bs-decode", GRAPH_UNITS],
  ["max-cudagraph-capture-size", "cuda-graph-max-bs", GRAPH_UNITS],
  ["cudagraph-capture-sizes", "cuda-graph-bs-decode", GRAPH_UNITS],
  ["cudagraph-capture-sizes", "cuda-graph-bs", GRAPH_UNITS],
  ["hf-overrides", "json-model-override-args"],
  ["tokenizer", "tokenizer-path"],
  ["seed", "random-seed"],
  ["moe-backend", "moe-runner-backend"],
  ["all2all-backend", "moe-a2a-backend"],
  ["enable-dbo", "enable-two-batch-overlap"],
  ["enable-sleep-mode", "enable-memory-saver"],
  ["enable-log-requests", "log-requests"],
  ["enable-prompt-tokens-details", "enable-cache-report"],
  ["enable-layerwise-nvtx-tracing", "enable-layerwise-nvtx-marker"],
  ["scheduling-policy", "schedule-policy"],
  ["lora-modules", "lora-paths"],
  ["max-loras", "max-loras-per-batch"],
  ["max-cpu-loras", "max-loaded-loras"],
  ["limit-mm-per-prompt", "limit-mm-data-per-request"],
  ["mm-processor-kwargs", "mm-process-config"],
  ["mm-encoder-attn-backend", "mm-attention-backend"],
  ["mamba-ssm-cache-dtype", "mamba-ssm-dtype"],
  ["gdn-prefill-backend", "linear-attn-prefill-backend"],
  ["decode-context-parallel-size", "dcp-size"],
  ["prefill-context-parallel-size", "attn-cp-size"],
  ["distributed-timeout-seconds", "dist-timeout"],
  ["override-generation-config", "preferred-sampling-params"],
  ["generation-config", "sampling-defaults"],
  ["uvicorn-log-level", "log-level-http"],
  ["root-path", "fastapi-root-path"],
  ["spec-method", "speculative-algorithm"],
  ["spec-model", "speculative-draft-model-path"],
  ["spec-tokens", "speculative-num-steps"],
];

type Advice = readonly (readonly [RegExp, string])[];

/** For flags whose counterpart is no single flag. These go before the pairs. */
const UNDER_SGLANG: Advice = [
  [
    /^enable-prefix-caching$/,
    "SGLang caches prefixes by default, and `disable-radix-cache` turns that off",
  ],
  [
    /^enable-chunked-prefill$/,
    "SGLang reads prompts in chunks by default, and a `chunked-prefill-size` of -1 turns that off",
  ],
  [
    /^async-scheduling$/,
    "SGLang overlaps scheduling by default, and `disable-overlap-schedule` turns that off",
  ],
  [
    /^enable-flashinfer-autotune$/,
    "SGLang tunes by default, and `disable-flashinfer-autotune` turns that off",
  ],
  [
    /^enable-auto-tool-choice$/,
    "remove it: `tool-call-parser` alone turns tool calls on",
  ],
  [
    /^enable-expert-parallel$/,
    "set `enable-expert-parallel` on the role, which gives SGLang its `ep-size`",
  ],
  [
    /^speculative-config$/,
    "use `speculative-algorithm`, with `speculative-draft-model-path`, `speculative-num-steps`, `speculative-eagle-topk` and `speculative-num-draft-tokens`",
  ],
  [
    /^kv-transfer-config$/,
    "use `disaggregation-transfer-backend`, or for offloading `enable-hierarchical-cache`",
  ],
  [/^kv-offloading-/, "use `enable-hierarchical-cache`, with `hicache-size`"],
  [
    /^(?:kv-cache-memory-bytes|num-gpu-blocks-override)$/,
    "use `max-total-tokens`, which counts tokens",
  ],
  [
    /^compilation-config$/,
    "use `cuda-graph-max-bs-decode` and `enable-torch-compile`",
  ],
  [/^attention-config$/, "use `attention-backend`"],
  [/^eplb-config$/, "use `ep-num-redundant-experts` and the `eplb-` flags"],
  [/^structured-outputs-config$/, "use `grammar-backend`"],
  [/^disable-hybrid-kv-cache-manager$/, "use `disable-hybrid-swa-memory`"],
  [/^(?:runner|convert)$/, "use `is-embedding`"],
  [/^api-server-count$/, "use `tokenizer-worker-num`"],
  [/^mm-encoder-tp-mode$/, "use `mm-enable-dp-encoder`"],
];

const UNDER_VLLM: Advice = [
  [/^disable-radix-cache$/, "use `enable-prefix-caching: false`"],
  [/^disable-overlap-schedule$/, "use `async-scheduling: false`"],
  [/^disable-flashinfer-autotune$/, "use `enable-flashinfer-autotune: false`"],
  [/^disable-hybrid-swa-memory$/, "use `disable-hybrid-kv-cache-manager`"],
  [/^model-path$/, "vLLM's is `model`, which the recipe's own `model` sets"],
  [
    /^tp-size$/,
    "vLLM's is `tensor-parallel-size`, which the recipe's own `tp` sets",
  ],
  [
    /^pp-size$/,
    "vLLM's is `pipeline-parallel-size`, which the recipe's own `pp` sets",
  ],
  [
    /^(?:dp-size|enable-dp-attention)$/,
    "vLLM's is `data-parallel-size`, which a role's `dp` sets",
  ],
  [
    /^(?:ep-size|expert-parallel-size)$/,
    "use `enable-expert-parallel`, which takes all of an engine's GPUs",
  ],
  [
    /^speculative-/,
    "use `speculative-config`, with `method`, `model` and `num_speculative_tokens`",
  ],
  [
    /^disaggregation-/,
    "use `kv-transfer-config`, which the roles `prefill` and `decode` get by default",
  ],
  [/^(?:enable-hierarchical-cache$|hicache-)/, "use `kv-offloading-size`"],
  [/^max-total-tokens$/, "use `kv-cache-memory-bytes`, which counts bytes"],
  [/^max-prefill-tokens$/, "use `max-num-batched-tokens`"],
  [
    /^deepep-mode$/,
    "use the `all2all-backend` deepep_low_latency or deepep_high_throughput",
  ],
  [
    /^ep-num-redundant-experts$/,
    "use `num_redundant_experts` in `eplb-config`",
  ],
  [
    /^cuda-graph-max-bs-/,
    "use `max-cudagraph-capture-size`, which counts tokens",
  ],
  [
    /^enable-torch-compile$/,
    "remove it: vLLM compiles by default, as `compilation-config` says",
  ],
  [/^enable-metrics$/, "remove it: vLLM serves metrics by default"],
  [/^grammar-backend$/, "use `backend` in `structured-outputs-config`"],
  [/^is-embedding$/, "use `runner: pooling`"],
  [/^tokenizer-worker-num$/, "use `api-server-count`"],
];

interface Other {
  readonly program: string;
  readonly text: string;
  /** Its place in a pair. */
  readonly side: 0 | 1;
  readonly advice: Advice;
  specs?: FlagSpecs;
}

/** By the engine that was given the flag. */
const OTHERS = new Map<string, Other>([
  [
    "SGLang",
    { program: "vLLM", text: vllmText, side: 0, advice: UNDER_SGLANG },
  ],
  [
    "vLLM",
    { program: "SGLang", text: sglangText, side: 1, advice: UNDER_VLLM },
  ],
]);

/** For a spelling that the catalogue lacks. `isListed` asks only for flags with a known counterpart. */
export function otherEnginesFlag(
  spelling: string,
  catalogue: Catalogue,
  isListed: boolean,
): Fault | undefined {
  const { program, isOtherVersion = true } = catalogue.dialect;
  const other = OTHERS.get(program);
  // A client may share its engine's dialect, but none of these flags.
  if (!other || !catalogue.everyRelease().find("--kv-cache-dtype"))
    return undefined;
  const name = spelling.replace(/^--(?:no-)?/, "");
  other.specs ??= specsIn(other.text);
  const isTheirs =
    own(other.specs, name) ??
    Object.values(other.specs).find((spec) => spec.aliases?.includes(spelling));
  const hint = counterpartOf(name, other);
  // A release that rigsmith has not read may have taken the name up.
  if (!isTheirs || (!hint && (isListed || isOtherVersion))) return undefined;
  return {
    code: flagCodes["flag-of-other-engine"],
    message: `\`${spelling}\` is a flag of ${other.program}, not of ${program}`,
    hint: hint ?? `remove it: rigsmith knows no counterpart in ${program}`,
  };
}

function counterpartOf(
  name: string,
  { side, advice }: Other,
): string | undefined {
  const said = advice.find(([form]) => form.test(name))?.[1];
  const pair = SAME.find((flags) => flags[side] === name);
  return (
    said ??
    (pair && `use \`${pair[1 - side]}\`${pair[2] ? `: ${pair[2]}` : ""}`)
  );
}
