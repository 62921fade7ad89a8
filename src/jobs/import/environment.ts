import { OWNED_VARIABLES } from "../../frontends/dynamo/flags.js";
import { VARIABLE_RULE } from "../../recipe/fields.js";
import { variablesIn, expanded } from "../../services/word.js";
import type { Data } from "./layout.js";
import { DROPPED, type Notes } from "./notes.js";
import { fromShell } from "./secrets.js";
import type { Setting } from "./section.js";
import type { ImportedPrograms } from "./programs.js";

const DYNAMO = /^(?:DYN|DYNAMO|ETCD|NATS)_/;
const PLANNED =
  /^(?:CUDA_VISIBLE_DEVICES|VLLM_PORT|VLLM_NIXL_SIDE_CHANNEL_(?:HOST|PORT)|VLLM_DP_(?:RANK|RANK_LOCAL|SIZE|MASTER_IP|MASTER_PORT))$/;

/** What srt-slurm fills in, and the variable that holds it on a node. */
const PLACEHOLDERS: Record<string, string> = {
  "{job_id}": "${SLURM_JOB_ID}",
  "{node}": "${SLURMD_NODENAME}",
  "{node_id}": "${NODE_RANK}",
};

/** A role's environment: its own variables, and the recipe's top-level ones over them. */
export function environmentOf(
  own: readonly Setting[],
  overall: readonly Setting[],
  sharesNodes: boolean,
  programs: ImportedPrograms,
  notes: Notes,
): Map<string, Data> {
  const winners = new Map(own.map((setting) => [setting.key, setting]));
  for (const setting of overall) {
    const beaten = winners.get(setting.key);
    if (beaten && beaten.text() !== setting.text()) {
      notes.add(beaten.name, "dropped, since `environment` overrides it");
    }
    winners.set(setting.key, setting);
  }

  const env = new Map<string, Data>();
  for (const [name, setting] of winners) {
    const reason = reasonToDrop(name, programs);
    if (reason) {
      notes.add(name, reason);
      continue;
    }
    env.set(name, valueOf(setting, notes));
    if (sharesNodes && name.endsWith("_PORT")) {
      notes.add(name, "kept, but engines that share a node get the same port");
    }
  }
  return env;
}

function reasonToDrop(
  name: string,
  programs: ImportedPrograms,
): string | undefined {
  if (!VARIABLE_RULE.pattern.test(name))
    return "dropped, since no variable can have such a name";
  if (DYNAMO.test(name) && !programs.worker) return programs.withoutDynamo;
  if (/^DYN_(?:REQUEST|EVENT)_PLANE$/.test(name))
    return "set by `router` for the whole job";
  return PLANNED.test(name) || Object.hasOwn(OWNED_VARIABLES, name)
    ? DROPPED.planned
    : undefined;
}

function valueOf(setting: Setting, notes: Notes): Data {
  const text = setting.text();
  const secret = fromShell(setting.key, text, notes);
  if (secret) return secret;
  const expand = text.replaceAll(/\{\w+\}/g, (p) => PLACEHOLDERS[p] ?? p);
  if (expand === text) return text;
  if (variablesIn(expanded(text)).some((name) => !PLACEHOLDERS[`{${name}}`])) {
    notes.add(setting.key, "its own `${...}` is now filled in too");
  }
  return { expand };
}
