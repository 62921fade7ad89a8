// The GPUs that rigsmith knows.
import { GIB, MIB } from "../recipe/scalars.js";

export interface Gpu {
  /** The table's name, or a description of a GPU that was given in figures. */
  readonly name: string;
  readonly vendor: "nvidia" | "amd";
  /** `memory.total` in `nvidia-smi`, in bytes. */
  readonly memory: number;
  /** What the driver leaves of it, which is the total that an engine sees. */
  readonly capacity: number;
  /** Ten times the usual figure, so 9.0 is 90. Undefined on AMD, and where it was not given. */
  readonly computeCapability: number | undefined;
}

type Row = readonly [totalMiB: number, usableMiB: number, capability?: number];

const mib = (gib: number): number => Math.round((gib * GIB) / MIB);

// Where no listing shows the driver's share, the usable size is that of the GPU's nearest kin.
const GPUS = {
  t4: [15_360, 14_917, 75],
  a10: [23_028, 22_588, 86],
  a40: [46_068, 45_490, 86],
  "a100-40gb": [40_960, 40_339, 80],
  "a100-80gb": [81_920, 81_151, 80],
  l4: [23_034, 22_565, 89],
  l40s: [46_068, 45_467, 89],
  "h100-80gb": [81_559, 81_079, 90],
  "h100-nvl": [95_830, mib(93.09), 90],
  h20: [97_871, 97_280, 90],
  h200: [143_771, 143_155, 90],
  gh200: [97_871, 97_280, 90],
  "gh200-144gb": [146_831, 146_210, 90],
  b200: [183_359, mib(178.35), 100],
  gb200: [189_471, mib(184.31), 100],
  b300: [275_040, mib(267.69), 103],
  gb300: [284_208, mib(276.5), 103],
  "rtx-3090": [24_576, 24_124, 86],
  "rtx-4090": [24_564, 24_090, 89],
  "rtx-5090": [32_607, 32_100, 120],
  "rtx-a6000": [49_140, 48_550, 86],
  "rtx-6000-ada": [49_140, 48_510, 89],
  "rtx-pro-6000": [97_887, 97_247, 120],
  mi300x: [196_592, 196_592],
  mi325x: [262_128, 262_128],
  mi355x: [294_896, 294_896],
} as const satisfies Record<string, Row>;

export const GPU_NAMES = Object.keys(GPUS);

/** Other names for the same GPU, as people and `nvidia-smi` write them. */
const ALIASES: readonly (readonly [RegExp, keyof typeof GPUS])[] = [
  [/^h[18]00(?:-sxm5?)?(?:-80gb)?(?:-hbm3)?$/, "h100-80gb"],
  [/^h200-(?:sxm5?|nvl|141gb)$/, "h200"],
  [/^a100-(?:sxm4?-|pcie-)?40gb?(?:-pcie)?$/, "a100-40gb"],
  [/^a100-(?:sxm4?-|pcie-)?80gb?(?:-pcie)?$/, "a100-80gb"],
  [/^gh200-(?:96|480)gb$/, "gh200"],
  [/^rtx-pro-6000-blackwell(?:-[a-z-]+)?$/, "rtx-pro-6000"],
  [/^a10g$/, "a10"],
  [/^l40$/, "l40s"],
];

export function gpuNamed(typed: string): Gpu | undefined {
  const plain = typed
    .trim()
    .toLowerCase()
    .replaceAll(/[\s_]+/g, "-")
    .replace(/^(?:(?:nvidia|geforce|tesla|amd|instinct)-)+/, "");
  const name = ALIASES.find(([form]) => form.test(plain))?.[1] ?? plain;
  if (!Object.hasOwn(GPUS, name)) return undefined;
  const [total, usable, capability]: Row = GPUS[name as keyof typeof GPUS];
  return {
    name,
    vendor: capability ? "nvidia" : "amd",
    memory: total * MIB,
    capacity: usable * MIB,
    computeCapability: capability,
  };
}

/** A GPU that is known only by its figures. All of its memory counts as usable. */
export function gpuOfSize(
  memory: number,
  computeCapability?: number,
  vendor: Gpu["vendor"] = "nvidia",
): Gpu {
  const name = `${Math.round((memory / GIB) * 10) / 10} GiB GPU`;
  return { name, vendor, memory, capacity: memory, computeCapability };
}
