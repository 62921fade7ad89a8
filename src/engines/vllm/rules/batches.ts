// The scheduler's limits, and settings that are given twice.
import { grouped } from "../../../formats/plain.js";
import { SPECULATION_FLAGS } from "../speculation.js";
import { COMPILATION } from "./compilation.js";
import { clash, type Rules } from "./rule.js";

/** Each flag, with the JSON flag and key that say the same. */
const TWINS = [
  ["attention-backend", "attention-config", "backend"],
  ["cudagraph-capture-sizes", COMPILATION, "cudagraph_capture_sizes"],
  ["max-cudagraph-capture-size", COMPILATION, "max_cudagraph_capture_size"],
  ["enable-flashinfer-autotune", "kernel-config", "enable_flashinfer_autotune"],
  ...SPECULATION_FLAGS.map(
    ([flag, key]) => [flag, "speculative-config", key] as const,
  ),
] as const;

/** Each flag, the one that it may not pass, and the first release that says so. */
const CEILINGS = [
  ["max-num-active-seqs", "max-num-seqs", 32],
  ["long-prefill-token-threshold", "max-model-len", 35],
  ["max-loras", "max-cpu-loras", 11],
  ["max-expert-lora-rank", "max-lora-rank", 35],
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
          (!flag.includes("lora") || e.isOn("enable-lora")) &&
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
    find: (e) => [
      Object.keys(e.json("ir-op-priority") ?? {}).map(
        (op) =>
          e.key("kernel-config", "ir_op_priority", op) &&
          clash(
            "ir-op-priority",
            `\`${op}\` in \`--ir-op-priority\``,
            "the same in `--kernel-config`",
          ),
      ),
      TWINS.map(
        ([flag, json, key]) =>
          e.text(flag) !== undefined &&
          // vLLM looks for the key as typed.
          (e.json(json)?.[key] ?? null) !== null &&
          clash(flag, `\`--${flag}\``, `\`${key}\` in \`--${json}\``),
      ),
    ],
  },
};
