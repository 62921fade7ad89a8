// Compares the live host with the wanted state.
import { createHash } from "node:crypto";
import { posix } from "node:path";
import type { FileMap } from "../../output/files.js";
import { listed } from "../../formats/plain.js";
import { typedText } from "../../recipe/fields.js";
import { readVllmSize } from "../../engines/flags/numbers.js";
import { LOG_ROUNDING } from "../../engines/vllm/log.js";
import { OVERRIDE_FILE } from "../compose/files.js";
import { exactSize, inMib } from "../memory.js";
import {
  isOff,
  type HostGpu,
  type Host,
  type Seat,
  type Stack,
} from "../model.js";
import { seenAs } from "../plan/observed.js";
import type { HostPlan, SeatPlan } from "../plan/host.js";
import { otherFiles } from "../plan/stack.js";
import { SIZING_FLAGS } from "../sizing-flags.js";
import { whyDown } from "./faults.js";
import {
  isUp,
  measuredOverhead,
  mostUsed,
  type LiveTenant,
  type Snapshot,
} from "./snapshot.js";
import { strayText } from "./summary.js";

/** What only planning knows. Without it, the host file's own figures are compared. */
interface Planned {
  readonly plan: HostPlan;
  readonly files: FileMap;
}

type Finding = string | false | undefined;

/** One sentence for each difference. */
export function driftOf(
  host: Host,
  snapshot: Snapshot,
  planned?: Planned,
): string[] {
  const findings = [
    ...host.gpus.flatMap((gpu) =>
      about(`GPU ${gpu.index}`, gpuDrift(gpu, snapshot)),
    ),
    ...snapshot.tenants.flatMap((live) => {
      const seat = host.seats.find((candidate) => candidate === live.tenant);
      if (isOff(live.tenant)) {
        const runs = isUp(live) || live.health === "starting";
        return about(live.tenant.name, [runs && "runs, but should be off"]);
      }
      return about(live.tenant.name, [
        ...tenantDrift(live),
        ...(seat && isUp(live) ? seatDrift(host, seat, live, planned) : []),
      ]);
    }),
    ...host.seats.flatMap(({ stack }) =>
      about(`stack ${stack.name}`, fileDrift(stack, snapshot, planned)),
    ),
    // A stray in the observed file has been seen and reviewed.
    ...snapshot.strays
      .filter(({ gpu, name }) =>
        (host.observed?.strays ?? []).every(
          (known) => known.gpu !== gpu || known.name !== name,
        ),
      )
      .map(strayText),
  ];
  return [...new Set(findings)];
}

function about(subject: string, findings: readonly Finding[]): string[] {
  return findings.flatMap((text) => (text ? `${subject}: ${text}` : []));
}

/** Nothing where either side is unknown. */
function differs(what: string, live: unknown, wanted: unknown): Finding {
  const [is, should] = [typedText(live), typedText(wanted)];
  return (
    !!is &&
    !!should &&
    is !== should &&
    `${what} is ${is}, but should be ${should}`
  );
}

function gpuDrift(
  gpu: HostGpu,
  { gpus, tenants, strays }: Snapshot,
): Finding[] {
  const seen = gpus.find(({ index }) => index === gpu.index);
  if (!seen) return ["nvidia-smi does not list it"];
  const { memory = 0, used = 0, free = 0 } = seen;
  const isTaken =
    tenants.some((live) => live.used.has(gpu.index)) ||
    strays.some((stray) => stray.gpu === gpu.index);
  return [
    memory < (gpu.memory ?? 0) &&
      `has ${inMib(memory)}, but the host file says ${inMib(gpu.memory ?? 0)}`,
    free < gpu.keepFree &&
      `has ${inMib(free)} free, below its keep-free of ${inMib(gpu.keepFree)}`,
    gpu.keepClear && isTaken && `is keep-clear, but ${inMib(used)} are in use`,
  ];
}

function tenantDrift(live: LiveTenant): Finding[] {
  if (!isUp(live)) return [whyDown(live)];
  const { gpus, settings } = live.tenant;
  const { memory = Infinity } = settings;
  const seen = [...live.used.keys()];
  // A neighbour may leave a GPU that it was given unused.
  const isPlaced =
    seen.every((gpu) => gpus.includes(gpu)) &&
    (settings.kind !== "vllm" || seen.length === gpus.length);
  return [
    live.health === "unhealthy" && "is unhealthy",
    !isPlaced &&
      `is on GPU ${seen.join(", ") || "none"}, but should be on GPU ${gpus.join(", ") || "none"}`,
    mostUsed(live) > memory &&
      `holds ${inMib(mostUsed(live))}, above its memory of ${inMib(memory)}`,
  ];
}

