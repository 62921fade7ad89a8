// What an engine takes besides weights and cache. The terms follow vLLM's allocations; the constants were measured on an H100.
import { sum } from "../../../formats/stored/lists.js";
import { COMMUNICATION, CONTEXT } from "../../../models/budget.js";
import type { Layer } from "../../../models/shape/types.js";
import { expertShare, type Stage } from "../../../models/weights.js";
import { GIB, MIB } from "../../../recipe/scalars.js";
import { isSince } from "./defaults.js";
import type { MemoryInputs } from "./inputs.js";

/** Kernels and libraries that load later. */
const LIBRARIES = 230 * MIB;
/** Input buffers and the workspaces of matrix kernels. */
const SMALL_BUFFERS = 200 * MIB;
/** The part of those that a first forward pass makes, under the new and the old runner. */
const FIRST_PASS = { new: 32 * MIB, old: 100 * MIB };
/** What the driver keeps for one layer of one CUDA graph. */
const GRAPH_LAYER = 0.2 * MIB;
const LEAST_GRAPH_POOL = 250 * MIB;
/** Bytes for each request and each word of the vocabulary: at the sampler's peak, and held once it is warm. */
const SAMPLER = { new: { peak: 2, held: 8 }, old: { peak: 14, held: 18 } };
/** The allocator keeps the blocks of every batch size that it has met: about this many of the largest pass. */
const FRAGMENTATION = 2;
const MARGIN = 640 * MIB;

export interface Working {
  /** What vLLM takes off its share of the GPU before it sizes the cache. */
  readonly profiled: number;
  /** What is freed between forward passes. */
  readonly transient: number;
  /** What is never freed. */
  readonly resident: number;
  /** All that an idle engine holds. */
  readonly ready: number;
  /** The likely growth under heavy traffic. */
  readonly growth: number;
  /** How much more was seen at worst. */
  readonly margin: number;
}

export function workingOf(
  inputs: MemoryInputs,
  stage: Stage,
  isLast: boolean,
): Working {
  const {
    settings,
    shape,
    batchTokens,
    requests,
    elementBytes,
    hasNewRunner,
    gpus,
  } = inputs;
  const runner = hasNewRunner ? "new" : "old";
  const logits = isLast ? requests * shape.vocabulary : 0;
  const passBytes = (tokens: number): number =>
    tokens *
    elementBytes *
    (3 * shape.hidden +
      most(stage, ({ mixer, feedForward }) =>
        Math.max(mixer.live, feedForward.live),
      ));
  const experts = expertWorkspace(inputs, stage);
  const pass = passBytes(batchTokens);
  const attending =
    batchTokens *
    elementBytes *
    (3 * shape.hidden + most(stage, ({ mixer }) => mixer.live));
  const expansion = expansionBytes(inputs, stage);
  const tower = towerBytes(inputs);
  const hiddenStates = batchTokens * shape.hidden * elementBytes;
  const transient = Math.max(
    pass + experts.transient,
    attending + expansion,
    tower,
    logits * SAMPLER[runner].peak + hiddenStates,
  );
  const kept = experts.kept + indexerBytes(inputs, stage);

  const graphs = graphBytes(inputs, stage, passBytes);
  const exchange = gpus > 1 ? COMMUNICATION : 0;
  // vLLM estimates them from a few trial graphs, which leave the shared pool small.
  const countsGraphs =
    isSince("0.21", settings.version) &&
    (!hasNewRunner || isSince("0.34", settings.version));
  const fixed = CONTEXT + LIBRARIES + SMALL_BUFFERS + exchange + kept + graphs;
  return {
    profiled:
      LIBRARIES +
      FIRST_PASS[runner] +
      exchange / 2 +
      kept +
      withCompiling(inputs, transient, hiddenStates) +
      (countsGraphs ? graphBytes(inputs, stage, () => 0) : 0),
    transient,
    resident: fixed + (hasNewRunner ? 4 * logits : 0),
    ready: fixed + logits * SAMPLER[runner].held,
    growth: Math.max(
      FRAGMENTATION * pass + experts.transient + expansion,
      tower,
    ),
    margin: MARGIN + Math.min(pass, GIB),
  };
}

