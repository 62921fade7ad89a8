// Figures of the observed file that cannot be so. They only warn: the live gates decide.
import { didYouMean } from "../../diagnostics/suggest.js";
import { MIB } from "../../recipe/scalars.js";
import type { Path } from "../../recipe/tree.js";
import { hostCodes } from "../codes.js";
import { inMib } from "../memory.js";
import type { Host, Observed } from "../model.js";
import type { ObservedSeat } from "../observed-schema.js";
import { held, isDown, type Transition } from "../plan/observed.js";

type Mismatch = readonly [
  path: Path,
  message: string,
  hint: string | undefined,
];

export function checkObserved(
  host: Host,
  observed: Observed,
  transitions: readonly Transition[],
): void {
  const mismatches = [
    ...fileMismatches(host, observed),
    ...Object.entries(observed.seats).flatMap(([name, seen]) =>
      isDown(seen) ? [] : [...seatMismatches(host, observed, name, seen)],
    ),
    ...transitions.flatMap((step) => [...overheadMismatches(step)]),
  ];
  for (const mismatch of mismatches) {
    observed.recipe.report(hostCodes["observed-mismatch"], ...mismatch);
  }
}

function* fileMismatches(host: Host, observed: Observed): Iterable<Mismatch> {
  if (host.seats.length > 0 && observed.recipe.tree.entries.size === 0) {
    yield [
      [],
      "the observed file is empty, so every seat is taken as not running",
      `run \`rigsmith observe ${host.name}\`, or remove the file`,
    ];
  }
  for (const [position, { index, memory }] of observed.gpus.entries()) {
    const stated = host.gpus.find((gpu) => gpu.index === index)?.memory;
    if (!memory || !stated || memory >= stated) continue;
    yield [
      ["gpus", position, "memory"],
      `GPU ${index} has ${inMib(memory)}, but the ledger counts on ${inMib(stated)}`,
      "correct the GPU's `memory` in the host file",
    ];
  }
}

function* seatMismatches(
  host: Host,
  observed: Observed,
  name: string,
  seen: ObservedSeat,
): Iterable<Mismatch> {
  const tenants = [...host.seats, ...host.neighbours];
  const tenant = tenants.find((candidate) => candidate.name === name);
  if (!tenant) {
    yield [
      ["seats", name],
      `\`${name}\` is no seat of host ${host.name}, so the rollout leaves it running`,
      didYouMean(
        name,
        tenants.map((other) => other.name),
      ) ?? "to stop it, put it back with `state: retired`",
    ];
  }
  const hint = `correct it, or run \`rigsmith observe ${host.name}\``;
  const at = (key: string): Path => ["seats", name, key];
  const gpus = [...observed.gpus, ...host.gpus];
  const holdings = held(seen, tenant?.gpus ?? [], () => 0);
  for (const [index, used] of holdings) {
    const gpu = gpus.find((one) => one.index === index);
    if (!gpu) {
      const key = typeof seen.used === "object" ? "used" : "gpus";
      const message = `\`${name}\` is seen on GPU ${index}, which neither file lists under \`gpus\``;
      yield [at(key), message, hint];
    } else if (gpu.memory && used > gpu.memory) {
      const message = `\`${name}\` is said to hold ${inMib(used)} of GPU ${index}, which has ${inMib(gpu.memory)}`;
      yield [at("used"), message, hint];
    }
  }
  const [most, cache = 0] = [
    Math.max(0, ...holdings.values()),
    seen["kv-cache"],
  ];
  if (most > 0 && cache > most) {
    const message = `\`${name}\` is said to have a KV cache of ${inMib(cache)}, but to hold only ${inMib(most)} in all`;
    yield [at("kv-cache"), message, hint];
  }
}

function* overheadMismatches(step: Transition): Iterable<Mismatch> {
  const { seat, kvBytes } = step.sized;
  const holds = Math.max(0, ...step.before.values());
  const booked = Math.max(...step.after.values());
  if (step.change !== "none" || !seat.runs || !kvBytes || holds < booked + MIB)
    return;
  yield [
    ["seats", seat.name, "used"],
    `seat \`${seat.name}\` holds ${inMib(holds)} with the wanted pin, but the ledger gives it ${inMib(booked)}`,
    seat.settings.overhead
      ? "raise its `overhead` in the host file"
      : "measure its `overhead` with `observe --adopt`",
  ];
}
