// Compilation and CUDA graphs.
import { clash, feature, needs, type Rules } from "./rule.js";
import {
  numberIn,
  numbersIn,
  textIn,
  type ResolvedSettings,
} from "../settings.js";

export const COMPILATION = "compilation-config";

/** Each list of sizes, its key for the largest, and the limit past which vLLM drops a size. */
const PHASE_SIZES = [
  [
    "prefill_cudagraph_capture_token_sizes",
    "max_prefill_cudagraph_capture_tokens",
    "tokens",
  ],
  [
    "decode_cudagraph_capture_request_sizes",
    "max_decode_cudagraph_capture_requests",
    "sequences",
  ],
] as const;

function largestGraph(e: ResolvedSettings): number | undefined {
  return (
    e.count("max-cudagraph-capture-size") ??
    numberIn(e.key(COMPILATION, "max_cudagraph_capture_size"))
  );
}

export function usesOwnCompiler(e: ResolvedSettings): boolean {
  const mode = e.key(COMPILATION, "mode");
  return mode === 3 || /^(?:3|vllm_compile)$/i.test(textIn(mode));
}

/** The sizes to capture, and the flag that lists them. */
function captureSizes(
  e: ResolvedSettings,
): { at: string; sizes: number[] } | undefined {
  if (!e.usesGraphs) return undefined;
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
function mayBreakGraphs(e: ResolvedSettings): boolean {
  if (e.release < 23) return false;
  return (
    e.release > 26 ||
    !e.lacksVariable("VLLM_USE_BREAKABLE_CUDAGRAPH") ||
    /^(?:deepseek_v4|minimax_m3|inkling|$)/.test(e.model?.type ?? "")
  );
}

export const compilationRules: Rules = {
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
      const most = largestGraph(e);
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
    summary:
      "An entry of `custom_ops` has no `+` or `-`, or contradicts another.",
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
      const both = ops.find(
        (op) => op.startsWith("+") && ops.includes(`-${op.slice(1)}`),
      );
      return [
        ops.includes("all") &&
          ops.includes("none") &&
          clash(COMPILATION, "`all` in `custom_ops`", "`none`"),
        e.isWithin(29) &&
          both &&
          clash(
            COMPILATION,
            `\`${both}\` in \`custom_ops\``,
            `\`-${both.slice(1)}\``,
          ),
      ];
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
      const cause =
        (e.text("all2all-backend") === "deepep_high_throughput" &&
          e.dp > 1 &&
          "the `--all2all-backend` deepep_high_throughput") ||
        (/piecewise/i.test(asked) &&
          e.key(COMPILATION, "mode") !== undefined &&
          !usesOwnCompiler(e) &&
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
  "phase-graph-sizes": {
    summary:
      "A graph size for prefill or decode is above the largest one given, or is given in the older way too.",
    since: 35,
    find: (e) =>
      e.usesGraphs &&
      PHASE_SIZES.map(([list, cap, limit]) => {
        const most = numberIn(e.key(COMPILATION, cap)) ?? Infinity;
        const size = numbersIn(e.key(COMPILATION, list)).find(
          (one) =>
            one > most && e.batches.every((batch) => one <= batch[limit]),
        );
        const isGiven = limit === "sequences" && e.key(COMPILATION, list);
        return [
          size && {
            at: COMPILATION,
            message: `\`${list}\` holds ${size}, above the \`${cap}\` of ${most}`,
            hint: "give only one of the two",
            isDoubtful: e.batches.length === 0,
          },
          isGiven &&
            (captureSizes(e) ?? largestGraph(e)) && {
              ...clash(COMPILATION, `\`${list}\``, "the sizes for both phases"),
              // They pass where they happen to give the same graphs.
              isDoubtful: true,
            },
        ];
      }),
  },
  "speculation-graph-sizes": {
    summary:
      "No CUDA graph size suits the tokens that speculative decoding checks in one step.",
    severity: "warning",
    since: 14,
    until: 26,
    find(e) {
      const step = 1 + e.draftedTokens;
      if (step === 1 || !e.usesGraphs || e.graphMode === "PIECEWISE")
        return undefined;
      const isSplit =
        e.tp > 1 && e.key(COMPILATION, "pass_config", "enable_sp") === true;
      const what = `a step of ${step} tokens (\`num_speculative_tokens\` + 1)`;
      return feature("speculative-config", what, {
        needs: [
          (largestGraph(e) ?? Infinity) < step &&
            `a \`max_cudagraph_capture_size\` of ${step} or more`,
        ],
        excludes: [
          isSplit &&
            step % e.tp !== 0 &&
            e.tp % step !== 0 &&
            `\`enable_sp\` at tp ${e.tp}`,
        ],
      });
    },
  },
  "compilation-conflict": {
    summary: "Two settings of the compiler exclude each other.",
    since: 14,
    find(e) {
      if (!usesOwnCompiler(e) || !e.isOff("enforce-eager")) return undefined;
      const backEnd = textIn(e.key(COMPILATION, "backend"));
      const splits = [e.key(COMPILATION, "splitting_ops")].flat().map(textIn);
      return [
        feature(COMPILATION, "the compilation `mode` 3", {
          excludes: [
            !/^(?:|eager|inductor)$/.test(backEnd) &&
              `the \`backend\` ${backEnd}`,
          ],
        }),
        e.key(COMPILATION, "pass_config", "fuse_attn_quant") === true &&
          e.key(COMPILATION, "use_inductor_graph_partition") !== true &&
          splits.some((op) => op.includes("attention")) && {
            ...clash(
              COMPILATION,
              "`fuse_attn_quant`",
              "attention among the `splitting_ops`",
            ),
            // It refuses only a list that has every attention op of the release.
            isDoubtful: true,
          },
      ];
    },
  },
};
