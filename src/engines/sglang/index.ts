import { PYTHON_LIB } from "../../services/python.js";
import type { Engine, RoleInput, ServedModel } from "../engine.js";
import { flagOf, readFlags } from "../flags/index.js";
import { imageVersion } from "../image.js";
import { RELEASE, sglangReleases } from "./catalogues.js";
import { checkEngines } from "./check/index.js";
import { roleBudget } from "./memory/role.js";
import { OWNED_FLAGS } from "./plan/command-line.js";
import { planProcesses } from "./plan/processes.js";
import { amend } from "./probe/amend.js";
import { rehearsing } from "./rehearsal.js";
import { resolveRole } from "./resolve.js";
import { keys, type SglangSettings } from "./schema.js";
import { countOf } from "./tokens.js";
import shared from "../*?folder";
import lib from "./*?folder";
import probe from "./probe/*?folder";

export const sglang = {
  name: "sglang" as const,
  defaults: { router: "sglang-router", client: "sglang" },
  keys,
  roleKeys: ["dp-attention"],
  codes: {},
  lib: { ...PYTHON_LIB, ...shared, ...lib },
  probe,
  amend,
  variables: ["SGLANG_*", "SGL_*", "MC_*"],
  known: { program: "SGLang", newest: RELEASE },
  versionOf: (_, image) => imageVersion(image, "sglang"),
  readFlags: (reader, recipe, { role, settings }, build, wrapper) =>
    readFlags(
      recipe,
      [role],
      settings,
      sglangReleases(reader)
        .for(build.version)
        .inImageOf(build.stock)
        .with(wrapper?.flags),
      { ...OWNED_FLAGS, ...wrapper?.owned },
    ),
  plan: planProcesses,
  profiler: { start: "/start_profile", stop: "/stop_profile" },
  budget: roleBudget,
  rehearsing,
  servedModel,
  resolve: resolveRole,
  check: checkEngines,
} satisfies Engine<SglangSettings>;

function servedModel({ flags }: RoleInput): ServedModel {
  const tokenizer = flagOf(flags, "tokenizer-path")?.value;
  return {
    contextLength: countOf(flags, "context-length"),
    tokenizer: typeof tokenizer === "string" ? tokenizer : undefined,
    tokenizerMode: undefined,
    trustsRemoteCode: flagOf(flags, "trust-remote-code")?.value === true,
  };
}
