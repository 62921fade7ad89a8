// What the coordinator checks of a workload's file before any weights load.
import type { Recipe } from "../../recipe/recipe.js";
import type { Call } from "../../services/service.js";
import { isTrace, type Workload } from "../../services/workload.js";
import { givenFlag } from "../client-flags.js";
import type { BenchmarkSettings } from "../schema.js";
import { promptsAt } from "./lengths.js";

/** With one of these, a trace has keys or times of its own. */
const TRACE_FLAGS = [
  "label-timestamp",
  "label-input-length",
  "label-output-length",
  "label-hash-ids",
  "sec-multiplier",
].map((end) => `timed-trace-${end}`);

/** The path of a trace that is replayed to its end, as it is unless the recipe counts the prompts. */
export function wholeTraceOf(
  recipe: Recipe,
  { path, settings }: Workload<BenchmarkSettings>,
): string | undefined {
  const isCounted = ["min-prompts", "prompts-per-concurrency"].some((key) =>
    recipe.has([...path, key]),
  );
  return isTrace(settings) && !isCounted ? settings.dataset?.path : undefined;
}

/** `seconds` is a point's time limit. */
export function datasetChecks(
  settings: BenchmarkSettings,
  seconds: number,
  isWholeTrace = false,
): Call[] {
  const { dataset, client, osl, concurrency } = settings;
  if (!dataset) return [];
  const { path, format } = dataset;
  if (format === "weka") return [["check", "datasets.has_conversations", path]];
  // A command of the user's may read anything.
  if (client === "command") return [["check", "datasets.is_readable", path]];
  if (format === "sharegpt")
    return [["check", "datasets.is_readable", path, "["]];
  const isJson: Call = ["check", "datasets.is_readable", path, "{"];
  if (format === "jsonl") {
    const hasLength = osl ?? givenFlag(settings, "custom-output-len");
    return [
      isJson,
      [
        "check",
        "datasets.prompts_have",
        path,
        "prompt",
        ...(hasLength ? [] : ["output_tokens"]),
      ],
    ];
  }
  const requests = isWholeTrace
    ? "all"
    : promptsAt(settings, Math.max(1, ...concurrency));
  const isOwn = [...TRACE_FLAGS, "self-timed", "no-self-timed"].some((flag) =>
    givenFlag(settings, flag),
  );
  const timing = isOwn
    ? []
    : [format === "mooncake" ? "1000" : "1", `${seconds}`];
  return [
    isJson,
    ["check", "datasets.trace_suffices", path, `${requests}`, ...timing],
  ];
}
