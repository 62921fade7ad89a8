import { basename } from "node:path";
import { plannedGpus } from "../formats/stored/plan.js";
import type { Fields } from "../formats/stored/values.js";

/** In an aggregated job `prefill` is 0 and `decode` is all. */
export interface Gpus {
  readonly all: number;
  readonly prefill: number;
  readonly decode: number;
}

export function gpusInPlan(plan: Fields): Gpus | undefined {
  const all = plannedGpus(plan);
  const prefill = plannedGpus(plan, "prefill");
  return split(all, prefill, all - prefill);
}

export function gpusInName(path: string): Gpus | undefined {
  const [, all, prefill = 0, decode = 0] =
    /^(?:.*_)?gpus_(\d+)(?:_ctx_(\d+)_gen_(\d+))?/s.exec(basename(path)) ?? [];
  return split(Number(all), Number(prefill), Number(decode));
}

function split(all: number, prefill: number, decode: number): Gpus | undefined {
  if (!(all > 0)) return undefined;
  return prefill > 0 && decode > 0
    ? { all, prefill, decode }
    : { all, prefill: 0, decode: all };
}

/** `8P+16D`, or `8` for an aggregated job. */
export function gpusText(gpus: Gpus | undefined): string {
  if (!gpus) return "-";
  return gpus.prefill > 0 ? `${gpus.prefill}P+${gpus.decode}D` : `${gpus.all}`;
}
