// What keeps a reading of the host from being trusted.
import { diagnose, type Diagnostic } from "../../diagnostics/diagnostic.js";
import { listed } from "../../formats/plain.js";
import { adoptionCodes } from "../adoption-codes.js";
import { isOff, type Host } from "../model.js";
import type { Records } from "./records.js";
import { isUp, type LiveTenant, type Snapshot } from "./snapshot.js";

const NO_FIGURE =
  "rigsmith does not handle MIG slices or GPUs with unified memory, which give none; under WSL write the observed file by hand, and without permission try `--sudo`";

/** Faults of the host's programs, and figures that they withhold. */
export function readingFaults(host: Host, records: Records): Diagnostic[] {
  const fault = (message: string, hint: string, at?: number): Diagnostic[] => {
    const gpu = host.gpus.find(({ index }) => index === at);
    const where = gpu ? host.recipe.placeOf(gpu.path) : host.recipe.file.path;
    return [diagnose(adoptionCodes["host-unreadable"], where, message, hint)];
  };
  if (records.fault)
    return [programFault(records.fault, host.name, host.recipe.file.path)];
  if (records.gpus.length === 0) {
    return fault(`nvidia-smi lists no GPU on ${host.name}`, "check the driver");
  }
  return host.gpus.flatMap(({ index }) => {
    const gpu = records.gpus.find((seen) => seen.index === index);
    if (!gpu) return [];
    const pids = records.processes
      .filter((p) => p.gpu === index && p.used === undefined)
      .map(({ pid }) => `process ${pid}`);
    const isBlank = [gpu.memory, gpu.used, gpu.free].includes(undefined);
    if (!isBlank && pids.length === 0) return [];
    const whose = isBlank ? "" : `${listed(pids)} on `;
    const message = `nvidia-smi gives [N/A] for the memory of ${whose}GPU ${index}`;
    return fault(message, NO_FIGURE, index);
  });
}

export function programFault(
  { program, said }: NonNullable<Records["fault"]>,
  host: string,
  path: string,
): Diagnostic {
  const message = `\`${program}\` failed on ${host}: ${said}`;
  return diagnose(
    adoptionCodes["host-unreadable"],
    path,
    message,
    hintFor(program, said),
  );
}

function hintFor(program: string, said: string): string {
  if (/permission|denied/i.test(said)) {
    const group = program === "docker" ? "join the `docker` group, or " : "";
    return `the user lacks permission: ${group}use \`--sudo\``;
  }
  return `check that \`${program}\` works there, in a shell that is not interactive`;
}

/** Seats whose memory would be recorded wrongly. */
export function seatFaults(
  host: Host,
  { tenants }: Snapshot,
  allowStopped: boolean,
): Diagnostic[] {
  return tenants.flatMap((live) => {
    const { name, path, settings } = live.tenant;
    const fault = (what: string, hint: string): Diagnostic =>
      diagnose(
        adoptionCodes["seat-not-running"],
        host.recipe.placeOf(path),
        `seat \`${name}\` ${what}`,
        hint,
      );
    if (!isUp(live)) {
      return allowStopped || isOff(live.tenant)
        ? []
        : fault(whyDown(live), hintWhenDown(live));
    }
    if (settings.kind !== "vllm" || live.used.size > 0) return [];
    return fault(
      "runs, but nvidia-smi lists none of its processes",
      "wait if it is booting; and observe from the host itself, as a container sees other process ids",
    );
  });
}

/** Reads on from the seat's name. */
export function whyDown({ health, tenant, record, log }: LiveTenant): string {
  if (health === "absent") {
    return `is not running: there is no container ${tenant.container}`;
  }
  if (health === "starting") return "is still starting";
  const status = record.fields.get("State/Status") ?? "stopped";
  const exit = Number(record.fields.get("State/ExitCode"));
  const cause = log.failure ? `; by its log, ${log.failure}` : "";
  return `is stopped: its container is ${status}${exit ? `, with exit status ${exit}` : ""}${cause}`;
}

function hintWhenDown({ health, record }: LiveTenant): string {
  const [namesake] = record.namesakes;
  if (namesake) return `if it is ${namesake}, set \`container: ${namesake}\``;
  const first = health === "starting" ? "wait until it is healthy" : "start it";
  return `${first}, or record it as it is with \`--allow-stopped\``;
}
