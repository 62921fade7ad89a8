// An engine as the rules ask about it. Every answer is certain: what cannot be known is undefined or false.
import { isJsonMap, type Json, type JsonMap } from "../../formats/json.js";
import type { ModelConfig } from "../../models/config.js";
import type { Gpu } from "../../models/gpus.js";
import { readText, readTokenCount, type Setting } from "../flags/flag.js";
import { jsonFlag } from "../flags/json-flag.js";
import { connectorsIn } from "./connectors.js";
import { maxLengthOf, type EngineSettings, type Instance } from "./instance.js";
import { speculationKeys } from "./speculation.js";
import { Model } from "./rules/model.js";

const SPECULATION = "speculative-config";

/** A value that may stand in a flag of its own, or in a key of a JSON flag. */
export interface Choice {
  readonly at: string;
  readonly name: string;
}

/** All that a rule may depend on. It holds no place in a recipe. */
export interface RuledEngine
  extends
    EngineSettings,
    Pick<Instance, "dp" | "expertParallel" | "plannedFlags" | "modelName"> {
  readonly environment: ReadonlyMap<
    string,
    { readonly value: string | undefined }
  >;
}

export class VllmSettings {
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
  readonly instance: RuledEngine;
  /** The one that is being asked about. */
  release = 0;
  readonly #flags = new Map<string, Setting>();
  readonly #json = new Map<string, JsonMap | undefined>();

  constructor(instance: RuledEngine) {
    this.instance = instance;
    for (const flag of [...(instance.plannedFlags ?? []), ...instance.flags]) {
      this.#flags.set(flag.name, flag);
    }
    this.tp = instance.tp;
    this.pp = instance.pp;
    this.dp = instance.dp ?? 1;
    this.expertParallel = instance.expertParallel;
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

  isOn(flag: string): boolean {
    return (this.text(flag) ?? "false") !== "false";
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
    return this.instance.environment.get(name)?.value;
  }

  lacksVariable(name: string): boolean {
    return !this.instance.environment.has(name);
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
    if (this.isOn("enforce-eager") || mode === 0) return "NONE";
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
  get batches(): { tokens: number; sequences: number }[] {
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
    if (!hasPlainDefaults) return [];
    return this.#defaultBatches().map(([usualTokens, usualSequences]) => {
      const most = tokens ?? (this.#hasFixedBuffers() ? 256 : usualTokens);
      return {
        tokens: most,
        sequences: sequences ?? Math.min(most, usualSequences),
      };
    });
  }

  /** Tokens and sequences go by the GPU's memory. Largest first. */
  #defaultBatches(): [number, number][] {
    const { gpu } = this;
    const all: [number, number][] = [
      [this.release > 26 ? 16_384 : 8192, 1024],
      [8192, 1024],
      [2048, 256],
    ];
    if (!gpu) return all;
    const gib = gpu.name.includes("a100") ? 0 : gpu.capacity / 2 ** 30;
    const tier = [160, 70, 0].findIndex((least) => gib >= least);
    return all.slice(tier, tier + 1);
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
