import { GIB } from "../../recipe/scalars.js";
import { grouped, listed } from "../../formats/plain.js";
import type { BootLog } from "../../engines/vllm/log.js";
import { inMib } from "../memory.js";
import { kvText } from "./observed-file.js";
import type { LiveTenant, Snapshot, Stray } from "./snapshot.js";

/** What `observe` found, a line for each thing. */
export function summaryLines({ gpus, tenants, strays }: Snapshot): string[] {
  const isAlone = (live: LiveTenant): boolean =>
    !strays.some(({ gpu }) => live.used.has(gpu)) &&
    !tenants.some(
      (other) =>
        other !== live &&
        [...other.used.keys()].some((gpu) => live.used.has(gpu)),
    );
  return [
    ...gpus.map(
      ({ index, name, memory = 0, free = 0 }) =>
        `GPU ${index}: ${name}, ${inMib(free)} free of ${inMib(memory)}`,
    ),
    ...tenants.flatMap((live) => tenantLines(live, isAlone(live))),
    ...strays.map(strayText),
  ];
}

/** The lines that would pin each unpinned seat at the size it has now. */
export function pinAdvice({ tenants }: Snapshot): string[] {
  const lines = tenants
    .filter(({ tenant, kvBytes }) => kvBytes && !tenant.settings["kv-cache"])
    .map((live) => `  seats.${live.tenant.name}.kv-cache: ${kvText(live)}`);
  if (lines.length === 0) return [];
  return ["", "To pin the seats at the sizes they have now, set:", ...lines];
}

export function strayText({ gpu, pid, name, used = 0 }: Stray): string {
  return `GPU ${gpu}: process ${pid}${name ? ` (${name})` : ""} holds ${inMib(used)}, and belongs to no seat`;
}

function tenantLines(live: LiveTenant, isAlone: boolean): string[] {
  const { tenant, health, used, kvTokens, pinned, log } = live;
  const held = [...used].map(([gpu, n]) => `${inMib(n)} of GPU ${gpu}`);
  const head = `${tenant.name}: ${health}, holds ${listed(held) || "no GPU memory"}`;
  if (tenant.settings.kind !== "vllm" || used.size === 0) return [head];
  const size = kvText(live);
  const cache = [
    typeof size === "number" ? `${grouped(size)} bytes` : size,
    kvTokens && `${grouped(kvTokens)} tokens`,
    log.concurrency && `${log.concurrency} full-length requests`,
    size && (pinned ? "pinned" : "not pinned"),
  ].filter(Boolean);
  const parts = loggedParts(log, isAlone);
  return [
    head,
    `  KV cache: ${cache.join(", ") || "not in this boot's log"}`,
    ...(parts ? [`  by its log: ${parts}`] : []),
  ];
}

/** vLLM sizes its graphs by the whole GPU's free memory, which a neighbour moves. */
function loggedParts(log: BootLog, isAlone: boolean): string {
  const { weights, activations, graphs, suggestedKvBytes } = log;
  return Object.entries({
    weights,
    activations,
    graphs: isAlone && Number(graphs) > 0 ? graphs : undefined,
    "KV that fits its utilization": suggestedKvBytes,
  })
    .flatMap(([part, n]) => (n ? `${part} ${(n / GIB).toFixed(2)} GiB` : []))
    .join(", ");
}
