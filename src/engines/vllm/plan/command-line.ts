// How vLLM is told its share of an engine.
import type { Flag } from "../../flags/index.js";
import type { RoleSettings } from "../../role.js";
import type { EngineShape, Placement } from "../../engine.js";
import {
  nodeAddress,
  portWord,
  rankWord,
  type FlagWords,
} from "../../../services/word.js";

/** The ports that a process is told. */
export type ProcessPorts = {
  readonly http: number;
  readonly nixl: number | undefined;
  readonly rpc: number | undefined;
  readonly master: number | undefined;
  readonly internal: number | undefined;
};

const API_SERVERS = "4";

const BY_PLACEMENT =
  "remove it: it follows from `nodes`, `workers`, `tp`, `pp` and `dp`";

/** The flags that the plan decides, each with what to write instead. */
export const OWNED_FLAGS: Readonly<Record<string, string>> = {
  model: "set `model.path`",
  "served-model-name": "set `model.name`",
  port: "set `ports.vllm`",
  host: "remove it: an engine listens on its node's address, which `network.interface` picks, or with no router on `router.listen`",
  uds: "remove it: the router reaches engines on `ports.vllm`",
  "tensor-parallel-size": "set `tp` on the role",
  "pipeline-parallel-size": "set `pp` on the role",
  "data-parallel-size": "set `dp` on the role",
  "enable-expert-parallel":
    "set `enable-expert-parallel` on the role, beside `args`",
  "data-parallel-rpc-port": "set `ports.rpc`",
  "master-port": "set `ports.master`",
  ...Object.fromEntries(
    [
      "data-parallel-size-local",
      "data-parallel-start-rank",
      "data-parallel-rank",
      "data-parallel-address",
      "data-parallel-hybrid-lb",
      "data-parallel-external-lb",
      "data-parallel-multi-port-external-lb",
      "master-addr",
      "nnodes",
      "node-rank",
      "headless",
    ].map((flag) => [flag, BY_PLACEMENT]),
  ),
};

/**
 * `hybrid`: each node balances its own replicas behind an API server.
 * `joined`: one API server on the leader, and headless followers.
 */
export function launchMode(shape: EngineShape): "single" | "hybrid" | "joined" {
  if (shape.span === 1) return "single";
  if (shape.hasOneEndpoint) return "joined";
  const replicasPerNode = shape.dp / shape.span;
  // vLLM turns hybrid with one local replica into external balancing, which dense models lack.
  return replicasPerNode >= (shape.expertParallel ? 1 : 2)
    ? "hybrid"
    : "joined";
}

export function isHeadless({ shape, part }: Placement): boolean {
  return part > 0 && launchMode(shape) === "joined";
}

/** The flags that all of a role's processes share: the plan's, then defaults, then the user's. */
export function roleFlags(
  shape: EngineShape,
  settings: RoleSettings,
  modelName: string,
  userFlags: readonly Flag[],
): FlagWords[] {
  const { tp, pp, dp, span, expertParallel } = shape;
  const mode = launchMode(shape);
  const flags: FlagWords[] = [
    ["--served-model-name", modelName],
    ["--tensor-parallel-size", `${tp}`],
  ];
  if (pp > 1) flags.push(["--pipeline-parallel-size", `${pp}`]);
  if (dp > 1 || (expertParallel && span === 1)) {
    flags.push(["--data-parallel-size", `${dp}`]);
  }
  if (expertParallel) flags.push(["--enable-expert-parallel"]);
  if (mode === "hybrid") {
    flags.push(["--data-parallel-hybrid-lb"]);
    flags.push(["--data-parallel-size-local", `${dp / span}`]);
  }
  if (mode === "joined") flags.push(["--nnodes", `${span}`]);

  const isGiven = (name: string): boolean =>
    userFlags.some((flag) => flag.name === name);
  for (const [name, ...values] of defaultFlags(shape, settings)) {
    if (!isGiven(name)) flags.push([`--${name}`, ...values]);
  }
  for (const { name, argv } of userFlags) {
    const isPerProcess = mode === "joined" && name === "api-server-count";
    if (argv.length > 0 && !isPerProcess) flags.push(argv);
  }
  return flags;
}

function defaultFlags(
  shape: EngineShape,
  settings: RoleSettings,
): [string, ...string[]][] {
  const flags: [string, ...string[]][] = [
    ["disable-access-log-for-endpoints", "/health,/metrics"],
  ];
  // One front end is CPU-bound long before a node of replicas is busy.
  if (shape.expertParallel && launchMode(shape) !== "joined") {
    flags.push(["api-server-count", API_SERVERS]);
  }
  const kvRole = settings["kv-role"] ?? KV_ROLES[shape.role];
  if (kvRole) {
    const config = {
      kv_connector: "NixlConnector",
      kv_role: kvRole,
      kv_load_failure_policy: "fail",
    };
    flags.push(["kv-transfer-config", JSON.stringify(config)]);
  }
  return flags;
}

const KV_ROLES = {
  prefill: "kv_producer",
  decode: "kv_consumer",
  aggregated: undefined,
};

/** The flags that tell a process from the others of its role. */
export function processFlags(
  { shape, part, leaderNode }: Placement,
  ports: ProcessPorts,
  userFlags: readonly Flag[],
): FlagWords[] {
  const mode = launchMode(shape);
  const leader = nodeAddress(leaderNode);
  const flags: FlagWords[] = [["--port", portWord(ports.http)]];
  if (mode === "hybrid") {
    flags.push(["--data-parallel-address", leader]);
    flags.push([
      "--data-parallel-start-rank",
      rankWord(part, shape.dp / shape.span),
    ]);
  }
  if (mode === "joined") {
    flags.push(["--master-addr", leader], ["--node-rank", rankWord(part)]);
    if (ports.master !== undefined) {
      flags.push(["--master-port", portWord(ports.master)]);
    }
    // vLLM refuses an API server count on a headless process.
    const apiServers = userFlags.find((f) => f.name === "api-server-count");
    if (part > 0) flags.push(["--headless"]);
    else if (apiServers) flags.push(apiServers.argv);
  }
  if (ports.rpc !== undefined) {
    flags.push(["--data-parallel-rpc-port", portWord(ports.rpc)]);
  }
  return flags;
}