function most({ layers }: Stage, sizeOf: (layer: Layer) => number): number {
  return Math.max(0, ...layers.map(sizeOf));
}

/** A first compilation times its kernels on a copy of the embedding. Whether a boot will find a cache of them cannot be known. */
function withCompiling(
  inputs: MemoryInputs,
  peak: number,
  hiddenStates: number,
): number {
  const { settings, shape, elementBytes } = inputs;
  if (settings.switch("enforce-eager")) return peak;
  const cold =
    (shape.vocabulary * shape.hidden * elementBytes) / settings.tp +
    1.5 * hiddenStates;
  return Math.max(peak, (peak + cold) / 2);
}

/** Two buffers with a row for each choice of an expert. The MXFP4 kernels free theirs. */
function expertWorkspace(
  inputs: MemoryInputs,
  stage: Stage,
): { kept: number; transient: number } {
  const { sharding, batchTokens, elementBytes, shape } = inputs;
  const experts = stage.layers.find(({ feedForward }) => feedForward.experts)
    ?.feedForward.experts;
  if (!experts) return { kept: 0, transient: 0 };
  const { width } = expertShare(experts, sharding);
  const projected = (shape.family.isUngated ? 1 : 2) * width;
  const row =
    Math.max(width, experts.hidden) + Math.max(projected, experts.hidden);
  const bytes = batchTokens * experts.perToken * row * elementBytes;
  // Replicas send each other their tokens, and the results back.
  const gathered =
    2 * (sharding.dp - 1) * batchTokens * experts.hidden * elementBytes;
  const exchanged = Math.min(gathered, bytes);
  return stage.expertFormat?.name === "MXFP4"
    ? { kept: exchanged, transient: bytes }
    : { kept: bytes + exchanged, transient: 0 };
}

/** Latent attention expands the cached context of a prompt, up to 65,536 tokens at a time. */
function expansionBytes(
  { length, requests, elementBytes }: MemoryInputs,
  stage: Stage,
): number {
  const tokens = Math.min(65_536, Math.max(8 * length, 64 * requests));
  return (
    tokens * elementBytes * most(stage, ({ mixer }) => mixer.expanded ?? 0)
  );
}

/** A sparse model gathers the index entries of 40 requests of full length. */
function indexerBytes({ length }: MemoryInputs, { layers }: Stage): number {
  const [entry = 0] = layers
    .flatMap(({ mixer }) => mixer.caches ?? [])
    .flatMap((cache) =>
      cache.kind === "full" && cache.holds === "index"
        ? cache.elements / (cache.compression ?? 1)
        : [],
    );
  return 40 * length * entry;
}

function towerBytes({
  settings,
  shape,
  sharding,
  batchTokens,
  elementBytes,
}: MemoryInputs): number {
  if (
    !shape.tower ||
    sharding.tower === "none" ||
    settings.switch("skip-mm-profiling")
  )
    return 0;
  return (
    (batchTokens * shape.tower.live * elementBytes) / Math.min(2, settings.tp)
  );
}

/** Graphs are captured for 1, 2 and 4 tokens, for every 8 up to 256, and for every 16 beyond. */
function graphBytes(
  { largestGraph }: MemoryInputs,
  { layers }: Stage,
  passBytes: (tokens: number) => number,
): number {
  if (largestGraph === 0) return 0;
  const sizes =
    3 + Math.min(largestGraph, 256) / 8 + Math.max(0, largestGraph - 256) / 16;
  // Latent attention launches about three times the kernels.
  const halves = sum(
    layers.map(
      ({ mixer, feedForward }) =>
        (mixer.expanded ? 3 : Number(mixer.live > 0)) +
        Number(feedForward.live > 0),
    ),
  );
  // The pool that they share holds about a quarter of all their passes.
  const pool = Math.max(
    LEAST_GRAPH_POOL * Math.min(1, sizes / 20),
    passBytes((sizes * largestGraph) / 4),
  );
  return (sizes * halves * GRAPH_LAYER) / 2 + pool;
}
