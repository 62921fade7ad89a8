// The makers' peak figures, without sparsity. Where a name covers several boards, those of the fastest.
import type { Gpu } from "../gpus.js";

type Row = readonly [
  gigabytes: number,
  teraflops16: number,
  teraflops8: number,
  teraflops4?: number,
];

const PEAKS: Readonly<Record<string, Row>> = {
  t4: [320, 65, 130, 260],
  a10: [600, 125, 250, 500],
  a40: [696, 150, 300, 600],
  "a100-40gb": [1555, 312, 624, 1248],
  "a100-80gb": [2039, 312, 624, 1248],
  l4: [300, 121, 243],
  l40s: [864, 362, 733],
  "h100-80gb": [3350, 989, 1979],
  "h100-nvl": [3900, 835, 1671],
  h20: [4000, 148, 296],
  h200: [4800, 989, 1979],
  gh200: [4000, 989, 1979],
  "gh200-144gb": [4900, 989, 1979],
  b200: [8000, 2250, 4500, 9000],
  gb200: [8000, 2500, 5000, 10_000],
  b300: [8000, 2250, 4500, 14_000],
  gb300: [8000, 2500, 5000, 15_000],
  "rtx-3090": [936, 71, 284, 568],
  "rtx-4090": [1008, 165, 661, 1321],
  "rtx-5090": [1792, 210, 838, 1676],
  "rtx-a6000": [768, 155, 310, 620],
  "rtx-6000-ada": [960, 364, 729],
  "rtx-pro-6000": [1792, 504, 1008, 2015],
  mi300x: [5300, 1307, 2615],
  mi325x: [6000, 1307, 2615],
  mi355x: [8000, 2517, 5033, 10_066],
};

export interface Peaks {
  /** Bytes a second. */
  readonly bandwidth: number;
  /** Operations a second, by the bits of the operands. */
  readonly flops: Readonly<Record<16 | 8 | 4, number>>;
}

/** Undefined for a GPU that was given in figures. */
export function peaksOf({ name }: Gpu): Peaks | undefined {
  const row = PEAKS[name];
  if (!row) return undefined;
  const [gigabytes, wide, narrow, narrowest = narrow] = row;
  return {
    bandwidth: gigabytes * 1e9,
    flops: { 16: wide * 1e12, 8: narrow * 1e12, 4: narrowest * 1e12 },
  };
}
