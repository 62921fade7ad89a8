// What an engine's flags say of its CUDA graphs.
import { flagOf } from "../flags/flag.js";
import { jsonFlag } from "../flags/json-flag.js";
import { countOf, type EngineSettings } from "./instance.js";

const COMPILATION = "compilation-config";

/** `full` is where whole decode steps are captured. */
export function graphMode({
  flags,
}: EngineSettings): "none" | "piecewise" | "full" {
  const text = (name: string): string => String(flagOf(flags, name)?.value);
  const mode = JSON.stringify(
    jsonFlag(flags, COMPILATION)?.cudagraph_mode ?? "full",
  );
  if (
    text("enforce-eager") === "true" ||
    text("optimization-level") === "0" ||
    /none|^0$/i.test(mode)
  )
    return "none";
  return /full/i.test(mode) ? "full" : "piecewise";
}

/** The tokens of the largest graph, where a flag sets them. */
export function statedGraphs(
  engine: EngineSettings,
): { flag: string; largest: number } | undefined {
  const compilation = jsonFlag(engine.flags, COMPILATION);
  const [most, list] = [
    "max-cudagraph-capture-size",
    "cudagraph-capture-sizes",
  ];
  const stated: [string, unknown][] = [
    [most, countOf(engine, most)],
    [COMPILATION, compilation?.max_cudagraph_capture_size],
    [list, flagOf(engine.flags, list)?.value],
    [COMPILATION, compilation?.cudagraph_capture_sizes],
  ];
  return stated
    .map(([flag, sizes]) => ({
      flag,
      largest: Math.max(...[sizes].flat().map(Number)),
    }))
    .find(({ largest }) => largest > 0);
}
