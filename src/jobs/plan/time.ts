// How long a job takes.
import { sum } from "../../formats/stored/lists.js";
import type { Pools } from "../../models/speed/load.js";
import { workloadTime, type WorkloadTime } from "../../workloads/plan/time.js";
import type { WorkPlan } from "../../workloads/plan/work.js";

/** In seconds. An evaluation is left out. */
export interface JobTime {
  /** 0 where the model or the GPU is not known. */
  readonly boot: number;
  /** Those whose time can be told. */
  readonly workloads: readonly WorkloadTime[];
  /** Undefined unless that is all of them. */
  readonly total: number | undefined;
}

// Cold boots of a small model took 68 s and 121 s. The rate is a guess at shared storage.
const BOOT_SECONDS = 90;
const LOADED_BYTES_A_SECOND = 250e6;

export function planTime(
  { benchmarks }: WorkPlan,
  pools: Pools | undefined,
): JobTime {
  const workloads = benchmarks.flatMap((own) => workloadTime(own, pools) ?? []);
  const boot = pools
    ? BOOT_SECONDS +
      Math.max(
        pools.prefill.speed.weightsBytes,
        pools.decode.speed.weightsBytes,
      ) /
        LOADED_BYTES_A_SECOND
    : 0;
  const isWhole =
    pools && workloads.length > 0 && workloads.length === benchmarks.length;
  return {
    boot,
    workloads,
    total: isWhole
      ? boot + sum(workloads.map(({ likely }) => likely))
      : undefined,
  };
}
