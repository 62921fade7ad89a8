// What `sinfo` and `nvidia-smi` say, for the recipes that `init` writes.
import { spawnSync } from "node:child_process";
import { gpuNamed } from "../../models/gpus.js";

export interface LocalGpu {
  readonly index: number;
  /** Its name in the table of GPUs, if it is there. */
  readonly type: string | undefined;
  readonly totalMiB: number;
  readonly reservedMiB: number;
}

export interface Partition {
  readonly name: string;
  readonly gpusPerNode: number;
  readonly gpu: string | undefined;
}

export function localGpus(): LocalGpu[] {
  return linesOf("nvidia-smi", [
    "--query-gpu=index,name,memory.total,memory.reserved",
    "--format=csv,noheader,nounits",
  ]).flatMap((line) => {
    const [, index, name = "", total, reserved] =
      /^(\d+), (.+), (\d+), (\S+)$/.exec(line) ?? [];
    if (index === undefined) return [];
    return {
      index: Number(index),
      type: gpuNamed(name)?.name,
      totalMiB: Number(total),
      reservedMiB: Number(reserved) || 0,
    };
  });
}

/** The default partition if it has GPUs, else the first that has. */
export function gpuPartition(): Partition | undefined {
  const found = linesOf("sinfo", ["--noheader", "--format=%P %G"]).flatMap(
    (line) => {
      const [, name, star, type = "", count] =
        /^(\S+?)(\*?) (?:.*,)?gpu:(?:([^:(,]+):)?(\d+)(?:[(,]|$)/.exec(line) ??
        [];
      if (name === undefined || !Number(count)) return [];
      return {
        name,
        gpusPerNode: Number(count),
        gpu: gpuNamed(type)?.name,
        isDefault: star === "*",
      };
    },
  );
  return found.find(({ isDefault }) => isDefault) ?? found[0];
}

/** None where the program is missing, fails or hangs. */
function linesOf(program: string, args: string[]): string[] {
  const { status, stdout } = spawnSync(program, args, {
    encoding: "utf8",
    timeout: 10_000,
  });
  return status === 0 ? stdout.split("\n").map((line) => line.trim()) : [];
}
