import { MIB } from "../../recipe/scalars.js";
import { filledIn } from "../compose/interpolate.js";
import { withoutSecrets } from "../../recipe/secrets.js";
import { mibDown, mibUp } from "../memory.js";
import { figuresOf, ownSettings } from "../plan/dotenv.js";
import type { HostPlan, SeatPlan } from "../plan/host.js";
import { observedFreeOn, strangers } from "../plan/observed.js";
import { fixedWords } from "../plan/service.js";
import { expandableOf } from "../../recipe/environment.js";
import { shownValue } from "../plan/variables.js";
import type { HostPlanFile, PlannedSeat } from "../plan/types.js";

export function planFile(plan: HostPlan): HostPlanFile {
  const { host, ledger } = plan;
  return {
    format: 1,
    host: host.name,
    address: host.address ?? null,
    rollout: plan.id,
    order: plan.order.map(({ seat }) => seat.name),
    seats: plan.seats.map(plannedSeat),
    neighbours: host.neighbours.map(({ name, container, gpus, settings }) => ({
      name,
      container,
      gpus,
      memoryMiB: mibUp(settings.memory ?? 0),
    })),
    gpus: [...ledger.values()].map(({ gpu, free }) => {
      const before = observedFreeOn(
        host.observed,
        plan.observedFree,
        gpu.index,
      );
      return {
        index: gpu.index,
        memoryMiB: (gpu.memory ?? 0) / MIB,
        reservedMiB: gpu.reserved / MIB,
        keepFreeMiB: gpu.keepFree / MIB,
        keepClear: gpu.keepClear,
        freeMiB: mibDown(free),
        observedFreeMiB: before === undefined ? null : mibDown(before),
      };
    }),
    stacks: plan.stacks.map(({ stack }) => ({
      name: stack.name,
      dir: stack.settings.dir,
      generated: !stack.ownCompose,
    })),
    leftRunning: strangers(host, host.observed).map(([name]) => name),
    allowed: host.recipe.reasons(),
  };
}

function plannedSeat(plan: SeatPlan): PlannedSeat {
  const { seat, command, overhead } = plan;
  const { image, env = {} } = seat.settings;
  return {
    name: seat.name,
    stack: seat.stack.name,
    service: seat.service,
    state: seat.runs || seat.state === "retired" ? seat.state : "stopped",
    container: seat.container,
    gpus: seat.gpus,
    port: command.port ?? null,
    image: image ?? seat.own?.image ?? null,
    kvBytes: plan.kvBytes ?? null,
    kvTokens: plan.kvTokens ?? null,
    gpuMemoryUtilization: plan.utilization,
    overheadMiB: overhead === undefined ? null : mibUp(overhead),
    overheadEstimated: overhead !== seat.settings.overhead,
    footprintMiB: mibUp(plan.footprint),
    argv: argvOf(plan),
    env: Object.fromEntries(
      Object.entries(env).map(([name, value]) => [name, shownValue(value)]),
    ),
    dotenv: plan.dotenv,
    definition: plan.definition,
    change: plan.transition?.change ?? "unknown",
  };
}

export function argvOf(plan: SeatPlan): string[] {
  if (plan.service) {
    const figures = figuresOf(plan).flatMap((f) => [
      `--${f.flag}`,
      `${f.value}`,
    ]);
    return [
      ...fixedWords(plan.command).map(expandableOf).map(shownValue),
      ...figures,
    ];
  }
  const settings = new Map(Object.entries(ownSettings(plan)));
  const words = plan.override?.service.vllm?.words ?? [];
  return withoutSecrets(words.map((word) => filledIn(word, settings)));
}
