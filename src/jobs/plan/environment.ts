import { isNull, treeAt, type Path } from "../../recipe/tree.js";
import { jobCodes } from "../codes.js";
import type { Job } from "../load.js";
import type { EnvironmentSettings } from "../schema/cluster.js";
import type { PortedPlacement } from "./ports.js";
import type { EngineShape, RolePlan, Variable } from "./types.js";
import { expanded, nodeAddress, scriptVariable, type Word } from "./word.js";

const INTERFACE = [scriptVariable("node_interface", "<interface>")];
const OWN_ADDRESS = scriptVariable("NODE_IP", "<address>");

const DEFAULTS: Record<string, Word> = {
  VLLM_LOGGING_LEVEL: "INFO",
  VLLM_SKIP_P2P_CHECK: "1",
  VLLM_RANDOMIZE_DP_DUMMY_INPUTS: "1",
  // The sidecar keeps idle connections for 90 s, and vLLM would reset them after 5.
  VLLM_HTTP_TIMEOUT_KEEP_ALIVE: "120",
  // UCX takes the fastest of these that a node has. Without RDMA, that is TCP.
  UCX_TLS: "cuda_copy,cuda_ipc,rc,tcp",
};

const ACROSS_NODES: Record<string, Word> = {
  NVIDIA_GDRCOPY: "enabled",
  NVSHMEM_REMOTE_TRANSPORT: "ibgda",
  NVSHMEM_IB_ENABLE_IBGDA: "true",
  NVSHMEM_SYMMETRIC_SIZE: "16G",
};

// DeepGEMM's JIT links against libcuda, which images put on the run-time path only.
const LIBRARY_PATH: Word = [
  "/usr/local/cuda/compat:/usr/lib/",
  scriptVariable("HOSTTYPE", "<arch>"),
  "-linux-gnu:",
  scriptVariable("LIBRARY_PATH", "${LIBRARY_PATH}"),
];

export function variablesOf(env: EnvironmentSettings = {}): Variable[] {
  return Object.entries(env).map(([name, value]) => ({
    name,
    value: typeof value === "string" ? value : expanded(value.expand),
    isDefault: false,
  }));
}

/** Role beats job, which beats cluster, which beats the node's own, which beats the defaults. */
export function roleEnvironment(
  { recipe, settings }: Job,
  shape: EngineShape,
): Pick<RolePlan, "env" | "clearHcaList"> {
  const nic = settings.network?.interface ?? INTERFACE;
  const spans = shape.span > 1;
  const defaults: Record<string, Word> = {
    ...DEFAULTS,
    VLLM_ENGINE_READY_TIMEOUT_S: `${settings.timeouts.ready}`,
    GLOO_SOCKET_IFNAME: nic,
    NCCL_SOCKET_IFNAME: nic,
    ...(spans && { ...ACROSS_NODES, NVSHMEM_BOOTSTRAP_UID_SOCK_IFNAME: nic }),
  };
  const env = new Map<string, Variable>();
  for (const [name, value] of Object.entries(defaults)) {
    env.set(name, { name, value, isDefault: true });
  }
  env.set("LIBRARY_PATH", fixed("LIBRARY_PATH", LIBRARY_PATH));
  // Else vLLM takes the address of the default route, which other nodes may not reach.
  env.set("VLLM_HOST_IP", fixed("VLLM_HOST_IP", [OWN_ADDRESS]));

  const layers: [Path, EnvironmentSettings | undefined][] = [
    [["env"], settings.env],
    [[shape.role, "env"], settings[shape.role]?.env],
  ];
  for (const [path, layer] of layers) {
    const tree = treeAt(recipe.tree, path);
    for (const [name, { value }] of tree?.kind === "map" ? tree.entries : []) {
      if (isNull(value)) env.delete(name);
    }
    for (const variable of variablesOf(layer)) env.set(variable.name, variable);
  }

  // NVSHMEM ignores a PE mapping while it has an HCA list, which many images set.
  const mapping = env.get("NVSHMEM_HCA_PE_MAPPING");
  const clearHcaList =
    !spans || mapping?.value === ""
      ? "never"
      : mapping
        ? "always"
        : "if-mapped";
  if (clearHcaList === "always") env.delete("NVSHMEM_HCA_LIST");
  return { env: [...env.values()], clearHcaList };
}

/** The variables that tell a process from its neighbours, less those that the recipe sets. */
export function processEnvironment(
  { node, ports }: PortedPlacement,
  roleEnv: readonly Variable[],
): Variable[] {
  const own: Variable[] = [];
  if (ports.nixl !== undefined) {
    own.push(fixed("VLLM_NIXL_SIDE_CHANNEL_HOST", nodeAddress(node)));
    own.push(fixed("VLLM_NIXL_SIDE_CHANNEL_PORT", `${ports.nixl}`));
  }
  if (ports.internal !== undefined) {
    own.push(fixed("VLLM_PORT", `${ports.internal}`));
  }
  return own.filter(({ name }) => !roleEnv.some((set) => set.name === name));
}

/** Reports variables that would give several processes the same GPUs or ports. */
export function checkOwnedVariables(
  { recipe }: Job,
  { role, dp, span }: EngineShape,
  sharesNodes: boolean,
): void {
  const port = [
    [role, "env", "VLLM_PORT"],
    ["env", "VLLM_PORT"],
  ].find((path) => treeAt(recipe.tree, path));
  if (port && recipe.has(port) && !sharesNodes && (dp > 1 || span > 1)) {
    recipe.report(
      jobCodes["port-race"],
      port,
      `the ranks of a ${role} engine all look for free ports from \`VLLM_PORT\` at once, and can pick the same`,
      "remove it: the kernel then deals the ports out. The HTTP port is `ports.vllm`",
      { key: true },
    );
  }
  const owned = {
    CUDA_VISIBLE_DEVICES: "remove it: each process gets its own GPUs",
    ...(sharesNodes && {
      VLLM_NIXL_SIDE_CHANNEL_PORT: "set `ports.nixl`",
      VLLM_PORT: "set `ports.internal`",
    }),
  };
  for (const [name, hint] of Object.entries(owned)) {
    for (const path of [
      ["env", name],
      [role, "env", name],
    ]) {
      if (!recipe.has(path)) continue;
      const message = `the plan sets \`${name}\` for each process`;
      recipe.report(jobCodes["owned-setting"], path, message, hint, {
        key: true,
      });
    }
  }
}

export function fixed(name: string, value: Word): Variable {
  return { name, value, isDefault: false };
}
