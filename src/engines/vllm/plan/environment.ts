import type { Command } from "../../../services/service.js";
import { fixed, type Variable } from "../../../services/variable.js";
import {
  OWN_ADDRESS,
  portWord,
  scriptVariable,
  type Word,
} from "../../../services/word.js";
import type { Deployment, EngineShape, RoleInput } from "../../engine.js";
import {
  interfaceOf,
  layeredEnvironment,
  transferDevices,
} from "../../environment.js";
import type { ProcessPorts } from "./command-line.js";
import { transfersKv } from "./ports.js";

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

/** The names of a role's defaults, less those for its interface and its timeout. */
export function tuningVariables({ span }: EngineShape): string[] {
  return Object.keys({ ...DEFAULTS, ...(span > 1 && ACROSS_NODES) });
}

export function roleEnvironment(
  job: Deployment,
  role: RoleInput,
  shape: EngineShape,
): Pick<Command, "env" | "unset"> {
  const nic = interfaceOf(job);
  const spans = shape.span > 1;
  const defaults: Record<string, Word> = {
    ...DEFAULTS,
    VLLM_ENGINE_READY_TIMEOUT_S: `${job.settings.timeouts.ready}`,
    GLOO_SOCKET_IFNAME: nic,
    NCCL_SOCKET_IFNAME: nic,
    ...(transfersKv(role) && transferDevices(job)),
    ...(spans && { ...ACROSS_NODES, NVSHMEM_BOOTSTRAP_UID_SOCK_IFNAME: nic }),
  };
  const env = layeredEnvironment(job, role, defaults, [
    fixed("LIBRARY_PATH", LIBRARY_PATH),
    // Else vLLM takes the address of the default route, which other nodes may not reach.
    fixed("VLLM_HOST_IP", OWN_ADDRESS),
  ]);

  const host = "VLLM_NIXL_SIDE_CHANNEL_HOST";
  if (transfersKv(role) && !env.has(host))
    env.set(host, fixed(host, OWN_ADDRESS));

  // A login shell's would be handed to every process of the node.
  const unset: NonNullable<Command["unset"]>[number][] = [
    { name: "VLLM_PORT" },
  ];
  // NVSHMEM ignores a PE mapping while it has an HCA list, which many images set.
  const [list, ifSet] = ["NVSHMEM_HCA_LIST", "NVSHMEM_HCA_PE_MAPPING"];
  const mapping = env.get(ifSet);
  if (spans && mapping?.value !== "") {
    unset.push(mapping ? { name: list } : { name: list, ifSet });
    if (mapping) env.delete(list);
  }
  return { env: [...env.values()], unset };
}

/** The variables that tell a process from its neighbours, less those that the recipe sets. */
export function processEnvironment(
  { nixl, internal }: ProcessPorts,
  roleEnv: readonly Variable[],
): Variable[] {
  const own = { VLLM_NIXL_SIDE_CHANNEL_PORT: nixl, VLLM_PORT: internal };
  return Object.entries(own).flatMap(([name, port]) =>
    port && !roleEnv.some((set) => set.name === name)
      ? fixed(name, portWord(port))
      : [],
  );
}
