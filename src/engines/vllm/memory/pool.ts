// vLLM's pool of blocks. Layers that keep tokens alike form groups of one size, and a block holds a page for each layer of a group.
import { groupsOf, sum } from "../../../formats/stored/lists.js";
import { unknownModel } from "../../../models/shape/index.js";
import type { Layer } from "../../../models/shape/types.js";
import { Refusal } from "../../../recipe/scalars.js";
import { isSince } from "./defaults.js";
import { pagesOf, stateMode, type Page } from "./pages.js";
import type { MemoryInputs } from "./inputs.js";

export interface Pool {
  /** On one GPU of each pipeline stage. All stages have the same number of blocks. */
  readonly blockBytes: readonly number[];
  /** In a block of the layers that keep the most. */
  readonly blockTokens: number;
  readonly hasStates: boolean;
  /** The most blocks that a request of so many tokens can take, which is what vLLM counts by. */
  readonly blocksFor: (tokens: number) => number;
  /** The blocks that it holds while it decodes. */
  readonly blocksHeld: (tokens: number) => number;
}

type Group = readonly Page[];

export function poolOf(
  inputs: MemoryInputs,
  stages: readonly (readonly Layer[])[],
): Pool | Refusal {
  const pages = pagesOf(
    inputs,
    stages.map((layers) => layers.flatMap(({ mixer }) => mixer.caches ?? [])),
  );
  if (pages instanceof Refusal) return pages;
  if (pages.length === 0) return unknownModel("the model keeps no cache");
  const groups = groupsFor(inputs, pages);
  const blocks = (inFlight: number) => (tokens: number) =>
    sum(
      groups.map(([page]) =>
        page ? pagesFor(inputs, page, tokens, inFlight) : 0,
      ),
    );
  return {
    blockBytes: stages.map((_, stage) => blockBytes(groups, stage)),
    blockTokens: Math.max(...groups.flat().map(({ tokens }) => tokens)),
    hasStates: pages.some(({ kind }) => kind === "state"),
    blocksFor: blocks(batchesInFlight(inputs) * inputs.batchTokens),
    blocksHeld: blocks(0),
  };
}

function batchesInFlight({ settings, hasNewRunner }: MemoryInputs): number {
  if (!isSince("0.26", settings.version)) return 1;
  const overlaps =
    settings.switch("async-scheduling") !== false &&
    (hasNewRunner || settings.pp === 1);
  return settings.pp + Number(overlaps);
}

function pagesFor(
  inputs: MemoryInputs,
  page: Page,
  tokens: number,
  inFlight: number,
): number {
  const whole = (kept: number): number =>
    Math.ceil(Math.min(tokens, kept) / page.tokens);
  if (page.kind === "chunk") return whole(page.reach + inFlight);
  // A window seldom starts where a block does.
  if (page.kind === "window") return whole(page.reach - 1 + inFlight) + 1;
  if (page.kind === "full")
    return whole(
      tokens / (inputs.settings.count("decode-context-parallel-size") || 1),
    );
  return (
    { none: 1, align: 2, all: whole(tokens) }[stateMode(inputs)] +
    inputs.draftTokens
  );
}

function groupsFor(inputs: MemoryInputs, pages: readonly Page[]): Group[] {
  const kinds = groupsOf(pages, ({ kind, reach, tokens }) => [
    kind,
    reach,
    tokens,
  ]);
  if (kinds.length <= 1) return kinds;
  if (inputs.config.modelType === "deepseek_v4") return packedGroups(kinds);

  // Smaller pages take more tokens, until all are of one size.
  const bytes = Math.max(...pages.map((page) => page.bytes));
  const even = pages.map((page) => ({
    ...page,
    bytes,
    tokens: page.tokens * Math.floor(bytes / page.bytes),
  }));
  const sets = groupsOf(even, ({ kind, reach, tokens }) => [
    kind,
    reach,
    tokens,
  ]);
  const [least, most] = [Math.min, Math.max].map((pick) =>
    pick(...sets.map((set) => set.length)),
  ) as [number, number];
  return sets.flatMap((set) => grouped(set, most < 1.5 * least ? most : least));
}

/** In turn, so that each pipeline stage has some of every group. */
function grouped(pages: readonly Page[], size: number): Page[][] {
  const count = Math.ceil(pages.length / size);
  return Array.from({ length: count }, (_, group) =>
    pages.filter((__, at) => at % count === group),
  );
}

/** DeepSeek-V4's pages keep their several sizes: each window's is padded to one that the compressed layers have. */
function packedGroups(kinds: readonly Page[][]): Group[] {
  const full = kinds.find(([page]) => page?.kind === "full") ?? [];
  const padded = (page: Page): Page => ({
    ...page,
    bytes: Math.min(
      ...full.map(({ bytes }) => bytes).filter((bytes) => bytes >= page.bytes),
    ),
  });
  const bySize = (pages: readonly Page[]): Page[][] =>
    groupsOf(pages, ({ bytes }) => bytes);
  const depthOf = (pages: readonly Page[]): number =>
    Math.max(...bySize(pages).map((set) => set.length));
  const depths = kinds.map(depthOf);
  const waste = (size: number): number =>
    sum(depths.map((depth) => (size - (depth % size)) % size));
  let size = depthOf(full);
  for (let next = size + 1; next <= Math.max(...depths); next++) {
    if (waste(next) <= waste(size)) size = next;
  }
  const windows = kinds
    .filter((pages) => pages !== full)
    .flatMap((pages) => {
      const sets = bySize(pages.map(padded)).map((set) => grouped(set, size));
      return (sets[0] ?? []).map((_, group) =>
        sets.flatMap((set) => set[group] ?? []),
      );
    });
  return [full, ...windows];
}

/** Groups share a block's memory, so for each size of page the group with the most decides. */
function blockBytes(groups: readonly Group[], stage: number): number {
  const own = groups.map((pages) =>
    pages.filter((page) => page.stage === stage),
  );
  const sizes = new Set(own.flat().map(({ bytes }) => bytes));
  return sum(
    [...sizes].map(
      (size) =>
        size *
        Math.max(
          ...own.map(
            (pages) => pages.filter(({ bytes }) => bytes === size).length,
          ),
        ),
    ),
  );
}
