import type { Recipe } from "../../recipe/recipe.js";
import type { Flag } from "../../engines/vllm/flags/index.js";
import { jobCodes } from "../codes.js";
import type { PortSettings } from "../schema/router.js";
import { isHeadless, launchMode } from "./engine.js";
import { KV_EVENTS, kvEventPorts, publishingRanks } from "./kv-events.js";
import type { Placement, ProcessPorts } from "./types.js";

const INTERNAL_PORTS = 100;
const ROUTER_PORTS = [
  "envoy",
  "envoy-admin",
  "epp",
  "epp-health",
  "epp-metrics",
] as const;

export interface PortedPlacement extends Placement {
  readonly ports: ProcessPorts;
  /** Whether its node has other processes. */
  readonly isCrowded: boolean;
}

interface Claim {
  readonly key: keyof PortSettings | typeof KV_EVENTS;
  readonly first: number;
  readonly count: number;
  /** The user's flag that names the port, where `ports` does not. */
  readonly flag?: Flag;
}

/** Gives each process its ports, counting from the bases on each node. */
export function assignPorts(
  placements: readonly Placement[],
  bases: PortSettings,
  rolesWithKv: ReadonlySet<string>,
): PortedPlacement[] {
  const crowds = new Map<number, number>();
  for (const { node } of placements)
    crowds.set(node, (crowds.get(node) ?? 0) + 1);
  const before = new Map<number, { processes: number; sidecars: number }>();

  return placements.map((placement) => {
    const { shape, node, gpus } = placement;
    const counts = before.get(node) ?? { processes: 0, sidecars: 0 };
    before.set(node, counts);
    const index = counts.processes++;
    const isCrowded = (crowds.get(node) ?? 0) > 1;
    const hasSidecar = shape.role === "decode" && !isHeadless(placement);
    // From 5600, a larger engine's ports would reach the sidecar's.
    const nixlBase = bases.nixl ?? (shape.gpus > 2400 ? 10_000 : 5600);
    const hasRpc = shape.dp > 1 && (shape.span > 1 || isCrowded);
    const ports: ProcessPorts = {
      http: bases.vllm + index,
      sidecar: hasSidecar ? bases.sidecar + counts.sidecars++ : undefined,
      nixl: rolesWithKv.has(shape.role) ? nixlBase + (gpus[0] ?? 0) : undefined,
      rpc: hasRpc ? bases.rpc + index : undefined,
      master: launchMode(shape) === "joined" ? bases.master : undefined,
      // Data-parallel ranks would all scan from it at once, and race for the same ports.
      internal:
        isCrowded && shape.dp === 1
          ? bases.internal + index * INTERNAL_PORTS
          : undefined,
    };
    return { ...placement, ports, isCrowded };
  });
}

/** Reports the first node on which two port ranges meet. */
export function checkPorts(
  recipe: Recipe,
  placements: readonly PortedPlacement[],
  bases: PortSettings,
  coordinator: number,
  kvEvents: ReadonlyMap<string, Flag | undefined>,
): void {
  const claims = new Map<number, Claim[]>([
    [
      coordinator,
      ROUTER_PORTS.map((key) => ({ key, first: bases[key], count: 1 })),
    ],
  ]);
  for (const placement of placements) {
    const { node, shape } = placement;
    claims.set(node, [
      ...(claims.get(node) ?? []),
      ...claimsOf(placement),
      ...kvEventClaims(placement, kvEvents.get(shape.role)),
    ]);
  }
  for (const [node, list] of claims) {
    list.sort((a, b) => a.first - b.first);
    for (const [index, claim] of list.entries()) {
      const next = list[index + 1];
      if (claim.first + claim.count > (next?.first ?? 65_536)) {
        reportClash(recipe, node, claim, next);
        return;
      }
    }
  }
}

function claimsOf({ ports, shape }: PortedPlacement): Claim[] {
  const claims: [Claim["key"], number | undefined, number][] = [
    ["vllm", ports.http, 1],
    ["sidecar", ports.sidecar, 1],
    // vLLM adds the engine-wide rank to this base, on whichever node.
    ["nixl", ports.nixl, shape.gpus],
    ["rpc", ports.rpc, 1],
    ["master", ports.master, 1],
    ["internal", ports.internal, INTERNAL_PORTS],
  ];
  return claims.flatMap(([key, first, count]) =>
    first === undefined ? [] : { key, first, count },
  );
}

function kvEventClaims(placement: Placement, flag: Flag | undefined): Claim[] {
  const { first, count } = publishingRanks(placement);
  if (!flag || count === 0) return [];
  return kvEventPorts(flag).map((base) => ({
    key: KV_EVENTS,
    first: base + first,
    count,
    flag,
  }));
}

function reportClash(
  recipe: Recipe,
  node: number,
  claim: Claim,
  other: Claim | undefined,
): void {
  const message = other
    ? `on node ${node}, ${claimText(claim)} and ${claimText(other)} overlap`
    : `on node ${node}, ${claimText(claim)} passes port 65535`;
  const flag = other?.flag ?? claim.flag;
  if (flag) {
    const hint =
      claim.flag === other?.flag && claim.first === other?.first
        ? "engines of one role cannot bind one `endpoint` on a node: name a subscriber's host in it, or give each engine its own node"
        : "move the port in its `endpoint`; each data-parallel rank counts up from it";
    recipe.report(jobCodes["port-clash"], flag.path, message, hint, flag.focus);
    return;
  }
  const moved = other && recipe.has(["ports", other.key]) ? other : claim;
  recipe.report(
    jobCodes["port-clash"],
    ["ports", moved.key],
    message,
    `move \`ports.${moved.key}\`; processes that share a node count up from each base`,
  );
}

function claimText({ key, first, count }: Claim): string {
  return `\`${key}\` (${count > 1 ? `${first} to ${first + count - 1}` : first})`;
}
