import { readBoolean } from "../../recipe/scalars.js";
import type { Catalogue } from "../../engines/vllm/flags/index.js";
import { splitTail } from "../../engines/vllm/flags/mention.js";
import {
  resolveName,
  type Resolution,
} from "../../engines/vllm/flags/names.js";
import { spellFlag } from "../../engines/vllm/flags/settings.js";
import { OWNED_FLAGS } from "../../engines/vllm/plan/command-line.js";
import { flagValue } from "./flag-values.js";
import type { Data } from "./layout.js";
import { DROPPED, type Notes } from "./notes.js";
import type { Section, Setting } from "./section.js";

export interface SourceFlag {
  readonly setting: Setting;
  /** The key and value to write under `args`. */
  readonly key: string;
  readonly value: Data;
}

/** By vLLM's full name of each flag. */
export type SourceFlags = Map<string, SourceFlag>;

/** Flags of Dynamo's wrapper, which `vllm serve` would refuse. */
const DYNAMO_FLAG =
  /^(?:dyn-.*|connector|disaggregation-mode|is-(?:prefill|decode)-worker|(?:request|event)-plane|discovery-backend|store-kv|migration-limit|use-vllm-tokenizer|custom-jinja-template)$/;

/** The flags that srt-slurm would pass, each under one name. */
export function gatherFlags(
  args: Section,
  catalogue: Catalogue,
  notes: Notes,
): SourceFlags {
  const flags: SourceFlags = new Map();
  for (const setting of args.takeAll()) {
    const [typed, tail] = splitTail(spellFlag(setting.key));
    const meaning = meaningOf(typed, catalogue);
    const value = switchOf(setting, meaning) ?? flagValue(setting.tree);
    if (DYNAMO_FLAG.test(typed)) notes.add(setting.key, DROPPED.dynamo);
    else if (value === false) {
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
      const isOff = meaning.negated && value === true;
      const key = (meaning.negated && !isOff ? typed : meaning.name) + tail;
      flags.set(name, { setting, key, value: isOff ? false : value });
    }
  }
  return flags;
}

/** A name that no catalogue has stays as typed: the plan reports it if it is a slip. */
function meaningOf(typed: string, catalogue: Catalogue): Resolution {
  const meaning: Resolution =
    catalogue.find(`-${typed}`) ?? resolveName(`--${typed}`, catalogue);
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
  notes: Notes,
): Map<string, Data> {
  const args = new Map<string, Data>();
  const dotted = new Set(
    [...flags.keys()]
      .map(splitTail)
      .flatMap(([name, tail]) => (tail ? name : [])),
  );
  for (const [name, { setting, key, value }] of flags) {
    const reason = reasonToDrop(name, flags, dotted, sharesNodes);
    if (reason) notes.add(setting.key, reason);
    else args.set(key, value);
  }
  if (/mooncake/i.test(JSON.stringify(args.get("kv-transfer-config") ?? ""))) {
    const reason =
      "kept, but Mooncake needs a service that rigsmith does not start";
    notes.add("kv-transfer-config", reason);
  }
  // rigsmith trusts a model's code unless told not to, and srt-slurm only when told to.
  if (args.get("trust-remote-code") === true) args.delete("trust-remote-code");
  else args.set("trust-remote-code", false);
  return args;
}

function reasonToDrop(
  name: string,
  flags: SourceFlags,
  dotted: ReadonlySet<string>,
  sharesNodes: boolean,
): string | undefined {
  if (Object.hasOwn(OWNED_FLAGS, name)) return DROPPED.planned;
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
