// The ledger: what each seat takes of each GPU. All sizes are bytes.
import { sum } from "../../formats/stored/lists.js";
import type { HostGpu, Neighbour, Tenant } from "../model.js";
import { CONTEXT_BYTES, shareOf } from "../memory.js";

/** How much of a GPU a vLLM seat takes: a pin and its overhead, or else a utilization and what it takes beyond that. */
export type Demand =
  | { readonly kvBytes: number; readonly overhead: number }
  | { readonly utilization: number; readonly excess: number };

export interface Booking {
  readonly tenant: Tenant;
  readonly bytes: number;
}

export interface Account {
  readonly gpu: HostGpu;
  /** The total that CUDA reports: the GPU's memory less the driver's share. */
  readonly capacity: number;
  readonly bookings: readonly Booking[];
  readonly free: number;
}

/** By GPU index. GPUs of unknown size have no account. */
export type Ledger = ReadonlyMap<number, Account>;

export function footprintOn(capacity: number, demand: Demand): number {
  return "kvBytes" in demand
    ? demand.kvBytes + demand.overhead
    : Math.min(capacity, shareOf(capacity, demand.utilization) + demand.excess);
}

export function buildLedger(
  gpus: readonly HostGpu[],
  seats: ReadonlyMap<Tenant, Demand>,
  neighbours: readonly Neighbour[],
): Ledger {
  const ledger = new Map<number, Account>();
  for (const gpu of gpus) {
    if (gpu.memory === undefined || ledger.has(gpu.index)) continue;
    const capacity = gpu.memory - gpu.reserved;
    const bookings = [
      ...[...seats].map(([tenant, demand]) => ({
        tenant,
        bytes: footprintOn(capacity, demand),
      })),
      ...neighbours.map((tenant) => ({
        tenant,
        bytes: tenant.settings.memory ?? 0,
      })),
    ].filter(({ tenant }) => tenant.gpus.includes(gpu.index));
    const free = capacity - sum(bookings.map(({ bytes }) => bytes));
    ledger.set(gpu.index, { gpu, capacity, bookings, free });
  }
  return ledger;
}

export function accountsOf(ledger: Ledger, { gpus }: Tenant): Account[] {
  return gpus.flatMap((gpu) => ledger.get(gpu) ?? []);
}

export function bookedBy({ bookings }: Account, tenant: Tenant): number {
  return bookings.find((booking) => booking.tenant === tenant)?.bytes ?? 0;
}

/** The free memory that vLLM sees when the seat restarts beside all the others. */
export function freeAtBoot(account: Account, tenant: Tenant): number {
  return account.free + bookedBy(account, tenant) - CONTEXT_BYTES;
}

/** A GPU on which vLLM's boot check would fail. An overbooked one fails every check, and is left out. */
export function gpuThatFailsBoot(
  ledger: Ledger,
  tenant: Tenant,
  utilization: number,
): Account | undefined {
  return accountsOf(ledger, tenant).find(
    (a) =>
      a.free >= 0 && freeAtBoot(a, tenant) < shareOf(a.capacity, utilization),
  );
}

export function keepsEnoughFree({ free, gpu }: Account): boolean {
  return free >= gpu.keepFree;
}

/** The highest utilization, in hundredths, whose boot check passes on all of a seat's GPUs. */
export function highestUtilization(ledger: Ledger, tenant: Tenant): number {
  const hundredths = accountsOf(ledger, tenant).map((account) =>
    Math.floor((freeAtBoot(account, tenant) * 100) / account.capacity),
  );
  return Math.min(100, ...hundredths) / 100;
}

/** The next hundredth above the seat's footprint, on its smallest GPU. */
export function coveringUtilization(ledger: Ledger, tenant: Tenant): number {
  const hundredths = accountsOf(ledger, tenant).map((account) =>
    Math.ceil((bookedBy(account, tenant) * 100) / account.capacity),
  );
  return Math.min(100, Math.max(1, ...hundredths)) / 100;
}
