import { GIB } from "../../recipe/scalars.js";
import { mibText, recipeText, sizeText } from "../recipe-text.js";
import { mostUsed, type LiveTenant, type Snapshot } from "./snapshot.js";

/** The text of `recipes/observed/<host>.yaml`. It has no date, so a host that has not changed gives no diff. */
export function observedText({ gpus, tenants, strays }: Snapshot): string {
  const mib = (bytes?: number): string | undefined =>
    bytes === undefined ? undefined : mibText(bytes);
  return recipeText("The last known state, written by `rigsmith observe`.", {
    format: 1,
    gpus: gpus.map((gpu) => ({
      index: gpu.index,
      name: gpu.name || undefined,
      memory: mib(gpu.memory),
      reserved: mib(gpu.reserved),
      used: mib(gpu.used),
      free: mib(gpu.free),
    })),
    seats: new Map(tenants.map((live) => [live.tenant.name, entryOf(live)])),
    strays: strays.map(({ gpu, used = 0, pid, name }) => ({
      gpu,
      used: mibText(used),
      pid: pid || undefined,
      name: name?.trim() || undefined,
    })),
  });
}

/** A pin to the byte, and any other cache as the log rounded it. */
export function kvText({
  kvBytes,
  pinned,
}: LiveTenant): string | number | undefined {
  if (kvBytes === undefined) return undefined;
  const gib = Number((kvBytes / GIB).toFixed(2));
  return pinned ? sizeText(kvBytes) : `${gib} GiB`;
}

function entryOf(live: LiveTenant): object {
  const { health, used } = live;
  if (health === "absent" || health === "stopped") return { health };
  const byGpu = new Map([...used].map(([gpu, n]) => [gpu, mibText(n)]));
  const memory = {
    health,
    gpus: used.size > 0 ? [...used.keys()] : undefined,
    used: new Set(used.values()).size > 1 ? byGpu : mibText(mostUsed(live)),
  };
  if (live.tenant.settings.kind !== "vllm") return memory;
  return {
    ...memory,
    "kv-cache": kvText(live),
    pinned: live.pinned,
    "kv-tokens": live.kvTokens,
    "max-model-len": live.log.maxModelLen || undefined,
    "gpu-memory-utilization": live.utilization,
    model: live.record.flags.get("model"),
    image: live.image,
    port: live.port,
  };
}
