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
  const shortest = Math.ceil(settings["random-range-ratio"] * isl);
  return [
    ["--dataset-name", "random"],
    ...(shared > 0 ? [["--random-prefix-len", `${shared}`]] : []),
    ...centredLengths(Math.max(1, shortest - shared), isl - shared, osl),
  ];
}

function datasetFlags(
  { format, path }: NonNullable<BenchmarkSettings["dataset"]>,
  osl: number | undefined,
): FlagWords[] {
  const flags = {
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
  return [...flags[format], ["--dataset-path", path]];
}

/** vLLM's client draws from mean × (1 ± spread), so aim it at the middle of [shortest, longest]. */
function centredLengths(
  shortest: number,
  longest: number,
  osl: number,
): FlagWords[] {
  const input = Math.round((shortest + longest) / 2);
  // Just under the exact share, since the client rounds its bounds outwards.
  const spread =
    Math.max(0, Math.ceil(((longest - input) / input) * 1e6) - 1) / 1e6;
  const output = Math.floor(osl / (1 + spread));
  return [
    ["--random-input-len", `${input}`],
    ["--random-output-len", `${Math.max(1, output)}`],
    [
      "--random-range-ratio",
      output > 0 ? `${spread}` : JSON.stringify({ input: spread, output: 0 }),
    ],
  ];
}
