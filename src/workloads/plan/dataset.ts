// What the coordinator checks of a workload's file before any weights load.
import type { Call } from "../../services/service.js";
import { givenFlag } from "../client-flags.js";
import type { BenchmarkSettings } from "../schema.js";
import { promptsAt } from "./benchmark.js";

/** With one of these, a trace has keys or times of its own. */
const TRACE_FLAGS = [
  "label-timestamp",
  "label-input-length",
  "label-output-length",
  "label-hash-ids",
  "sec-multiplier",
].map((end) => `timed-trace-${end}`);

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
  const isJson: Call = ["dataset_is_readable", path, "{"];
  if (format === "jsonl") {
    const hasLength = osl ?? givenFlag(settings, "custom-output-len");
    return [
      isJson,
      ["prompts_have", path, "prompt", ...(hasLength ? [] : ["output_tokens"])],
    ];
  }
  const requests = promptsAt(settings, Math.max(...concurrency));
  const isOwn = [...TRACE_FLAGS, "self-timed", "no-self-timed"].some((flag) =>
    givenFlag(settings, flag),
  );
  const timing = isOwn
    ? []
    : [format === "mooncake" ? "1000" : "1", `${seconds}`];
  return [isJson, ["trace_suffices", path, `${requests}`, ...timing]];
}
