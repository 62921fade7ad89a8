import { readBoolean } from "../../recipe/scalars.js";
import type { Catalogue } from "../../engines/flags/index.js";
import { splitTail } from "../../engines/flags/mention.js";
import { resolveName, type Resolution } from "../../engines/flags/names.js";
import { spellFlag } from "../../engines/flags/settings.js";
import { flagValue } from "./flag-values.js";
import type { Data } from "./layout.js";
import { DROPPED, noteUnmounted, type Notes } from "./notes.js";
import { fromShell } from "./secrets.js";
import type { Section, Setting } from "./section.js";
import type { ImportedPrograms } from "./programs.js";

export interface SourceFlag {
  readonly setting: Setting;
  /** The key and value to write under `args`. */
  readonly key: string;
  readonly value: Data;
}

/** By the full name of each flag. */
export type SourceFlags = Map<string, SourceFlag>;

/** Flags of Dynamo's wrapper, which an engine's own server would refuse. */
const DYNAMO_FLAG =
  /^(?:dyn-.*|connector|disaggregation-mode|is-(?:prefill|decode)-worker|(?:request|event)-plane|discovery-backend|store-kv|migration-limit|use-(?:vllm|sglang)-tokenizer|custom-jinja-template)$/;

/** The flags that srt-slurm would pass, each under one name. */
export function gatherFlags(
  args: Section,
  catalogue: Catalogue,
  notes: Notes,
): SourceFlags {
  const flags: SourceFlags = new Map();
  for (const setting of args.takeAll()) {
    const [short, tail] = splitTail(spellFlag(setting.key));
    const typed = completed(short, catalogue);
    if (typed !== short)
      notes.add(setting.key, `written in full, as \`${typed}\``);
    const meaning = meaningOf(typed, catalogue);
    const value = switchOf(setting, meaning) ?? flagValue(setting.tree);
    if (value === false) {
      notes.add(setting.key, "left out, as srt-slurm does with `false`");
    } else if (Array.isArray(value) && value.length === 0) {
      notes.add(setting.key, DROPPED.empty);
    } else {
      const name = meaning.name + tail;
      const earlier = flags.get(name)?.setting;
      if (earlier) {
        const reason = `a duplicate of \`${setting.key}\`, which comes later and wins`;
        notes.add(earlier.name, reason);
      }
      // The catalogue's name for a flag may be one that the source's release of the program lacks.
      const isAsTyped = catalogue.dialect.isPlain && !/^.p$/.test(typed);
      const isOff = meaning.negated && value === true && !isAsTyped;
      const key =
        (isAsTyped || (meaning.negated && !isOff) ? typed : meaning.name) +
        tail;
      flags.set(name, { setting, key, value: isOff ? false : value });
    }
  }
  return flags;
}

/** A parser completes a name that lacks a letter or two, which in a job would count as a typo. */
function completed(typed: string, catalogue: Catalogue): string {
  const { fault } = resolveName(`--${typed}`, catalogue);
  if (!fault || catalogue.everyRelease().find(`--${typed}`)) return typed;
  const longer = [...catalogue.meanings.keys()].filter((name) =>
    name.startsWith(`--${typed}`),
  );
  const [only = ""] = longer;
  return longer.length === 1 && only.length <= typed.length + 4
    ? only.slice(2)
    : typed;
}

/** A name that no catalogue has stays as typed: the plan reports it if it is a typo. */
function meaningOf(typed: string, catalogue: Catalogue): Resolution {
  const meaning: Resolution =
    catalogue.find(`-${typed}`) ??
    (/^.p$/.test(typed) ? catalogue.find(`--${typed}-size`) : undefined) ??
    resolveName(`--${typed}`, catalogue);
  return meaning.fault ? { name: typed, negated: false } : meaning;
}

function switchOf(
  { tree }: Setting,
  { spec }: Resolution,
): boolean | undefined {
  if (tree.kind !== "scalar") return undefined;
  const isBoolean = !tree.quoted && /^(?:true|false|yes|no)$/i.test(tree.text);
  if (!isBoolean && spec?.kind !== "boolean") return undefined;
  const value = readBoolean(tree.text);
  return typeof value === "boolean" ? value : undefined;
}

/** Removes a flag that becomes a key of the recipe. */
export function takeFlag(
  flags: SourceFlags,
  name: string,
): SourceFlag | undefined {
  const flag = flags.get(name);
  flags.delete(name);
  return flag;
}

/** A role's `args`: the flags that are left, less those that cannot work under rigsmith. */
export function argsOf(
  flags: SourceFlags,
  sharesNodes: boolean,
  programs: ImportedPrograms,
  notes: Notes,
): Map<string, Data> {
  const args = new Map<string, Data>();
  const dotted = new Set(
    [...flags.keys()]
      .map(splitTail)
      .flatMap(([name, tail]) => (tail ? name : [])),
  );
  for (const [name, { setting, key, value }] of flags) {
    const reason =
      reasonForPrograms(name, programs) ??
      reasonToDrop(name, flags, dotted, sharesNodes);
    if (reason) {
      notes.add(setting.key, reason);
      continue;
    }
    args.set(key, fromShell(key, value, notes) ?? value);
    noteUnmounted(setting.key, value, notes);
  }
  return args;
}

function reasonForPrograms(
  name: string,
  programs: ImportedPrograms,
): string | undefined {
  if (name === "model-path")
    return "dropped, since `model.path` names the weights";
  if (
    name === "disaggregation-mode" &&
    (programs.worker ?? programs.engine === "sglang")
  )
    return "dropped, since it follows from the role";
  if (!programs.worker && DYNAMO_FLAG.test(name)) return programs.withoutDynamo;
  if (name === "connector") return DROPPED.connector;
  if (name === "skip-tokenizer-init" && !programs.worker)
    return "dropped, since only Dynamo sends its engines tokens";
  if (Object.hasOwn(programs.owned, name)) return DROPPED.planned;
  return programs.worker?.lacks.includes(name)
    ? "dropped, since Dynamo's worker has no such flag"
    : undefined;
}

function reasonToDrop(
  name: string,
  flags: SourceFlags,
  dotted: ReadonlySet<string>,
  sharesNodes: boolean,
): string | undefined {
  if (sharesNodes && splitTail(name)[0] === "kv-events-config") {
    return "dropped, since engines that share a node would publish on one port";
  }
  if (dotted.has(name)) {
    return "dropped, since vLLM ignores this JSON beside dotted keys of the flag";
  }
  if (name === "enable-auto-tool-choice" && !flags.has("tool-call-parser")) {
    return "dropped, since `vllm serve` refuses it without a `tool-call-parser`";
  }
  if (name.endsWith("-backend") && flags.get(name)?.value === "ray") {
    return "dropped, since the job starts no Ray cluster";
  }
  return undefined;
}
