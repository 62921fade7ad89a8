// The one reading of an engine's flags and variables, for the rules and the memory model.
// Every answer but `likelyBatch` is certain: what cannot be known is undefined or false.
import { isJsonMap, type Json, type JsonMap } from "../../formats/json.js";
import { remembered } from "../../formats/remembered.js";
import type { ModelConfig } from "../../models/config.js";
import type { Gpu } from "../../models/gpus.js";
import { readText, readTokenCount, type Setting } from "../flags/flag.js";
import { jsonFlag } from "../flags/json-flag.js";
import { connectorsIn } from "./connectors.js";
import { maxLengthOf, type EngineSettings } from "./instance.js";
import { defaultBatches, releaseOf, type Batch } from "./memory/defaults.js";
import { speculationKeys } from "./speculation.js";
import { Model } from "../../models/model.js";

const SPECULATION = "speculative-config";
const GRAPH_MODES = ["NONE", "PIECEWISE", "FULL"];

/** A value that may stand in a flag of its own, or in a key of a JSON flag. */
export interface Choice {
  readonly at: string;
  readonly name: string;
}

export class ResolvedSettings {
  readonly tp: number;
  readonly pp: number;
  readonly dp: number;
  readonly expertParallel: boolean;
  readonly gpu: Gpu | undefined;
  /** Of an NVIDIA GPU: 90 for 9.0. */
  readonly capability: number | undefined;
  readonly model: Model | undefined;
  /** `speculative-config`, with the flags that stand for its keys. */
  readonly speculation: JsonMap | undefined;
  /** The KV connector, and those that it wraps. */
  readonly connectors: readonly JsonMap[];
  readonly instance: EngineSettings;
  readonly version: string | undefined;
  /** The minor number of the one that is being asked about. */
  release: number;
  readonly #flags = new Map<string, Setting>();
  readonly #json = new Map<string, JsonMap | undefined>();

  constructor(instance: EngineSettings) {
    this.instance = instance;
    for (const flag of [...(instance.plannedFlags ?? []), ...instance.flags]) {
      this.#flags.set(flag.name, flag);
    }
    this.tp = instance.tp;
    this.pp = instance.pp;
    this.dp = instance.dp ?? 1;
    this.expertParallel =
      instance.expertParallel ?? this.isOn("enable-expert-parallel");
    this.version = instance.version;
    this.release = releaseOf(instance.version);
    this.gpu = instance.gpu;
    this.capability = instance.gpu?.computeCapability;
    this.model = this.#model(instance.config);
    this.speculation = this.#speculation();
    this.connectors = connectorsIn(this.json("kv-transfer-config"));
  }

  isWithin(since: number, until = Infinity): boolean {
    return this.release >= since && this.release <= until;
  }

