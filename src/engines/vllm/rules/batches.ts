// The scheduler's limits, compilation and CUDA graphs.
import { grouped } from "../../../formats/plain.js";
import { clash, needs, type Rules } from "./rule.js";
import { numberIn, textIn, type Setup } from "./setup.js";

const COMPILATION = "compilation-config";

/** The sizes to capture, and the flag that lists them. */
function captureSizes(e: Setup): { at: string; sizes: number[] } | undefined {
  if (!e.isOff("enforce-eager")) return undefined;
  const mode = e.key(COMPILATION, "cudagraph_mode");
  if (mode === 0 || /^none$/i.test(textIn(mode))) return undefined;
  if (e.count("optimization-level") === 0) return undefined;
  const own = e.text("cudagraph-capture-sizes");
  const sizes =
    own?.split(",") ?? e.key(COMPILATION, "cudagraph_capture_sizes");
  if (!Array.isArray(sizes)) return undefined;
  return {
    at: own ? "cudagraph-capture-sizes" : COMPILATION,
    sizes: sizes.map(Number),
  };
}

/** Piecewise graphs without compilation came with 0.23, which turns them on for some models. */
function mayBreakGraphs(e: Setup): boolean {
  if (e.release < 23) return false;
  return (
    e.release > 26 ||
    !e.lacksVariable("VLLM_USE_BREAKABLE_CUDAGRAPH") ||
    /^(?:deepseek_v4|minimax_m3|inkling|$)/.test(e.model?.type ?? "")
  );
}

/** Each flag, with the JSON flag and key that say the same. */
const TWINS = [
  ["attention-backend", "attention-config", "backend"],
  ["cudagraph-capture-sizes", COMPILATION, "cudagraph_capture_sizes"],
  ["max-cudagraph-capture-size", COMPILATION, "max_cudagraph_capture_size"],
  ["enable-flashinfer-autotune", "kernel-config", "enable_flashinfer_autotune"],
  ["spec-method", "speculative-config", "method"],
  ["spec-model", "speculative-config", "model"],
  ["spec-tokens", "speculative-config", "num_speculative_tokens"],
] as const;

/** Each flag, the one that it may not pass, and the first release that says so. */
const CEILINGS = [
  ["max-num-active-seqs", "max-num-seqs", 32],
  ["long-prefill-token-threshold", "max-model-len", 35],
  ["max-loras", "max-cpu-loras", 11],
  ["offload-num-in-group", "offload-group-size", 17],
] as const;

