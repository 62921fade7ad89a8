// The flags that say which prompts `vllm bench serve` sends.
import type { FlagWords } from "../../services/word.js";
import type { BenchmarkSettings } from "../schema.js";

export function promptFlags(settings: BenchmarkSettings): FlagWords[] {
  const { dataset, isl = 1, osl = 1, prefixes = 1 } = settings;
  const shared = settings["shared-prefix"] ?? 0;
  if (dataset) return datasetFlags(dataset, settings.osl);
  if (prefixes > 1) {
    return [
      ["--dataset-name", "prefix_repetition"],
      ["--prefix-repetition-num-prefixes", `${prefixes}`],
      ["--prefix-repetition-prefix-len", `${shared}`],
      ["--prefix-repetition-suffix-len", `${isl - shared}`],
      ["--prefix-repetition-output-len", `${osl}`],
    ];
  }
  const ratio = settings["random-range-ratio"];
  const shortest = Math.max(1, Math.ceil(ratio * isl) - shared);
  const input = centred(shortest, isl - shared);
  // One ratio serves prompts and answers, unless a prefix leaves only a part of the prompt to vary.
  const output =
    shared > 0
      ? centred(Math.max(1, Math.ceil(ratio * osl)), osl)
      : withSpread(input.spread, osl);
  return [
    ["--dataset-name", "random"],
    ...(shared > 0 ? [["--random-prefix-len", `${shared}`]] : []),
    ["--random-input-len", `${input.mean}`],
    ["--random-output-len", `${output.mean}`],
    [
      "--random-range-ratio",
      input.spread === output.spread
        ? `${input.spread}`
        : JSON.stringify({ input: input.spread, output: output.spread }),
    ],
  ];
}

function datasetFlags(
  { format, path }: NonNullable<BenchmarkSettings["dataset"]>,
  osl: number | undefined,
): FlagWords[] {
  const flags: Partial<Record<typeof format, FlagWords[]>> = {
    jsonl: [
      ["--dataset-name", "custom"],
      // -1 takes each line's `output_tokens`.
      ["--custom-output-len", `${osl ?? -1}`],
      // The template is the engine's to apply, and the client would add a second.
      ["--skip-chat-template"],
    ],
    sharegpt: [
      ["--dataset-name", "sharegpt"],
      ...(osl ? [["--sharegpt-output-len", `${osl}`]] : []),
    ],
    trace: [["--dataset-name", "timed_trace"]],
    mooncake: [
      ["--dataset-name", "timed_trace"],
      ["--timed-trace-chunk-hash-size", "512"],
      ["--timed-trace-sec-multiplier", "0.001"],
    ],
  };
  return [...(flags[format] ?? []), ["--dataset-path", path]];
}

/** vLLM's client draws from mean × (1 ± spread). */
interface Lengths {
  readonly mean: number;
  readonly spread: number;
}

function centred(shortest: number, longest: number): Lengths {
  const mean = Math.round((shortest + longest) / 2);
  // Just under the exact share, since the client rounds its bounds outwards.
  const spread =
    Math.max(0, Math.ceil(((longest - mean) / mean) * 1e6) - 1) / 1e6;
  return { mean, spread };
}

function withSpread(spread: number, longest: number): Lengths {
  const mean = Math.floor(longest / (1 + spread));
  return mean > 0 ? { mean, spread } : { mean: 1, spread: 0 };
}
