// What the coordinator checks of a workload's file before any weights load.
import type { Call } from "../../services/service.js";
import type { BenchmarkSettings } from "../schema.js";
import { promptsAt } from "./benchmark.js";

/** `seconds` is a point's time limit. */
export function datasetChecks(
  settings: BenchmarkSettings,
  seconds: number,
): Call[] {
  const { dataset, client, osl, concurrency } = settings;
  if (!dataset) return [];
  const { path, format } = dataset;
  // A command of the user's may read anything.
  if (client === "command") return [["dataset_is_readable", path]];
  if (format === "sharegpt") return [["dataset_is_readable", path, "["]];
  const requests = promptsAt(settings, Math.max(...concurrency));
  const ticks = format === "mooncake" ? 1000 : 1;
  return [
    ["dataset_is_readable", path, "{"],
    format === "jsonl"
      ? ["prompts_have", path, "prompt", ...(osl ? [] : ["output_tokens"])]
      : ["trace_suffices", path, `${requests}`, `${ticks}`, `${seconds}`],
  ];
}
