// Measured curves, each with the engines that the estimate takes it to have.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parseModelConfig } from "../../src/models/config.js";
import { gpuNamed } from "../../src/models/gpus.js";
import type { Pool } from "../../src/models/speed/load.js";
import { speedOf } from "../../src/models/speed/speed.js";

// Not through support.ts, which only the test runner can load.
const fixture = (path: string) =>
  JSON.parse(
    readFileSync(join(import.meta.dirname, "../fixtures", path), "utf8"),
  );

export const MODELS: Record<string, object> = fixture("memory/models.json");

export function poolFor(
  model: object,
  card: string,
  layout: any,
  cacheBytes?: number,
): Pool {
  const gpu = gpuNamed(card)!;
  const config = parseModelConfig({
    path: "config.json",
    text: JSON.stringify(model),
  });
  const speed = speedOf(config, gpu, { pp: 1, ...layout })!;
  const room = cacheBytes ?? 0.88 * gpu.capacity - speed.weightsBytes;
  return {
    speed,
    workers: layout.workers ?? 1,
    dp: layout.dp,
    pp: 1,
    holds: (length) => room / speed.cacheBytes(length),
  };
}

/** Times are in seconds, and lengths lie between 0.8 and 1 of `isl` and `osl`. */
export function ownCurves() {
  return (fixture("curves/h200.json") as any[]).map((curve) => {
    const pool = poolFor(
      MODELS[curve.model]!,
      curve.card,
      { tp: 1, dp: 1 },
      curve.args["kv-cache-memory-bytes"],
    );
    return {
      ...curve,
      pools: { prefill: pool, decode: pool },
      points: curve.points.map((point: any) => ({
        ...point,
        ttft: point.ttftMs.p50 / 1000,
        tpot: point.tpotMs.p50 / 1000,
      })),
    };
  });
}

export const lengthsAt = ({ isl, osl }: any, share: number) => ({
  isl: isl * share,
  osl: osl * share,
});
