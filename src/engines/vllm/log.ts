// What vLLM's log says at boot, in the wordings of all releases.
import { GIB } from "../../recipe/scalars.js";
import { grouped } from "../../formats/plain.js";

/** Sizes are bytes on one GPU. The log rounds most of them to hundredths of a GiB. */
export interface BootLog {
  weights?: number;
  activations?: number;
  /** The fall in the whole GPU's free memory, so false where a neighbour's moved meanwhile. */
  graphs?: number;
  /** Of the smallest rank. */
  kvBytes?: number;
  pinned?: boolean;
  /** Set once an extensible cache has its size, which replaces the one that was logged before warm-up. */
  isKvFinal?: boolean;
  kvTokens?: number;
  /** The old engine counts blocks, not tokens. */
  kvBlocks?: number;
  maxModelLen?: number;
  concurrency?: number;
  /** The pin that vLLM says fits its utilization. Its other suggestion would take the whole GPU. */
  suggestedKvBytes?: number;
  /** Why the boot failed, as a clause. */
  failure?: string;
}

/** How far a logged size may be from the true one. */
export const LOG_ROUNDING = 0.0051 * GIB;

// The patterns keep to what both JavaScript and `grep -E` read, and match no free text.
const F = "-?[0-9]+[.]?[0-9]*";
const N = "[0-9][0-9,]*";
const SIZE = `${F} ?Gi?B`;

/** The lines that scripts look for. Each holds one number at most. */
export const LOG_LINES = {
  ready: "Application startup complete",
  pinnedKv: `reserved ${SIZE} memory for KV [Cc]ache`,
  profiledKv: `(reserved for KV [Cc]ache is|Available KV cache memory:) ${SIZE}`,
  kvTokens: `GPU KV cache size: ${N} tokens`,
};

type Reading = (a: number, b: number, c: number, d: number) => BootLog;

const gib = (amount: number): number => Math.round(amount * GIB);

const WORDINGS: [pattern: string, read: Reading][] = [
  [`(Loading model weights|Model loading) took ${SIZE}`, weights],
  [LOG_LINES.profiledKv, (a) => ({ kvBytes: gib(a), pinned: false })],
  [`Current kv cache memory in use is ${SIZE}`, (a) => ({ kvBytes: gib(a) })],
  [`Current kv cache memory in use is ${N} bytes`, (a) => ({ kvBytes: a })],
  [LOG_LINES.pinnedKv, (a) => ({ kvBytes: gib(a), pinned: true })],
  [
    `KV cache blocks [(]${SIZE}[)] fit within the requested`,
    (a) => ({ kvBytes: gib(a), isKvFinal: true }),
  ],
  [`# (GPU|cuda) blocks: ${N}`, (a) => ({ kvBlocks: a })],
  [LOG_LINES.kvTokens, (a) => ({ kvTokens: a })],
  [
    `Maximum concurrency for ${N} tokens per request: ${F}x`,
    (a, b) => ({ maxModelLen: a, concurrency: b }),
  ],
  [`Estimated CUDA graph memory: ${SIZE}`, graphs],
  [`CUDA graph pool memory: ${SIZE}`, graphs],
  [`Graph capturing finished in ${F} secs, took ${SIZE}`, (_, b) => graphs(b)],
  [
    `Actual usage is ${SIZE} for weights?, ${SIZE} for peak activation, ${SIZE} for non-torch memory, and ${SIZE} for CUDAGraph`,
    (a, b, _, d) => ({ ...weights(a), activations: gib(b), ...graphs(d) }),
  ],
  [
    `for consumed memory [(]weights [+] non-torch[)], ${SIZE} for peak activation, and ${SIZE} for CUDAGraph`,
    (a, b) => ({ activations: gib(a), ...graphs(b) }),
  ],
  [
    `kv-cache-memory(-bytes)?=${N}\`?( [(]${SIZE}[)])? to fit into requested`,
    (a) => ({ suggestedKvBytes: a }),
  ],
  [
    `[(]${F}/${SIZE}[)] on startup is less than desired GPU memory utilization [(]${F}, ${SIZE}`,
    (a, b, c, d) => ({
      failure: `only ${a} of ${b} GiB were free, and a utilization of ${c} asks for ${d} GiB`,
    }),
  ],
  [
    `Error in memory profiling[.] Initial free memory ${SIZE}, current free memory ${SIZE}`,
    (a, b) => ({
      failure: `a neighbour released memory while it measured its own: free memory went from ${a} to ${b} GiB`,
    }),
  ],
  [
    "No available memory for the cache blocks",
    () => ({ failure: "no memory was left for its KV cache" }),
  ],
  [
    `max seq len [(]${N}[)], [(]?${SIZE} KV cache is needed, which is larger than the available KV cache memory [(]${SIZE}`,
    (a, b, c) => ({
      failure: `one request of ${grouped(a)} tokens needs ${b} GiB of KV cache, and it had ${c} GiB`,
    }),
  ],
  [`estimated maximum model length is ${N}`, (a) => ({ kvTokens: a })],
  [
    `max seq len [(]${N}[)] is larger than the maximum number of tokens that can be stored in KV cache [(]${N}`,
    (a, b) => ({
      failure: `one request has ${grouped(a)} tokens, and its KV cache held ${grouped(b)}`,
    }),
  ],
  [
    `max_num_seqs [(]${N}[)] exceeds available Mamba cache blocks [(]${N}`,
    (a, b) => ({
      failure: `max-num-seqs is ${grouped(a)}, and it had ${grouped(b)} Mamba cache blocks`,
    }),
  ],
];

/** For `grep -oE`: the parts of a log that `parseBootLog` reads. They hold nothing but numbers and fixed words. */
export const BOOT_LOG_PATTERN = WORDINGS.map(([pattern]) => pattern).join("|");

/** Reads a log, or what `BOOT_LOG_PATTERN` picked from one. Of several boots, the last counts. */
export function parseBootLog(text: string): BootLog {
  let log: BootLog = {};
  for (const [phrase] of text.matchAll(new RegExp(BOOT_LOG_PATTERN, "g"))) {
    const reading = readPhrase(phrase);
    if (startsAnotherBoot(log, reading)) log = {};
    // Each rank logs its own share, and the smallest sets the pool.
    const excess = Number(reading.kvBytes) - Number(log.kvBytes);
    const isLater = Number(reading.isKvFinal ?? 0) - Number(log.isKvFinal ?? 0);
    if (isLater < 0 || (isLater === 0 && excess > LOG_ROUNDING))
      delete reading.kvBytes;
    log = { ...log, ...reading };
  }
  return log;
}

function readPhrase(phrase: string): BootLog {
  const [a = 0, b = 0, c = 0, d = 0] = (
    phrase.match(/-?\d[\d,]*(?:\.\d+)?/g) ?? []
  ).map((number) => Number(number.replaceAll(",", "")));
  const wording = WORDINGS.find(([pattern]) => phrase.match(pattern));
  return wording?.[1](a, b, c, d) ?? {};
}

/** A boot sizes its cache once, before it counts the tokens or fails. */
function startsAnotherBoot(log: BootLog, reading: BootLog): boolean {
  const isOver = (log.kvTokens ?? log.kvBlocks ?? log.failure) !== undefined;
  const isLoading = "weights" in reading && !("activations" in reading);
  return isOver && (isLoading || "pinned" in reading);
}

function weights(amount: number): BootLog {
  return { weights: gib(amount) };
}

function graphs(amount: number): BootLog {
  return { graphs: gib(amount) };
}
