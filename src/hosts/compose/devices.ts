// Which GPUs and which port of the host a service uses.
import { childOf, type Tree } from "../../recipe/tree.js";
import { untraced, type Variables } from "./interpolate.js";
import { itemsOf, type ComposeService } from "./service.js";

export interface GpuAccess {
  /** Empty where the file does not give them as indices. */
  readonly indices: number[];
  /** Why they are not known, or may be wrong. */
  readonly doubt?: string;
  readonly isMig?: boolean;
}

export const CDI_PREFIX = "nvidia.com/gpu=";

/** Undefined for a service that asks for no GPU. */
export function gpusOf(
  service: ComposeService,
  environment: Variables,
): GpuAccess | undefined {
  const requests = gpuRequests(service);
  const named = requests.flatMap((request) => idsOf(service, request));
  // Docker sets this variable itself for a request, even for one of all GPUs.
  const visible =
    requests.length > 0 ? [] : listIn(environment, "NVIDIA_VISIBLE_DEVICES");
  const chosen = listIn(environment, "CUDA_VISIBLE_DEVICES");
  const isAsked = requests.length > 0 || service.text("runtime") === "nvidia";
  if (/^(?:none|void)$/.test(visible.join())) return undefined;
  const given = (named.length > 0 ? named : visible).filter((i) => i !== "all");
  if (given.length + chosen.length === 0) {
    const doubt = "the file does not say which of the host's GPUs it uses";
    return isAsked || visible.length > 0 ? { indices: [], doubt } : undefined;
  }
  if (chosen.join() === "-1") return undefined;
  if ([...given, ...chosen].some(isMigSlice))
    return { indices: [], isMig: true };
  if (seesAllGpus(service) && chosen.length === 0) {
    const doubt =
      "its GPUs; a privileged container sees all GPUs, and only CUDA_VISIBLE_DEVICES chooses among them";
    return { indices: [], doubt };
  }
  const limit = seesAllGpus(service) ? [] : given;
  if (![...limit, ...chosen].every((id) => /^\d{1,2}$/.test(id))) {
    return { indices: [], doubt: "its GPUs are not named by index" };
  }
  return narrow(limit.map(Number), chosen.map(Number));
}

/** Whatever GPUs it asks for. */
export function seesAllGpus(service: ComposeService): boolean {
  return /^true$/i.test(service.text("privileged") ?? "");
}

/** Such a service cannot be measured or placed with `nvidia-smi`. */
export function asksForAmd(service: ComposeService): boolean {
  const requests = gpuRequests(service);
  const isAmd = (request: Tree): boolean =>
    service.textOf(childOf(request, "driver")) === "amd";
  if (requests.length > 0) return requests.every(isAmd);
  return (
    service.text("runtime") !== "nvidia" &&
    service
      .joined("devices")
      .some((device) =>
        /^(?:\/dev\/kfd|amd\.com\/)/.test(service.textOf(device) ?? ""),
      )
  );
}

export function isMigSlice(id: string): boolean {
  return /^(?:MIG-|\d+:\d+$)/.test(id);
}

/** Inside a container, CUDA counts the GPUs that it was given from 0. */
function narrow(given: number[], chosen: number[]): GpuAccess {
  if (given.length === 0 || chosen.length === 0) {
    return { indices: [...new Set([...given, ...chosen])] };
  }
  const inside = given.toSorted((a, b) => a - b);
  if (chosen.every((at) => at < inside.length)) {
    return { indices: chosen.flatMap((at) => inside[at] ?? []) };
  }
  return {
    indices: given,
    doubt: `CUDA_VISIBLE_DEVICES is ${chosen.join()}, but inside the container its GPUs count from 0; those given to the container were taken`,
  };
}

export function gpuRequests(service: ComposeService): Tree[] {
  const texts = (tree: Tree | undefined): string =>
    itemsOf(tree)
      .flatMap(itemsOf)
      .map((item) => service.textOf(item))
      .join();
  return [
    ...service
      .joined("deploy", "resources", "reservations", "devices")
      .filter((device) =>
        /gpu|nvidia/.test(
          ["capabilities", "driver", "device_ids"]
            .map((key) => texts(childOf(device, key)))
            .join(),
        ),
      ),
    ...service.joined("gpus"),
    ...service
      .joined("devices")
      .filter((device) => service.textOf(device)?.startsWith(CDI_PREFIX)),
  ];
}

function idsOf(service: ComposeService, request: Tree): string[] {
  const ids = request.kind === "map" ? childOf(request, "device_ids") : request;
  return itemsOf(ids)
    .flatMap((id) => split(service.textOf(id)?.replace(CDI_PREFIX, "") ?? ""))
    .filter((id) => id !== "all");
}

function listIn(environment: Variables, key: string): string[] {
  return split(untraced(environment.get(key) ?? ""));
}

function split(list: string): string[] {
  return list.split(/[\s,"']+/).filter(Boolean);
}

export interface Published {
  readonly port: number;
  readonly bind: string | undefined;
}

const SHORT_PORT = /^(?:(.*):)?(\d+)(?:-\d+)?:(\d+)(?:-(\d+))?(?:\/tcp)?$/;

/** Where the host reaches a port of the container. Without `inner`, the first that is published. */
export function publishedPort(
  service: ComposeService,
  inner?: number,
): Published | undefined {
  if (service.text("network_mode") === "host") {
    return inner ? { port: inner, bind: undefined } : undefined;
  }
  return service
    .joined("ports")
    .map((item) => portOfItem(service, item, inner))
    .find(Boolean);
}

export function onlyPort(service: ComposeService): Published | undefined {
  return service.joined("ports").length === 1
    ? publishedPort(service)
    : undefined;
}

export function portOfItem(
  service: ComposeService,
  item: Tree,
  inner?: number,
): Published | undefined {
  const long = ["host_ip", "published", "target"].map(
    (key) => service.textOf(childOf(item, key)) ?? "",
  );
  const [, address = "", outer, first, last = first] =
    SHORT_PORT.exec(service.textOf(item) ?? long.join(":")) ?? [];
  const target = inner ?? Number(first);
  const port = Number(outer) + target - Number(first);
  if (!(target >= Number(first) && target <= Number(last) && isPort(port)))
    return undefined;
  const isBound = /^(?!0\.0\.0\.0$)\d+(?:\.\d+){3}$/.test(address);
  return { port, bind: isBound ? address : undefined };
}

function isPort(port: number): boolean {
  return port >= 1 && port <= 65_535;
}
