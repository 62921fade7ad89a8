// The host as it runs now: the script's records, put in the terms of the host file. Sizes are bytes.
import { readVllmFloat, readVllmSize } from "../../engines/flags/numbers.js";
import { defaultBlockSize } from "../../engines/vllm/kv-cache.js";
import {
  LOG_ROUNDING,
  parseBootLog,
  type BootLog,
} from "../../engines/vllm/log.js";
import type { Host, Tenant } from "../model.js";
import type { ObservedSeat } from "../observed-schema.js";
import {
  emptyContainer,
  type GpuRecord,
  type ContainerRecord,
  type ProcessRecord,
  type Records,
} from "./records.js";

export type Health = NonNullable<ObservedSeat["health"]>;

export interface LiveTenant {
  readonly tenant: Tenant;
  readonly record: ContainerRecord;
  readonly health: Health;
  /** By GPU index, in rising order. */
  readonly used: ReadonlyMap<number, number>;
  readonly log: BootLog;
  /** The pin, else the size in this boot's log. */
  readonly kvBytes: number | undefined;
  readonly pinned: boolean;
  readonly kvTokens: number | undefined;
  readonly utilization: number | undefined;
  readonly image: string | undefined;
  readonly port: number | undefined;
}

export interface Stray extends ProcessRecord {
  /** Its container, else its program. */
  readonly name: string | undefined;
}

export interface Snapshot {
  readonly gpus: readonly GpuRecord[];
  /** The seats, then the neighbours. */
  readonly tenants: readonly LiveTenant[];
  readonly strays: readonly Stray[];
  readonly files: Records["files"];
}

export function snapshotOf(host: Host, records: Records): Snapshot {
  const owners = new Map<number, string>();
  for (const [name, { pids, fields }] of records.containers) {
    for (const pid of [...pids, Number(fields.get("State/Pid"))]) {
      if (pid > 0 && !owners.has(pid)) owners.set(pid, name);
    }
  }
  const tenants = [...host.seats, ...host.neighbours];
  const known = new Set<unknown>(tenants.map(({ container }) => container));
  return {
    gpus: records.gpus.filter(({ memory }) => memory !== undefined),
    files: records.files,
    tenants: tenants.map((tenant) => {
      const record = records.containers.get(tenant.container);
      return record && isItsOwn(host, tenant, record)
        ? liveTenant(
            tenant,
            record,
            records.processes.filter(
              (p) => owners.get(p.pid) === tenant.container,
            ),
          )
        : liveTenant(tenant, emptyContainer(), []);
    }),
    strays: records.processes
      .filter(({ pid }) => !known.has(owners.get(pid)))
      .map((process) => ({
        ...process,
        name: owners.get(process.pid) ?? records.programs.get(process.pid),
      })),
  };
}

/** Seats that never run together may share a container's name. */
function isItsOwn(
  { seats }: Host,
  tenant: Tenant,
  { fields }: ContainerRecord,
): boolean {
  const sharers = seats.filter(
    ({ container }) => container === tenant.container,
  );
  const service = fields.get("Config/Labels/com.docker.compose.service");
  return (
    sharers.length < 2 ||
    tenant === (sharers.find((seat) => seat.service === service) ?? sharers[0])
  );
}

export function isUp({ health }: LiveTenant): boolean {
  return !["absent", "stopped", "starting"].includes(health);
}

/** The most that it holds of any one GPU. */
export function mostUsed({ used }: LiveTenant): number {
  return Math.max(0, ...used.values());
}

/** All but KV cache, on its fullest GPU. */
export function measuredOverhead(live: LiveTenant): number | undefined {
  const overhead = mostUsed(live) - (live.kvBytes ?? Infinity);
  return overhead > 0 ? overhead : undefined;
}

function liveTenant(
  tenant: Tenant,
  record: ContainerRecord,
  processes: readonly ProcessRecord[],
): LiveTenant {
  const used = new Map<number, number>();
  for (const process of processes.toSorted((a, b) => a.gpu - b.gpu)) {
    used.set(process.gpu, (used.get(process.gpu) ?? 0) + (process.used ?? 0));
  }
  const log = parseBootLog(record.log.join("\n"));
  const size = (flag: string): number | undefined =>
    readVllmSize(record.flags.get(flag) ?? "");
  // Only old releases log blocks.
  const blockSize = size("block-size") ?? defaultBlockSize();
  const share = readVllmFloat(record.flags.get("gpu-memory-utilization") ?? "");
  return {
    tenant,
    record,
    health: healthOf(record, log),
    used,
    log,
    ...cacheOf(size("kv-cache-memory-bytes"), log),
    kvTokens: (log.kvTokens ?? (log.kvBlocks ?? 0) * blockSize) || undefined,
    utilization: share && share <= 1 ? share : undefined,
    image: record.fields.get("Config/Image") || undefined,
    port: portOf(record, size("port")),
  };
}

/** The log tells what vLLM did, and the flag tells it to the byte. */
function cacheOf(
  pin: number | undefined,
  { kvBytes: logged, pinned = false }: BootLog,
): Pick<LiveTenant, "kvBytes" | "pinned"> {
  if (pin && Math.abs(pin - (logged ?? pin)) <= LOG_ROUNDING) {
    return { kvBytes: pin, pinned: true };
  }
  return { kvBytes: logged && logged > 0 ? logged : undefined, pinned };
}

function healthOf({ fields }: ContainerRecord, log: BootLog): Health {
  if (fields.size === 0) return "absent";
  const status = fields.get("State/Status");
  const runs = status ? status === "running" : fields.get("State/Running");
  if (String(runs) !== "true") return "stopped";
  const checked = fields.get("State/Health/Status");
  if (checked === "healthy" || checked === "unhealthy") return checked;
  const isLoading =
    log.weights !== undefined &&
    (log.kvBytes ?? log.kvTokens ?? log.kvBlocks) === undefined;
  return checked === "starting" || isLoading ? "starting" : "running";
}

/** Without a published port, the container may be on the host's network. */
function portOf(
  { fields }: ContainerRecord,
  inner: number | undefined,
): number | undefined {
  const bindings = "HostConfig/PortBindings/";
  const isPublished = [...fields.keys()].some((k) => k.startsWith(bindings));
  const outer = fields.get(`${bindings}${inner ?? 8000}/tcp/HostPort`);
  const port = isPublished ? Number(outer) : Number(inner);
  return port >= 1 && port <= 65_535 ? port : undefined;
}