export const batchRules: Rules = {
  "batch-below-sequences": {
    summary: "`max-num-seqs` is above the default number of tokens in a batch.",
    since: 14,
    find(e) {
      const batches = e.lacks("max-num-batched-tokens") ? e.batches : [];
      const [largest] = batches;
      return (
        largest &&
        batches.every(({ tokens, sequences }) => tokens < sequences) && {
          at: "max-num-seqs",
          message: `\`--max-num-seqs\` is ${grouped(largest.sequences)}, above the default \`--max-num-batched-tokens\` of ${grouped(largest.tokens)}`,
          hint: `set \`max-num-batched-tokens\` to at least ${largest.sequences}`,
        }
      );
    },
  },
  "partial-prefills": {
    summary: "Concurrent partial prefills have flags, but vLLM refuses them.",
    until: 26,
    find: (e) =>
      ["max-num-partial-prefills", "max-long-partial-prefills"].map(
        (flag) =>
          (e.count(flag) ?? 1) !== 1 && {
            at: flag,
            message: `vLLM takes \`--${flag}\` only at its default of 1`,
            hint: "remove it; `long-prefill-token-threshold` limits one prompt's share of a batch",
          },
      ),
  },
  "limit-above-its-ceiling": {
    summary: "A limit is above the one that it must stay within.",
    find: (e) =>
      CEILINGS.map(([flag, ceiling, since]) => {
        const [given, most] = [e.count(flag), e.count(ceiling)];
        return (
          e.release >= since &&
          (flag !== "max-loras" || e.isOn("enable-lora")) &&
          given &&
          most &&
          given > most && {
            at: flag,
            message: `\`--${flag}\` is ${grouped(given)}, above the \`--${ceiling}\` of ${grouped(most)}`,
            hint: `lower it, or raise \`${ceiling}\``,
          }
        );
      }),
  },
  "set-in-two-places": {
    summary: "A setting is given both as a flag and as a key of a JSON flag.",
    since: 14,
    find: (e) =>
      TWINS.map(
        ([flag, json, key]) =>
          e.text(flag) !== undefined &&
          e.key(json, key) !== undefined &&
          clash(flag, `\`--${flag}\``, `\`${key}\` in \`--${json}\``),
      ),
  },
  "graph-sizes": {
    summary:
      "The CUDA graph sizes are empty, or do not end at the largest size given.",
    since: 14,
    find(e) {
      const listed = captureSizes(e);
      if (!listed) return undefined;
      if (listed.sizes.length === 0) {
        return {
          at: listed.at,
          message:
            "`cudagraph_capture_sizes` is empty, though CUDA graphs are on",
          hint: "list a size, or set `enforce-eager`",
          isDoubtful: e.release > 26,
        };
      }
      const most =
        e.count("max-cudagraph-capture-size") ??
        numberIn(e.key(COMPILATION, "max_cudagraph_capture_size"));
      const last = Math.max(...listed.sizes);
      const tokens = e.count("max-num-batched-tokens") ?? Infinity;
      // Sizes past the batch are dropped before the two are compared.
      return (
        most !== undefined &&
        most !== last &&
        !(most < last && listed.sizes.includes(most) && tokens < last) && {
          at: listed.at,
          message: `the CUDA graph sizes end at ${last}, but \`max_cudagraph_capture_size\` is ${most}`,
          hint: "give only one of the two",
          isDoubtful: most < last && tokens === Infinity && last > 2048,
        }
      );
    },
  },
  "custom-op-syntax": {
    summary: "An entry of `custom_ops` has no `+` or `-`.",
    find(e) {
      const ops = [e.key(COMPILATION, "custom_ops")].flat().map(textIn);
      const bad = ops.find((op) => /^(?!all$|none$)[^+-]/.test(op));
      if (bad) {
        return {
          at: COMPILATION,
          message: `\`${bad}\` in \`custom_ops\` does not say whether the op is on or off`,
          hint: `write \`+${bad}\` or \`-${bad}\``,
        };
      }
      return (
        ops.includes("all") &&
        ops.includes("none") &&
        clash(COMPILATION, "`all` in `custom_ops`", "`none`")
      );
    },
  },
  "eager-drops-graphs": {
    summary:
      "`enforce-eager` turns off the compilation and graphs that other flags ask for.",
    severity: "warning",
    find(e) {
      const mode = textIn(e.key(COMPILATION, "cudagraph_mode"));
      return (
        e.isOn("enforce-eager") &&
        /full|piecewise/i.test(mode) && {
          at: "enforce-eager",
          message: `with \`--enforce-eager\`, the \`cudagraph_mode\` ${mode} is dropped and no graph is captured`,
          hint: "remove one of them",
        }
      );
    },
  },
  "dropped-graphs": {
    summary:
      "vLLM drops the `cudagraph_mode` that is asked for, because of another setting.",
    severity: "warning",
    since: 14,
    find(e) {
      const asked = textIn(e.key(COMPILATION, "cudagraph_mode"));
      if (!/full|piecewise/i.test(asked) || e.isOn("enforce-eager"))
        return undefined;
      const mode = e.key(COMPILATION, "mode") ?? 3;
      const cause =
        (e.text("all2all-backend") === "deepep_high_throughput" &&
          e.dp > 1 &&
          "the `--all2all-backend` deepep_high_throughput") ||
        (/piecewise/i.test(asked) &&
          !/^(?:3|vllm_compile)$/i.test(textIn(mode) || JSON.stringify(mode)) &&
          !mayBreakGraphs(e) &&
          "a compilation `mode` other than 3");
      return (
        cause && {
          at: COMPILATION,
          message: `with ${cause}, the \`cudagraph_mode\` ${asked} is dropped and no graph is captured`,
          hint: "remove one of them; FULL_DECODE_ONLY needs no compilation, and deepep_low_latency takes graphs",
        }
      );
    },
  },
  "sequence-parallel-alone": {
    summary: "vLLM turns sequence parallelism off at tp 1.",
    severity: "warning",
    since: 17,
    until: 29,
    find: (e) =>
      e.tp === 1 &&
      e.key(COMPILATION, "pass_config", "enable_sp") === true &&
      needs(COMPILATION, "`enable_sp`", "a tp above 1"),
  },
};
