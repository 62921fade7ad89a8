// What every engine's environment is made of.
import type { Recipe } from "../recipe/recipe.js";
import { isNull, treeAt, type Path } from "../recipe/tree.js";
import {
  variablesOf,
  type EnvironmentSettings,
  type Variable,
} from "../services/variable.js";
import { scriptVariable, type Word } from "../services/word.js";
import type { Deployment, RoleInput } from "./engine.js";

/** They say where a process is on its node and network, which a container or a pod has anew. */
export const PLACING_VARIABLE =
  /_IFNAME$|^UCX_NET_DEVICES$|^VLLM_(?:HOST_IP|PORT)$|^SGLANG_HOST_IP$|^(?:NVIDIA|ROCR|HIP)_VISIBLE_DEVICES$/;

const INTERFACE = [scriptVariable("node_interface", "<interface>")];

/** The name of the interface on which nodes reach each other. */
export function interfaceOf({ settings, isOnOneNode }: Deployment): Word {
  return isOnOneNode ? "lo" : (settings.network?.interface ?? INTERFACE);
}

/** UCX, under NIXL, listens on every interface that it may use. One node needs only loopback and RDMA. */
export function transferDevices(job: Deployment): Record<string, Word> {
  const devices = ["lo", scriptVariable("rdma_ports", "<rdma-ports>")];
  return job.isOnOneNode ? { UCX_NET_DEVICES: devices } : {};
}

// Else CUDA may number mixed GPUs otherwise than nvidia-smi and Slurm do.
const SHARED_DEFAULTS = { CUDA_DEVICE_ORDER: "PCI_BUS_ID" };

/** Role beats job, which beats cluster, which beats `planned`. The node's own beat only `defaults`. */
export function layeredEnvironment(
  { recipe, settings }: Deployment,
  role: RoleInput,
  defaults: Readonly<Record<string, Word>>,
  planned: readonly Variable[],
): Map<string, Variable> {
  const env = new Map<string, Variable>();
  for (const [name, value] of Object.entries({
    ...SHARED_DEFAULTS,
    ...defaults,
  })) {
    env.set(name, { name, value, isDefault: true });
  }
  for (const variable of planned) env.set(variable.name, variable);

  const layers: [Path, EnvironmentSettings | undefined][] = [
    [["env"], settings.env],
    [[role.role, "env"], role.settings.env],
  ];
  for (const [path, layer] of layers) {
    const tree = treeAt(recipe.tree, path);
    for (const [name, { value }] of tree?.kind === "map" ? tree.entries : []) {
      if (isNull(value)) env.delete(name);
    }
    for (const variable of variablesOf(layer)) env.set(variable.name, variable);
  }
  return env;
}

/** The recipe's variables. One that is filled in at run time has no value. */
export type Environment = ReadonlyMap<
  string,
  { readonly value: string | undefined; readonly path: Path }
>;

/** From the `env` of each section, weakest first. */
export function environmentOf(
  recipe: Recipe,
  ...sections: Path[]
): Environment {
  const found = new Map<string, { value: string | undefined; path: Path }>();
  for (const section of sections) {
    const tree = treeAt(recipe.tree, [...section, "env"]);
    for (const [name, { value }] of tree?.kind === "map" ? tree.entries : []) {
      const text = value.kind === "scalar" ? value.text : undefined;
      if (isNull(value)) found.delete(name);
      else found.set(name, { value: text, path: [...section, "env", name] });
    }
  }
  return found;
}