function seatDrift(
  host: Host,
  { name, settings }: Seat,
  live: LiveTenant,
  planned: Planned | undefined,
): Finding[] {
  const plan = planned?.plan.seats.find(({ seat }) => seat.name === name);
  const { overhead = Infinity, model, args = {} } = settings;
  const utilization =
    settings["gpu-memory-utilization"] ??
    (live.pinned || live.utilization ? plan?.utilization : undefined);
  const taken = measuredOverhead(live) ?? 0;
  const liveModel = live.record.flags.get("model");
  return [
    settings["kv-cache"] ? pinDrift(live, plan) : unpinnedDrift(host, live),
    differs("gpu-memory-utilization", live.utilization ?? "unset", utilization),
    taken > overhead + LOG_ROUNDING &&
      `holds ${inMib(taken)} besides KV cache, above its overhead of ${inMib(overhead)}`,
    differs("the image", live.image, settings.image),
    differs("the port", live.port, settings.port),
    // Weights from a folder go by a path inside the container, not by their name.
    liveModel?.startsWith("/") === model?.name?.startsWith("/") &&
      differs("the model", liveModel, model?.name),
    ...Object.keys(SIZING_FLAGS).map((flag) =>
      differs(
        flag,
        asNumber(live.record.flags.get(flag) ?? "unset"),
        asNumber(typedText(args[flag])),
      ),
    ),
    settingsDrift(live),
  ];
}

/** Only names leave the host, as values may be secrets. */
function settingsDrift({ record }: LiveTenant): Finding {
  if (record.differs.length === 0) return undefined;
  const names = listed(record.differs.filter(Boolean));
  return `its container differs from its stack's files in ${names || "a mount, a health check or another Compose key"}`;
}

function asNumber(text: string | undefined): number | string | undefined {
  return readVllmSize(text ?? "") ?? text;
}

function pinDrift(
  { tenant, kvBytes, pinned }: LiveTenant,
  plan: SeatPlan | undefined,
): Finding {
  const request = tenant.settings["kv-cache"];
  const wanted = request?.kind === "bytes" ? request.bytes : plan?.kvBytes;
  const pin = wanted ? exactSize(wanted) : undefined;
  if (pinned) return differs("kv-cache", exactSize(kvBytes ?? 0), pin);
  const size = kvBytes ? ` (it took ${inMib(kvBytes)})` : "";
  return `kv-cache is not pinned${size}, but should be ${pin ?? "pinned"}`;
}

/** With no pin to hold it to, a cache is held to its last observed size. */
function unpinnedDrift(host: Host, live: LiveTenant): Finding {
  const { kvBytes = 0, pinned, utilization } = live;
  if (pinned) {
    return `kv-cache is pinned at ${exactSize(kvBytes)}, but the host file has no pin`;
  }
  const seen = seenAs(host.observed, live.tenant);
  const before = seen?.["kv-cache"];
  if (!kvBytes || !before || seen.pinned) return undefined;
  return (
    seen["gpu-memory-utilization"] === utilization &&
    Math.abs(kvBytes - before) > Math.max(before / 100, LOG_ROUNDING) &&
    `its unpinned kv-cache is ${inMib(kvBytes)}, and was ${inMib(before)} when last observed`
  );
}

function fileDrift(
  stack: Stack,
  { files }: Snapshot,
  planned: Planned | undefined,
): Finding[] {
  const { name, settings, ownCompose } = stack;
  const generated = (file: string): string | undefined =>
    planned?.files.get(`stacks/${name}/${file}`)?.text;
  const isAdoptedAsIs = !planned?.plan.seats.some(
    ({ seat }) => seat.stack === stack && setsMore(seat),
  );
  const compare = (
    file: string,
    wanted: string | undefined,
    source: string,
  ): Finding => {
    const path = posix.join(settings.dir, file);
    const digest = files.get(path);
    if (!wanted || !digest) return undefined;
    // Until a rollout writes it, the seat's own figures tell whether that matters.
    if (digest === "missing" && file === OVERRIDE_FILE && isAdoptedAsIs)
      return undefined;
    if (digest === "missing") return `${path} is missing`;
    return (
      digest !== createHash("sha256").update(wanted).digest("hex") &&
      `${path} differs from ${source}`
    );
  };
  return [
    compare(
      settings.file,
      ownCompose?.verbatim ?? generated("compose.yaml"),
      ownCompose?.path ?? "the generated file",
    ),
    compare(OVERRIDE_FILE, generated(OVERRIDE_FILE), "the generated file"),
    ...[...otherFiles(stack).parts].map(([file, text]) =>
      compare(file, text, "the project's copy"),
    ),
  ];
}

/** Whether the host file sets anything that `seatDrift` does not compare. */
function setsMore({ settings }: Seat): boolean {
  const keys = ["env", "volumes", "service-options", "extra-args"] as const;
  return (
    keys.some((key) => settings[key]) ||
    Object.keys(settings.args ?? {}).some((flag) => !SIZING_FLAGS[flag])
  );
}
