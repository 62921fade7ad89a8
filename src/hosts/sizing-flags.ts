import { versionRank } from "../engines/version.js";

export const KV_FLAG = "kv-cache-memory-bytes";
export const UTILIZATION_FLAG = "gpu-memory-utilization";

/** The first vLLM that has `KV_FLAG`. */
export const FIRST_WITH_PIN = "0.10.2";

export function takesPin(version: string | undefined): boolean {
  return !version || versionRank(version) >= versionRank(FIRST_WITH_PIN);
}

const COUNT = /^[1-9][0-9]*$/;
const TYPE =
  /^(auto|half|b?float[0-9]*|((nv|mx)?fp[0-9]|int[0-9]|[a-z]+quant_|octave_)[a-z0-9_]*)$/;

/**
 * The flags that bear on a seat's KV cache, each with the form of its value. `import compose` and
 * `observe` copy these out of a command, and leave the rest, which may hold secrets.
 */
export const SIZING_FLAGS: Readonly<Record<string, RegExp>> = {
  "max-model-len": /^(auto|-1|[0-9][0-9.]*[kmgKMG]?)$/,
  "max-num-seqs": COUNT,
  "max-num-batched-tokens": /^[0-9][0-9.]*[kmgKMG]?$/,
  "tensor-parallel-size": COUNT,
  "pipeline-parallel-size": COUNT,
  "data-parallel-size": COUNT,
  "block-size": COUNT,
  "kv-cache-dtype": TYPE,
  dtype: TYPE,
};
