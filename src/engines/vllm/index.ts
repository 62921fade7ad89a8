import type { RecipeReader } from "../../recipe/reader.js";
import type { Engine, RoleInput, ServedModel } from "../engine.js";
import { imageVersion } from "../image.js";
import { roleCodes } from "../role-codes.js";
import { sharedCodes } from "../shared-rules/codes.js";
import { checkEngines } from "./check/index.js";
import { flagCodes } from "../flags/codes.js";
import { engineCodes, memoryCodes } from "../codes.js";
import { flagOf, readFlags, readTokenCount } from "../flags/index.js";
import { Catalogues } from "./catalogues.js";
import { roleBudget } from "./memory/role.js";
import { OWNED_FLAGS } from "./plan/command-line.js";
import { planProcesses } from "./plan/processes.js";
import { amend } from "./probe/amend.js";
import { rehearsing } from "./rehearsal.js";
import { resolveRole } from "./resolve.js";
import { ruleCodes } from "./rules/index.js";
import { NEWEST } from "./rules/releases.js";
import { keys, type VllmSettings } from "./schema.js";
import shared from "../*?folder";
import lib from "./*?folder";
import probe from "./probe/*?folder";

export const vllm = {
  name: "vllm" as const,
  defaults: { router: "llm-d", client: "vllm" },
  keys,
  roleKeys: ["kv-role"],
  codes: {
    Flags: flagCodes,
    "vLLM engines": engineCodes,
    Memory: memoryCodes,
    "Workload, prefill and decode": roleCodes,
    "Rules of both engines": sharedCodes,
    ...ruleCodes,
  },
  lib: { ...shared, ...lib },
  probe,
  amend,
  variables: ["VLLM_*"],
  known: { program: "vLLM", newest: NEWEST },
  versionOf: (settings, image) =>
    settings["vllm-version"] ?? imageVersion(image),
  readFlags: (reader, recipe, { role, settings }, build, wrapper) =>
    readFlags(
      recipe,
      [role],
      settings,
      cataloguesOf(reader)
        .for(build.version)
        .inImageOf(build.stock)
        .with(wrapper?.flags),
      wrapper ? { ...OWNED_FLAGS, ...wrapper.owned } : OWNED_FLAGS,
    ),
  plan: planProcesses,
  profiler: { start: "/start_profile", stop: "/stop_profile" },
  budget: roleBudget,
  rehearsing,
  servedModel,
  resolve: resolveRole,
  check: checkEngines,
} satisfies Engine<VllmSettings>;

const catalogues = new WeakMap<RecipeReader, Catalogues>();

/** A project's, read once for its jobs and its seats. */
export function cataloguesOf(reader: RecipeReader): Catalogues {
  const known = catalogues.get(reader) ?? new Catalogues(reader);
  catalogues.set(reader, known);
  return known;
}

function servedModel({ flags }: RoleInput): ServedModel {
  const textOf = (name: string): string | undefined => {
    const value = flagOf(flags, name)?.value;
    return typeof value === "string" ? value : undefined;
  };
  return {
    contextLength: readTokenCount(flagOf(flags, "max-model-len")),
    tokenizer: textOf("tokenizer"),
    tokenizerMode: textOf("tokenizer-mode"),
    trustsRemoteCode: flagOf(flags, "trust-remote-code")?.value === true,
  };
}
