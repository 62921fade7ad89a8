// What a token makes one tensor-parallel rank read and compute, over all layers.
import { rememberedFor } from "../../formats/remembered.js";
import { Refusal } from "../../recipe/scalars.js";
import type { ModelConfig } from "../config.js";
import { FP8, quantizationOf, type Format } from "../quantization.js";
import { network } from "../shape/feed-forward.js";
import { shapeOf } from "../shape/index.js";
import type { Block, Matrix } from "../shape/types.js";

export interface Weights {
  bytes: number;
  /** Of one token, by the format of the weights. */
  readonly flops: Map<Format | undefined, number>;
}

/** One cache of one layer. */
export interface Reach {
  /** Kept for each token. */
  readonly elements: number;
  /** The most tokens that it keeps, and that a query reads. */
  readonly kept: number;
  readonly read: number;
  /** For one query and one key. */
  readonly flops: number;
}

export interface Tally {
  readonly layers: number;
  readonly hidden: number;
  /** What every token passes through. */
  readonly dense: Weights;
  /** The output head, which only a prompt's last token needs. */
  readonly head: Weights;
  /** One whole routed expert of each layer. */
  readonly expert: Weights;
  readonly experts: number;
  readonly expertsPerToken: number;
  readonly caches: readonly Reach[];
  /** Of the Mamba or linear layers, for each request. */
  readonly stateBytes: number;
}

/** The tokens that sparse attention picks, where the file does not say. */
const USUAL_TOP_K = 2048;

export const tallyOf = rememberedFor(count);

function count(
  config: ModelConfig,
  tp: number,
  toFp8: boolean,
): Tally | undefined {
  const shape = shapeOf(config, tp);
  const quantization =
    quantizationOf(config) ??
    ((module) => (toFp8 && module !== "lm_head" ? FP8 : undefined));
  if (shape instanceof Refusal || quantization instanceof Refusal)
    return undefined;
  const none = (): Weights => ({ bytes: 0, flops: new Map() });
  const [dense, head, expert] = [none(), none(), none()];
  const add = (to: Weights, path: string, all: readonly Matrix[]): void => {
    for (const { name, rows, columns, type } of all) {
      const format = type ? undefined : quantization(path + name);
      to.bytes +=
        rows * columns * (format ? format.bits / 8 + format.scales : 2);
      to.flops.set(format, (to.flops.get(format) ?? 0) + 2 * rows * columns);
    }
  };
  const { family, hidden, layers, vocabulary } = shape;
  add(head, "", [{ name: "lm_head", rows: vocabulary / tp, columns: hidden }]);
  for (const [at, { mixer, feedForward }] of layers.entries()) {
    const path = `layers.${at}.`;
    add(dense, path, [...mixer.matrices, ...feedForward.matrices]);
    if (!feedForward.experts) continue;
    const { name, width, sharedWidth, hidden: inner } = feedForward.experts;
    const shared = `${name}.shared_experts`;
    add(dense, path, network(family, shared, hidden, sharedWidth / tp));
    add(expert, path, network(family, `${name}.experts.0`, inner, width));
  }
  const experts = layers.find(({ feedForward }) => feedForward.experts)
    ?.feedForward.experts;
  const topK = Number(config.raw.index_topk) || USUAL_TOP_K;
  return {
    layers: layers.length,
    hidden,
    dense,
    head,
    expert,
    experts: experts?.count ?? 0,
    expertsPerToken: experts?.perToken ?? 0,
    caches: layers.flatMap(({ mixer }) => reachesOf(mixer, topK)),
    stateBytes: layers
      .flatMap(({ mixer }) => mixer.caches ?? [])
      .reduce(
        (bytes, cache) =>
          bytes + (cache.kind === "state" ? 2 * cache.elements : 0),
        0,
      ),
  };
}

function reachesOf({ caches = [], matrices }: Block, topK: number): Reach[] {
  const own = caches.filter((cache) => cache.kind !== "state");
  const isSparse = own.some(({ holds }) => holds?.endsWith("index"));
  const width = matrices.find(({ name }) => name.endsWith("o_proj"))?.columns;
  return own.map(
    ({ elements, reach = Infinity, compression = 1, kind }, at) => ({
      elements: elements / compression,
      kept: reach,
      // A chunk starts empty, so on average half of it is there.
      read: Math.min(
        kind === "chunk" ? reach / 2 : reach,
        isSparse ? topK : Infinity,
      ),
      flops: at === 0 ? 4 * (width ?? 0) : 0,
    }),
  );
}
