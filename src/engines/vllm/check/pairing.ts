// What NIXL needs prefill and decode to agree on. It finds out on the first request, after both have booted.
import {
  countOf,
  jsonOf,
  lacksFlag,
  reportAt,
  validFlag,
  textOf,
} from "../instance.js";
import { speculationKeys } from "../speculation.js";
import { versionRank } from "../../version.js";
import { roleCodes } from "../../role-codes.js";
import { dividesEitherWay } from "../../shared-rules/hand-over.js";
import { checkConnectors, type Transfer } from "./connector.js";
import type { RoleEngine } from "../role-engine.js";

interface Pair extends Transfer {
  readonly prefill: RoleEngine;
  readonly decode: RoleEngine;
  /** Of `vllm-version`, where it is set. */
  readonly release: number | undefined;
}

/** A setting that both roles must share. */
interface Shared {
  readonly flag: string;
  /** Undefined where the role leaves it to vLLM. */
  readonly read?: (engine: RoleEngine) => string | undefined;
  /** What vLLM then takes. Undefined where that depends on the model, the GPU or the release. */
  readonly fallback?: (engine: RoleEngine) => string | undefined;
  /** Whether a difference is sure to fail. */
  readonly isHashed: (pair: Pair) => boolean;
}

const MISMATCH = roleCodes["prefill-decode-mismatch"];
const RISK = roleCodes["prefill-decode-risk"];

// The last release seen to refuse a larger prefill tp, and the first seen to hash the speculator.
const LAST_WITH_TP_ORDER = versionRank("0.11.999");
const FIRST_TO_HASH_SPECULATOR = versionRank("0.29");

const DTYPE_NAMES: Record<string, string | undefined> = {
  auto: undefined,
  half: "float16",
  float: "float32",
};

const byHash = ({ comparesHash }: Pair): boolean => comparesHash;

const SHARED: Shared[] = [
  {
    flag: "kv-cache-dtype",
    read: (engine) => unless("auto", textOf(engine, "kv-cache-dtype")),
    fallback: ({ config }) => (config?.kvCacheDtype ? undefined : "auto"),
    // Blocks of another type cannot be read, whatever the handshake says.
    isHashed: () => true,
  },
  {
    flag: "dtype",
    read: (engine) => {
      const typed = textOf(engine, "dtype") ?? "auto";
      return Object.hasOwn(DTYPE_NAMES, typed) ? DTYPE_NAMES[typed] : typed;
    },
    fallback: ({ config }) => unless("float32", config?.dtype),
    isHashed: () => true,
  },
  { flag: "attention-backend", read: attentionBackend, isHashed: byHash },
  { flag: "disable-hybrid-kv-cache-manager", isHashed: byHash },
  {
    flag: "speculative-config",
    read: speculator,
    fallback: () => "none",
    isHashed: (pair) =>
      pair.comparesHash && (pair.release ?? 0) >= FIRST_TO_HASH_SPECULATOR,
  },
  { flag: "revision", isHashed: () => false },
];

export function checkPairing(
  prefill: RoleEngine,
  decode: RoleEngine,
  version: string | undefined,
): void {
  const transfer = checkConnectors(prefill, decode);
  if (!transfer) return;
  const release = version === undefined ? undefined : versionRank(version);
  const pair = { ...transfer, prefill, decode, release };
  for (const setting of SHARED) checkShared(pair, setting);
  checkBlockSizes(pair);
  if (prefill.hasSizes && decode.hasSizes) checkTensorParallel(pair);
  checkPipeline(pair);
  checkContextParallel(pair);
}

function unless(
  neutral: string,
  value: string | undefined,
): string | undefined {
  return value === neutral ? undefined : value;
}

function attentionBackend(engine: RoleEngine): string | undefined {
  const name =
    textOf(engine, "attention-backend") ??
    jsonOf(engine, "attention-config")?.backend;
  if (typeof name !== "string") return undefined;
  return unless("AUTO", name.toUpperCase().replaceAll("-", "_"));
}

