// Whether seats are on GPUs that exist, and whether two things claim what only one can have.
import { recipeCodes } from "../../recipe/codes.js";
import type { Path } from "../../recipe/tree.js";
import { hostCodes } from "../codes.js";
import type { Host, Seat, Tenant } from "../model.js";

interface Claim {
  /** Reads as the subject of "is used by". */
  readonly what: string;
  readonly by: string;
  readonly path: Path;
}

export function checkPlacement(host: Host): void {
  // A seat that is off lends its container's name to the one that takes its place.
  const tenants = [
    ...host.seats.filter(({ runs }) => runs),
    ...host.neighbours,
  ];
  const off = host.seats.filter(
    ({ runs, state }) => !runs && state !== "retired",
  );
  for (const tenant of [...tenants, ...off]) checkGpus(host, tenant);
  for (const seat of host.seats) checkVisibleDevices(host, seat);
  checkClaims(host, claimsOf(host, tenants));
}

function checkGpus({ recipe, gpus: known }: Host, tenant: Tenant): void {
  const { name, gpus } = tenant;
  const path = [...tenant.path, "gpus"];
  if (gpus.length === 0) {
    const message = `seat \`${name}\` is on no GPU`;
    recipe.report(recipeCodes["bad-value"], path, message, "name its GPUs");
  }
  for (const [position, gpu] of gpus.entries()) {
    const at = recipe.has([...path, position]) ? [...path, position] : path;
    const found = known.find(({ index }) => index === gpu);
    if (gpus.indexOf(gpu) < position) {
      const message = `seat \`${name}\` names GPU ${gpu} twice`;
      recipe.report(hostCodes["used-twice"], at, message, "name each once");
    } else if (found?.keepClear) {
      recipe.report(
        hostCodes["gpu-keep-clear"],
        at,
        `seat \`${name}\` is on GPU ${gpu}, which is \`keep-clear\``,
        "move the seat to another GPU",
      );
    } else if (!found && recipe.isValid(["gpus"])) {
      recipe.report(
        hostCodes["unknown-gpu"],
        at,
        `seat \`${name}\` is on GPU ${gpu}, which is not under \`gpus\``,
        `use one of ${known.map(({ index }) => index).join(", ")}, or add the GPU`,
      );
    }
  }
}

/** A container that is given some of the GPUs numbers them from 0. */
function checkVisibleDevices({ recipe }: Host, seat: Seat): void {
  const { name, path, gpus, settings, stack } = seat;
  const visible = settings.env?.CUDA_VISIBLE_DEVICES;
  if (typeof visible !== "string" || stack.settings["gpu-access"] === "none")
    return;
  if (!visible.split(",").some((index) => Number(index) >= gpus.length)) return;
  recipe.report(
    hostCodes["unknown-gpu"],
    [...path, "env", "CUDA_VISIBLE_DEVICES"],
    `CUDA_VISIBLE_DEVICES is ${visible}, but the container of \`${name}\` sees only its own GPUs, numbered from 0 to ${gpus.length - 1}`,
    "remove it: the seat's `gpus` chooses them",
  );
}

function claimsOf(host: Host, tenants: readonly Tenant[]): Claim[] {
  return [
    ...host.gpus.map(({ index, path }) => ({
      what: `GPU index ${index}`,
      by: `gpus[${path[1]}]`,
      path: [...path, "index"],
    })),
    ...host.stacks.map(({ name, settings }) => ({
      what: `the folder ${settings.dir}`,
      by: `stack ${name}`,
      path: ["stacks", name, "dir"],
    })),
    ...tenants.map(({ name, container, path }) => ({
      what: `the container ${container}`,
      by: `seat ${name}`,
      path: [...path, "container"],
    })),
    ...host.seats.flatMap(({ name, path, stack, ...seat }) =>
      [
        ["service", `the service ${seat.service}`],
        ["kv-cache-key", `the key ${seat.kvCacheKey}`],
        ["utilization-key", `the key ${seat.utilizationKey}`],
      ].map(([key = "", what]) => ({
        what: `${what} of stack ${stack.name}`,
        by: `seat ${name}`,
        path: [...path, key],
      })),
    ),
  ];
}

function checkClaims({ recipe }: Host, claims: readonly Claim[]): void {
  const firstClaims = new Map<string, Claim>();
  for (const claim of claims) {
    const first = firstClaims.get(claim.what);
    if (!first) firstClaims.set(claim.what, claim);
    else if (recipe.isValid(first.path, claim.path)) {
      recipe.report(
        hostCodes["used-twice"],
        claim.path,
        `${claim.what} is used by both ${first.by} and ${claim.by}`,
        `give one of them another \`${claim.path.at(-1)}\``,
      );
    }
  }
}

/** `served` has the port that each seat serves on, where it is known. */
export function checkPorts(
  { recipe }: Host,
  served: readonly { tenant: Tenant; port: number | undefined }[],
): void {
  const byPort = new Map<number, Tenant[]>();
  // The fault is put on the port that was written last.
  const inWrittenOrder = served
    .map((entry) => ({ ...entry, path: [...entry.tenant.path, "port"] }))
    .sort(
      (a, b) =>
        recipe.layerOf(a.path) - recipe.layerOf(b.path) ||
        recipe.placeOf(a.path).offset - recipe.placeOf(b.path).offset,
    );
  for (const { tenant, port, path } of inWrittenOrder) {
    if (port === undefined) continue;
    const earlier = byPort.get(port) ?? [];
    const rival = earlier.find((other) => shareAddress(tenant, other));
    byPort.set(port, [...earlier, tenant]);
    if (!rival) continue;
    let free = port;
    while (served.some((other) => other.port === free)) free += 1;
    recipe.report(
      hostCodes["port-in-use"],
      path,
      `port ${port} is used by both \`${rival.name}\` and \`${tenant.name}\``,
      `give one of them another port, such as ${free}`,
    );
  }
}

function shareAddress(...tenants: [Tenant, Tenant]): boolean {
  const binds = tenants.map(({ settings }) => settings.bind ?? "0.0.0.0");
  return binds[0] === binds[1] || binds.includes("0.0.0.0");
}
