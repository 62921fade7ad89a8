// How SGLang is told its share of an engine.
import {
  concat,
  nodeAddress,
  portWord,
  rankWord,
  type FlagWords,
} from "../../../services/word.js";
import type { EngineShape, Placement } from "../../engine.js";
import { flagOf, type Flag } from "../../flags/index.js";
import { isSinceOne } from "../catalogues.js";
import { hasRendezvous, type ProcessPorts } from "./ports.js";

const BY_PLACEMENT =
  "remove it: it follows from `nodes`, `workers`, `tp`, `pp` and `dp`";

/** The flags that the plan decides, each with what to write instead. */
export const OWNED_FLAGS: Readonly<Record<string, string>> = {
  "model-path": "set `model.path`",
  "served-model-name": "set `model.name`",
  port: "set `ports.sglang`",
  host: "remove it: an engine listens on its node's address, which `network.interface` picks, or with no router on `router.listen`",
  "tp-size": "set `tp` on the role",
  "pp-size": "set `pp` on the role",
  "dp-size": "set `dp` on the role",
  "attn-dp-size":
    "set `dp` and `dp-attention: true` on the role, whose `tp` is that of one rank",
  "enable-dp-attention":
    "set `dp-attention: true` on the role, whose `tp` is that of one rank: SGLang's `--tp-size 8 --dp-size 8` is `tp: 1` with `dp: 8`",
  "disaggregation-mode": "remove it: it follows from the role",
  "disaggregation-bootstrap-port": "set `ports.bootstrap`",
  "dist-init-addr": "set `ports.dist-init`",
  "nccl-port": "set `ports.dist-init`",
  nnodes: BY_PLACEMENT,
  "node-rank": BY_PLACEMENT,
  "base-gpu-id": BY_PLACEMENT,
  "gpu-id-step": BY_PLACEMENT,
};

export type Widths = Pick<
  EngineShape,
  "tp" | "dp" | "dpAttention" | "expertParallel"
>;

/** SGLang's `--tp-size`, which counts the ranks of data-parallel attention too. */
export function tpSize({ tp, dp, dpAttention }: Widths): number {
  return dpAttention ? tp * dp : tp;
}

export function spreadsExperts(shape: EngineShape): boolean {
  return shape.expertParallel && tpSize(shape) > 1;
}

/** The flags that all of a role's processes share: the plan's, then defaults, then the user's. */
export function roleFlags(
  shape: EngineShape,
  modelName: string,
  userFlags: readonly Flag[],
  version: string | undefined,
): FlagWords[] {
  const { role, pp, dp, span } = shape;
  const flags: FlagWords[] = [
    ["--served-model-name", modelName],
    ["--tp-size", `${tpSize(shape)}`],
  ];
  if (pp > 1) flags.push(["--pp-size", `${pp}`]);
  if (shape.dpAttention && isSinceOne(version))
    flags.push(["--attn-dp-size", `${dp}`]);
  else {
    if (dp > 1) flags.push(["--dp-size", `${dp}`]);
    if (shape.dpAttention) flags.push(["--enable-dp-attention"]);
  }
  if (span > 1) flags.push(["--nnodes", `${span}`]);
  if (role !== "aggregated") flags.push(["--disaggregation-mode", role]);

  const defaults: [string, ...string[]][] = [["enable-metrics"]];
  if (spreadsExperts(shape)) defaults.unshift(["ep-size", `${tpSize(shape)}`]);
  for (const [name, ...values] of defaults) {
    if (!flagOf(userFlags, name)) flags.push([`--${name}`, ...values]);
  }
  const given = userFlags.map(({ argv }) => argv);
  return [...flags, ...given.filter(({ length }) => length > 0)];
}

/** The flags that tell a process from the others of its role. */
export function processFlags(
  { shape, part, leaderNode }: Placement,
  { http, bootstrap, distInit }: ProcessPorts,
): FlagWords[] {
  const flags: FlagWords[] = [["--port", portWord(http)]];
  if (bootstrap)
    flags.push(["--disaggregation-bootstrap-port", portWord(bootstrap)]);
  if (distInit && hasRendezvous(shape)) {
    const leader = concat(nodeAddress(leaderNode), ":", portWord(distInit));
    flags.push(["--dist-init-addr", leader]);
  } else if (distInit) flags.push(["--nccl-port", portWord(distInit)]);
  if (shape.span > 1) flags.push(["--node-rank", rankWord(part)]);
  return flags;
}
