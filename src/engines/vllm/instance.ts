import type { Code } from "../../diagnostics/diagnostic.js";
import type { Recipe } from "../../recipe/recipe.js";
import type { Path } from "../../recipe/tree.js";
import type { JsonMap } from "../../formats/json.js";
import {
  flagOf,
  readTokenCount,
  type Flag,
  type Setting,
} from "../flags/flag.js";
import { jsonFlag } from "../flags/json-flag.js";
import type { ModelConfig } from "../../models/config.js";
import type { Gpu } from "../../models/gpus.js";
import { engineCodes } from "../codes.js";
import type { Environment } from "../environment.js";
import { isNewerThan } from "../version.js";
import { NEWEST } from "./rules/releases.js";

/** What decides how an engine runs, with no recipe to report to. */
export interface EngineSettings {
  readonly flags: readonly Setting[];
  /** False where more flags may come from a place that rigsmith has not read. */
  readonly hasAllFlags: boolean;
  readonly tp: number;
  readonly pp: number;
  readonly config: ModelConfig | undefined;
  readonly gpu?: Gpu | undefined;
  readonly version?: string | undefined;
  readonly dp?: number | undefined;
  /** Default: what the flags say. */
  readonly expertParallel?: boolean | undefined;
  readonly environment?: ReadonlyMap<
    string,
    { readonly value: string | undefined }
  >;
  /** Those that the plan adds, and that the user's own replace. */
  readonly plannedFlags?: readonly Setting[] | undefined;
  readonly modelName?: string | undefined;
}

/** One vLLM engine as the checks see it: a job's role, or a seat. */
export interface Instance extends EngineSettings {
  readonly recipe: Recipe;
  readonly section: Path;
  /** The user's own. */
  readonly flags: readonly Flag[];
  /** False where the recipe's sizes were refused, so that these are only defaults. */
  readonly hasSizes: boolean;
  /** Undefined where it follows from nodes that are at fault. */
  readonly dp: number | undefined;
  readonly expertParallel: boolean;
  /** Where each of these is set, or would be. */
  readonly paths: Readonly<Record<"tp" | "pp" | "expertParallel", Path>>;
  readonly environment: Environment;
  readonly modelName: string | undefined;
}

/** A flag that is set, with a value that can be trusted. */
export function validFlag({ flags }: Instance, name: string): Flag | undefined {
  const flag = flagOf(flags, name);
  return flag?.refused ? undefined : flag;
}

export function isOn(engine: Instance, name: string): boolean {
  const value = validFlag(engine, name)?.value;
  return Boolean(value) && value !== "None";
}

/** Whether a flag is certainly left to its default. */
export function lacksFlag(engine: EngineSettings, name: string): boolean {
  const { flags, hasAllFlags } = engine;
  return hasAllFlags && !flagOf(flags, name) && !flagOf(flags, "config");
}

export function countOf(
  { flags }: EngineSettings,
  name: string,
): number | undefined {
  return readTokenCount(flagOf(flags, name));
}

export function textOf(engine: Instance, name: string): string | undefined {
  const value = validFlag(engine, name)?.value;
  return value === undefined ? undefined : String(value);
}

export function jsonOf(engine: Instance, name: string): JsonMap | undefined {
  return jsonFlag(engine.flags, name);
}

/** Reports at a flag, or at the engine's section where it is not set. */
export function reportAt(
  { recipe, section, flags, version }: Instance,
  name: string,
  code: Code,
  message: string,
  hint: string,
): void {
  const { path = section, focus } = flagOf(flags, name) ?? {};
  const mayHaveChanged =
    code === engineCodes["flag-conflict"] && isNewerThan(version, NEWEST);
  const severity = mayHaveChanged ? "warning" : code.severity;
  recipe.report({ ...code, severity }, path, message, hint, focus);
}

/** The model's own length, unless a flag changes its configuration. */
export function nativeLengthOf(engine: EngineSettings): number | undefined {
  const overrides = ["hf-overrides", "rope-scaling", "hf-config-path"];
  return overrides.every((name) => lacksFlag(engine, name))
    ? engine.config?.nativeLength
    : undefined;
}

/** The most tokens that a request may have. Undefined where it cannot be known. */
export function maxLengthOf(engine: EngineSettings): number | undefined {
  return lacksFlag(engine, "max-model-len")
    ? nativeLengthOf(engine)
    : countOf(engine, "max-model-len");
}

/** True also for a value that is filled in on the node. */
export function allowsLongLength({ environment }: EngineSettings): boolean {
  const variable = environment?.get("VLLM_ALLOW_LONG_MAX_MODEL_LEN");
  return Boolean(
    variable && /^(?:1|true)$/i.test(variable.value?.trim() ?? "1"),
  );
}