/** The method and draft model of a speculator that keeps KV of its own. Its depth may differ. */
function speculator(engine: RoleEngine): string | undefined {
  const { method, model } = speculationKeys(engine.flags) ?? {};
  const parts = [method, model].filter((part) => typeof part === "string");
  if (parts.length === 0 || /^(?:ngram|suffix)/.test(parts.join()))
    return undefined;
  // vLLM reads each model's own name for the method as `mtp`.
  return parts.join(" with ").replace(/^\w+_mtp\b/, "mtp");
}

/** Whether a flag's value, or its absence, can be trusted on both roles. */
function isKnown({ prefill, decode }: Pair, flag: string): boolean {
  return [prefill, decode].every(
    (engine) => validFlag(engine, flag) ?? lacksFlag(engine, flag),
  );
}

/** The role whose setting was made last, which is the likelier to be the mistake. */
function culprit({ prefill, decode }: Pair, flag: string): RoleEngine {
  const [first, second] = [prefill, decode].map((engine) => {
    const path = validFlag(engine, flag)?.path;
    return path ? engine.recipe.layerOf(path) : -1;
  });
  return Number(first) > Number(second) ? prefill : decode;
}

function checkShared(pair: Pair, setting: Shared): void {
  const { flag, read = (engine) => textOf(engine, flag), fallback } = setting;
  const sent = read(pair.prefill) ?? fallback?.(pair.prefill);
  const received = read(pair.decode) ?? fallback?.(pair.decode);
  if (sent === received || !isKnown(pair, flag)) return;
  const isCertain = sent && received && setting.isHashed(pair);
  reportDifference(pair, flag, [sent, received], Boolean(isCertain));
}

function reportDifference(
  pair: Pair,
  flag: string,
  values: (string | number | undefined)[],
  isCertain: boolean,
  rule = "NIXL needs them to agree",
): void {
  const [sent, received] = values.map((value) =>
    value === undefined ? "left to vLLM" : `\`${value}\``,
  );
  reportAt(
    culprit(pair, flag),
    flag,
    isCertain ? MISMATCH : RISK,
    `\`${flag}\` is ${sent} on prefill, but ${received} on decode`,
    `set the same on both: ${rule}, and finds out only on the first request`,
  );
}

/** The shared rules compare two that are set. */
function checkBlockSizes(pair: Pair): void {
  const sizes = [pair.prefill, pair.decode].map((engine) =>
    countOf(engine, "block-size"),
  );
  if (sizes.filter(Boolean).length === 1 && isKnown(pair, "block-size"))
    reportDifference(pair, "block-size", sizes, false);
}

function checkTensorParallel({ prefill, decode, release }: Pair): void {
  if (prefill.tp <= decode.tp || (release ?? Infinity) > LAST_WITH_TP_ORDER)
    return;
  decode.recipe.report(
    MISMATCH,
    (decode.recipe.has(decode.paths.tp) ? decode : prefill).paths.tp,
    `tp is ${prefill.tp} on prefill and ${decode.tp} on decode, but this vLLM release needs decode's to be at least as large`,
    "raise decode's `tp`, or use vLLM 0.14 or later",
  );
}

function checkPipeline({ prefill, decode }: Pair): void {
  const { recipe } = decode;
  if (decode.pp > 1) {
    const message = `decode has pp ${decode.pp}, but NIXL cannot receive KV into a pipeline`;
    recipe.report(
      MISMATCH,
      decode.paths.pp,
      message,
      "use `tp` or `dp` on decode",
    );
  }
  if (prefill.pp > 1) {
    const message = `prefill has pp ${prefill.pp}, which NIXL supports only in recent releases, and not for every model`;
    recipe.report(
      RISK,
      prefill.paths.pp,
      message,
      "use `tp` or `dp`, or allow this warning",
    );
  }
}

function checkContextParallel(pair: Pair): void {
  const flag = "decode-context-parallel-size";
  const sizes = [pair.prefill, pair.decode].map((e) => countOf(e, flag) ?? 1);
  const [sent = 1, received = 1] = sizes;
  if (dividesEitherWay(sent, received)) return;
  reportDifference(
    pair,
    flag,
    sizes,
    true,
    "NIXL needs one to divide the other",
  );
}