  text(flag: string): string | undefined {
    return readText(this.#flags.get(flag));
  }

  /** Undefined where it is left to vLLM. */
  switch(flag: string): boolean | undefined {
    const text = this.text(flag);
    return text === undefined ? undefined : text !== "false";
  }

  isOn(flag: string): boolean {
    return this.switch(flag) ?? false;
  }

  /** Whether it was turned off in so many words. */
  isNegated(flag: string): boolean {
    return this.text(flag) === "false";
  }

  lacks(flag: string): boolean {
    const { hasAllFlags } = this.instance;
    return hasAllFlags && !this.#flags.has(flag) && !this.#flags.has("config");
  }

  /** For a switch that is off by default. */
  isOff(flag: string): boolean {
    return this.lacks(flag) || this.isNegated(flag);
  }

  /** For a value that is not the flag's default. */
  differsFrom(flag: string, value: string): boolean {
    const given = this.text(flag);
    return given ? given.toLowerCase() !== value : this.lacks(flag);
  }

  count(flag: string): number | undefined {
    return readTokenCount(this.#flags.get(flag));
  }

  json(flag: string): JsonMap | undefined {
    const given = this.#flags.get(flag);
    if (given && !this.#json.has(flag))
      this.#json.set(flag, jsonFlag([given], flag));
    return this.#json.get(flag);
  }

  /** A value inside a JSON flag, as vLLM reads it. */
  key(flag: string, ...path: string[]): Json | undefined {
    return path.reduce<Json | undefined>(
      (outer, key) =>
        isJsonMap(outer) ? (outer[key] ?? undefined) : undefined,
      flag === SPECULATION ? this.speculation : this.json(flag),
    );
  }

  choice(flag: string, jsonFlag: string, key: string): Choice | undefined {
    const own = this.text(flag);
    const name = own ?? this.key(jsonFlag, key);
    if (typeof name !== "string" || /^auto$/i.test(name)) return undefined;
    return { at: own ? flag : jsonFlag, name: name.replaceAll("-", "_") };
  }

  /** Undefined also for a value that is filled in on the node. */
  variable(name: string): string | undefined {
    return this.instance.environment?.get(name)?.value;
  }

  lacksVariable(name: string): boolean {
    return !this.instance.environment?.has(name);
  }

  get maxLength(): number | undefined {
    return maxLengthOf(this.instance);
  }

  get dcp(): number {
    return this.count("decode-context-parallel-size") ?? 1;
  }

  /** The mode of CUDA graphs in capitals, or empty where vLLM picks it. */
  get graphMode(): string {
    const mode = this.key("compilation-config", "cudagraph_mode");
    if (this.isOn("enforce-eager")) return "NONE";
    if (typeof mode === "number") return GRAPH_MODES[mode] ?? "";
    const isUnoptimised = this.count("optimization-level") === 0;
    return textIn(mode).toUpperCase() || (isUnoptimised ? "NONE" : "");
  }

  get usesGraphs(): boolean {
    return this.isOff("enforce-eager") && this.graphMode !== "NONE";
  }

  /** Zero without speculative decoding, or where only the draft's files would tell. */
  get draftedTokens(): number {
    return numberIn(this.speculation?.num_speculative_tokens) ?? 0;
  }

  get usesNixl(): boolean {
    return this.connectors.some(({ kv_connector: name }) =>
      textIn(name).startsWith("Nixl"),
    );
  }

  /** The flag that turns dual-batch overlap on. */
  get overlap(): string | undefined {
    if (this.isOn("enable-dbo")) return "enable-dbo";
    return (this.count("ubatch-size") ?? 0) > 1 ? "ubatch-size" : undefined;
  }

  /** The values that the two limits of a batch may have: one pair where the GPU is known or both are set. */
  get batches(): Batch[] {
    const [tokensFlag, sequencesFlag] = [
      "max-num-batched-tokens",
      "max-num-seqs",
    ];
    const tokens = this.count(tokensFlag);
    const sequences = this.count(sequencesFlag);
    if (tokens && sequences) return [{ tokens, sequences }];
    const hasPlainDefaults =
      (tokens ?? this.lacks(tokensFlag)) &&
      (sequences ?? this.lacks(sequencesFlag)) &&
      this.lacks("performance-mode") &&
      !this.isNegated("enable-chunked-prefill");
    return hasPlainDefaults
      ? defaultBatches(this.gpu, this.release).map((usual) =>
          this.#batch(usual),
        )
      : [];
  }

  /** As `batches`, for an estimate: an unknown GPU counts as an H100, and an unknown flag as unset. */
  get likelyBatch(): Batch {
    const [first, second = first] = defaultBatches(this.gpu, this.release);
    return this.#batch(second);
  }

  #batch(usual: Batch): Batch {
    const times = this.text("performance-mode") === "throughput" ? 2 : 1;
    const tokens =
      this.count("max-num-batched-tokens") ||
      times * (this.#hasFixedBuffers() ? 256 : usual.tokens);
    const sequences =
      this.count("max-num-seqs") || Math.min(tokens, times * usual.sequences);
    return { tokens, sequences };
  }

  /** A low-latency all-to-all sizes its buffers by the batch, so vLLM keeps that small. */
  #hasFixedBuffers(): boolean {
    const isLowLatency = /^(?:deepep_low_latency|nixl_ep)$/.test(
      this.text("all2all-backend") ?? "",
    );
    return (
      isLowLatency && this.release >= 20 && this.expertParallel && this.dp > 1
    );
  }

  #model(config: ModelConfig | undefined): Model | undefined {
    const overrides = this.json("hf-overrides");
    const isAsGiven =
      (overrides ?? this.lacks("hf-overrides")) && this.lacks("hf-config-path");
    return config && isAsGiven ? new Model(config, overrides) : undefined;
  }

  #speculation(): JsonMap | undefined {
    return this.json(SPECULATION) || this.lacks(SPECULATION)
      ? speculationKeys([...this.#flags.values()])
      : undefined;
  }
}

const NO_CONFIG = {};

/** A pure function of an engine's settings that keeps its answers, as the roles of a sweep's jobs are mostly alike. */
export function rememberedBySettings<Answer>(
  answer: (engine: EngineSettings) => Answer,
): (engine: EngineSettings) => Answer {
  const known = new WeakMap<object, (engine: EngineSettings) => Answer>();
  const keyOf = (engine: EngineSettings): string =>
    JSON.stringify({
      ...engine,
      config: undefined,
      environment: [...(engine.environment ?? [])],
    });
  return (engine) => {
    const owner = engine.config ?? NO_CONFIG;
    const own = known.get(owner) ?? remembered(answer, keyOf);
    known.set(owner, own);
    return own(withoutPlaces(engine));
  };
}

function withoutPlaces(engine: EngineSettings): EngineSettings {
  const {
    hasAllFlags,
    tp,
    pp,
    dp,
    expertParallel,
    config,
    gpu,
    version,
    plannedFlags,
    modelName,
  } = engine;
  return {
    hasAllFlags,
    tp,
    pp,
    dp,
    expertParallel,
    config,
    gpu,
    version,
    plannedFlags,
    modelName,
    flags: engine.flags.map(({ name, value, refused }) => ({
      name,
      value,
      ...(refused && { refused }),
    })),
    environment: new Map(
      [...(engine.environment ?? [])].map(([name, { value }]) => [
        name,
        { value },
      ]),
    ),
  };
}

export function textIn(value: Json | undefined): string {
  return typeof value === "string" ? value : "";
}

/** vLLM also takes a number in quotes. */
export function numberIn(value: Json | undefined): number | undefined {
  const number = typeof value === "string" ? Number(value) : value;
  return typeof number === "number" && !Number.isNaN(number)
    ? number
    : undefined;
}

/** The numbers of a list, or a single one as a list. */
export function numbersIn(value: Json | undefined): number[] {
  return [value].flat().flatMap((one) => numberIn(one) ?? []);
}
