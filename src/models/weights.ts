// The bytes of a model's weights on one GPU of each pipeline stage.
import { rememberedFor } from "../formats/remembered.js";
import { sum } from "../formats/stored/lists.js";
import { MIB, Refusal } from "../recipe/scalars.js";
import type { ModelConfig } from "./config.js";
import {
  quantizationOf,
  type Format,
  type Quantization,
} from "./quantization.js";
import { network } from "./shape/feed-forward.js";
import { shapeOf } from "./shape/index.js";
import type { Experts, Layer, Matrix, ModelShape } from "./shape/types.js";

/** How an engine shards a model over its GPUs. */
export interface Sharding {
  readonly tp: number;
  readonly pp: number;
  /** Each of these replicas holds all but the routed experts, which they share out. */
  readonly dp: number;
  /** Whether a GPU holds some experts whole, or a slice of each. */
  readonly expertParallel: boolean;
  readonly redundantExperts?: number;
  /** Whether tensor-parallel ranks share out a mixture's tokens. */
  readonly splitsTokens?: boolean;
  /** Default: `split`. */
  readonly tower?: "split" | "copied" | "none";
  /** Whether the checkpoint's own draft layers are loaded. */
  readonly drafts?: boolean;
  /** A model that gives embeddings or scores is loaded without its head. */
  readonly isPooling?: boolean;
  /** Of what is not quantised. Default: 2. */
  readonly elementBytes?: number;
  /** What the engine makes of the layers of a checkpoint that is not quantised. */
  readonly quantizeTo?: Format | undefined;
  /** What the engine's kernels round the sizes of MXFP4 experts up to, and by what factor their layout grows. */
  readonly mxfp4?: {
    readonly hidden: number;
    readonly width: number;
    readonly growth: number;
  };
}

export interface Stage {
  /** With the draft layers, on the last stage. */
  readonly layers: readonly Layer[];
  /** Of the parameters alone. */
  readonly parameterBytes: number;
  /** With the tables of positions. */
  readonly tensorBytes: number;
  /** With the allocator's rounding too: what an engine says that loading took. */
  readonly bytes: number;
  /** The format of its routed experts, where they are quantised. */
  readonly expertFormat: Format | undefined;
}

const SEGMENT = 2 * MIB;

export const roundUp = (size: number, step: number): number =>
  Math.ceil(size / step) * step;

/** A refusal's reason is a whole clause. */
export const weightsOf = rememberedFor(countWeights);

function countWeights(
  config: ModelConfig,
  sharding: Sharding,
): readonly Stage[] | Refusal {
  const shape = shapeOf(config, sharding.tp);
  if (shape instanceof Refusal) return shape;
  const quantization =
    quantizationOf(config) ??
    ((module) => (module === "lm_head" ? undefined : sharding.quantizeTo));
  if (quantization instanceof Refusal) return quantization;
  let first = 0;
  return stageSizes(shape.layers.length, sharding.pp).map((size, stage) => {
    first += size;
    return stageOf(
      { shape, sharding, quantization },
      stage,
      first - size,
      first,
    );
  });
}

/** Layers that are left over go to the stages before the last, which also has the head. */
function stageSizes(layers: number, pp: number): number[] {
  return Array.from(
    { length: pp },
    (_, stage) =>
      Math.floor(layers / pp) +
      Number(stage < pp - 1 && stage >= pp - 1 - (layers % pp)),
  );
}

interface Counting {
  readonly shape: ModelShape;
  readonly sharding: Sharding;
  readonly quantization: Quantization;
}

function stageOf(
  counting: Counting,
  stage: number,
  from: number,
  to: number,
): Stage {
  const { shape, sharding, quantization } = counting;
  const { tp, pp, tower = "split", elementBytes = 2 } = sharding;
  const drafts = sharding.drafts && stage === pp - 1 ? shape.draftLayers : [];
  const layers = [...shape.layers.slice(from, to), ...drafts];
  const towerShare = { split: 1 / tp, copied: 1, none: 0 }[tower];
  const tensors = [
    ...layers.flatMap((layer, at) =>
      layerTensors(counting, layer, `layers.${from + at}`),
    ),
    ...vocabularyTensors(counting, stage),
    (shape.tower?.elements ?? 0) * towerShare * elementBytes,
    // A draft layer joins the last hidden state and the next token's embedding.
    drafts.length > 0 ? 2 * shape.hidden ** 2 * elementBytes : 0,
  ];
  const at = layers.findIndex(({ feedForward }) => feedForward.experts);
  const experts = layers[at]?.feedForward.experts;
  return {
    layers,
    parameterBytes: Math.round(sum(tensors)),
    tensorBytes: Math.round(sum(tensors) + shape.rotary * elementBytes),
    bytes: Math.round(
      sum(tensors.map(allocated)) + shape.rotary * elementBytes,
    ),
    expertFormat:
      experts &&
      quantization(`layers.${from + at}.${experts.name}.experts.0.up_proj`),
  };
}

