// What an engine's flags say of its CUDA graphs.
import type { ResolvedSettings } from "./settings.js";

const COMPILATION = "compilation-config";

/** The tokens of the largest graph, where a flag sets them. */
export function statedGraphs(
  settings: ResolvedSettings,
): { flag: string; largest: number } | undefined {
  const compilation = settings.json(COMPILATION);
  const [most, list] = [
    "max-cudagraph-capture-size",
    "cudagraph-capture-sizes",
  ];
  const stated: [string, unknown][] = [
    [most, settings.count(most)],
    [COMPILATION, compilation?.max_cudagraph_capture_size],
    [list, settings.text(list)?.split(",")],
    [COMPILATION, compilation?.cudagraph_capture_sizes],
  ];
  return stated
    .map(([flag, sizes]) => ({
      flag,
      largest: Math.max(...[sizes].flat().map(Number)),
    }))
    .find(({ largest }) => largest > 0);
}