/** PyTorch takes a large tensor's memory in whole segments, and lends the rest of one only where the tensor is small. */
function allocated(bytes: number): number {
  const whole = roundUp(bytes, SEGMENT);
  return bytes > 20 * MIB || (bytes >= 10 * MIB && whole - bytes <= MIB)
    ? whole
    : bytes;
}

function vocabularyTensors(counting: Counting, stage: number): number[] {
  const { vocabulary, hidden, embeddingWidth, isTied, family } = counting.shape;
  const { tp, pp, isPooling } = counting.sharding;
  const rows = roundUp(vocabulary, 64) / tp;
  const isLast = stage === pp - 1;
  const matrices: Matrix[] = [];
  if (stage === 0 || family.onEveryStage || (isTied && isLast)) {
    matrices.push({
      name: "embed_tokens",
      rows,
      columns: embeddingWidth,
      type: "model",
    });
  }
  if (!isTied && !isPooling && (isLast || family.onEveryStage === "both")) {
    matrices.push({ name: "lm_head", rows, columns: hidden });
  }
  return matrices.flatMap((matrix) => stored(counting, matrix));
}

function layerTensors(
  counting: Counting,
  { mixer, feedForward }: Layer,
  path: string,
): number[] {
  const { hidden } = counting.shape;
  const norms: Matrix = {
    name: "norms",
    rows: 2,
    columns: hidden,
    type: "model",
  };
  const { experts } = feedForward;
  return [
    ...[norms, ...mixer.matrices, ...feedForward.matrices].flatMap((matrix) =>
      stored(counting, { ...matrix, name: `${path}.${matrix.name}` }),
    ),
    ...(experts
      ? expertTensors(counting, experts, `${path}.${experts.name}`)
      : []),
  ];
}

/** How many experts one GPU holds, and how much of each one's width. */
export function expertShare(
  experts: Experts,
  sharding: Sharding,
): { count: number; width: number } {
  const ranks = sharding.tp * sharding.dp;
  return sharding.expertParallel
    ? {
        count: Math.ceil(
          (experts.count + (sharding.redundantExperts ?? 0)) / ranks,
        ),
        width: experts.width,
      }
    : { count: experts.count, width: Math.ceil(experts.width / ranks) };
}

function expertTensors(
  counting: Counting,
  experts: Experts,
  path: string,
): number[] {
  const { shape, sharding, quantization } = counting;
  const { family } = shape;
  const name = `${path}.experts.0`;
  const { count, width } = expertShare(experts, sharding);
  const format = quantization(`${name}.up_proj`);
  const padding = (format?.name === "MXFP4" && sharding.mxfp4) || {
    hidden: 1,
    width: 1,
    growth: 1,
  };
  const routed = network(
    family,
    name,
    roundUp(experts.hidden, padding.hidden),
    roundUp(width, padding.width),
  );
  const isCopied = sharding.splitsTokens && family.copiesSharedExperts;
  const sharedWidth = experts.sharedWidth / (isCopied ? 1 : sharding.tp);
  const shared = network(
    family,
    `${path}.shared_experts`,
    shape.hidden,
    sharedWidth,
  );
  return [
    ...routed.flatMap((matrix) => {
      const [values = 0, scales = 0] = stored(
        counting,
        matrix,
        count * padding.growth,
      );
      return [values, scales * groupsFromOne(format, width)];
    }),
    ...shared.flatMap((matrix) => stored(counting, matrix)),
  ];
}

/** A group that a slice of an expert would cut is halved until it fits, down to 32 columns. */
function groupsFromOne(format: Format | undefined, width: number): number {
  const { group = 32 } = format ?? {};
  let parts = 1;
  while (group / parts > 32 && width % (group / parts) !== 0) parts *= 2;
  return parts;
}

/** The bytes of a matrix, and of its scales. */
function stored(
  { sharding, quantization }: Counting,
  matrix: Matrix,
  copies = 1,
): number[] {
  const elements = matrix.rows * matrix.columns * copies;
  const format = matrix.type ? undefined : quantization(matrix.name);
  if (format) return [(elements * format.bits) / 8, elements * format.scales];
  return [
    elements * (matrix.type === "float32" ? 4 : (sharding.elementBytes ?? 2)),
  ];
}
