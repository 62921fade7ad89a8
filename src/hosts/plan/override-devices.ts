// The keys that move a service of the user's own to other GPUs or another port, in the way that its file chose.
import { composeText } from "../../formats/compose.js";
import type { Json } from "../../formats/json.js";
import { toJson } from "../../recipe/fields.js";
import { childOf, toData, type Tree } from "../../recipe/tree.js";
import {
  CDI_PREFIX,
  gpuRequests,
  portOfItem,
  seesAllGpus,
} from "../compose/devices.js";
import type { OwnService } from "../compose/own-service.js";
import type { Seat } from "../model.js";

/** A value that takes the place of the one below it, where Compose would merge the two. */
export class Replacing {
  readonly value: Json;

  constructor(value: Json) {
    this.value = value;
  }
}

interface GpuKeys {
  readonly keys: Record<string, unknown>;
  readonly environment: Record<string, string>;
}

const RESERVED = ["deploy", "resources", "reservations", "devices"];

export function isOnItsGpus(gpus: readonly number[], own: OwnService): boolean {
  return (
    own.gpus?.length === gpus.length &&
    own.gpus.every((gpu) => gpus.includes(gpu))
  );
}

/** No key of the service can change such a choice. */
export function choosesGpusInScript({ service, vllm }: OwnService): boolean {
  const name = "CUDA_VISIBLE_DEVICES";
  return (
    !!vllm && vllm.environment.get(name) !== service.environment().get(name)
  );
}

export function gpuKeys({ gpus }: Seat, own: OwnService): GpuKeys {
  const { service } = own;
  if (isOnItsGpus(gpus, own) || choosesGpusInScript(own))
    return { keys: {}, environment: {} };

  const ids = gpus.map(String);
  const requests = gpuRequests(service);
  const variables = service.environment();
  const replaced = (
    path: string[],
    wanted: (old: Tree) => Json[],
  ): Replacing | undefined => {
    const items = service.joined(...path);
    const first = items.find((item) => requests.includes(item));
    const others = items.filter((item) => !requests.includes(item)).map(dataOf);
    return first && new Replacing([...others, ...wanted(first)]);
  };
  const request = (old: Tree): Json[] => {
    const kept =
      old.kind === "map"
        ? [...old.entries].filter(([key]) => key !== "count")
        : [];
    const data = Object.fromEntries(
      kept.map(([key, { value }]) => [key, dataOf(value)]),
    );
    return [{ ...data, device_ids: ids }];
  };
  const devices = replaced(RESERVED, request);
  const byVariable =
    variables.has("NVIDIA_VISIBLE_DEVICES") ||
    (requests.length === 0 &&
      !variables.has("CUDA_VISIBLE_DEVICES") &&
      service.text("runtime") === "nvidia");
  // An `env_file` on the host may choose among the GPUs too.
  const narrows =
    seesAllGpus(service) ||
    variables.has("CUDA_VISIBLE_DEVICES") ||
    (requests.length > 0 && !!service.tree("env_file"));
  // A container that is given some of the GPUs counts them from 0.
  const isGivenSome =
    (requests.length > 0 || byVariable) && !seesAllGpus(service);
  const inside = isGivenSome ? [...ids.keys()] : ids;
  return {
    keys: {
      deploy: devices && { resources: { reservations: { devices } } },
      gpus: replaced(["gpus"], request),
      devices: replaced(["devices"], () => ids.map((id) => CDI_PREFIX + id)),
    },
    environment: {
      ...(byVariable && { NVIDIA_VISIBLE_DEVICES: ids.join() }),
      ...(narrows && {
        CUDA_VISIBLE_DEVICES: inside.join(),
      }),
    },
  };
}

/** Undefined where the file already publishes the seat's port, or the service has no network of its own. */
export function publishedPorts(
  { settings }: Seat,
  own: OwnService,
): Replacing | undefined {
  const { service, innerPort } = own;
  const { port = own.port, bind } = settings;
  const isSame =
    port === own.port && (!bind || bind === (own.bind ?? "0.0.0.0"));
  if (!port || isSame || service.tree("network_mode")) return undefined;

  const items = service.joined("ports");
  const old =
    items.find((item) => portOfItem(service, item, innerPort)) ??
    (items.length === 1 ? items[0] : undefined);
  // The host's `.env` may give the parts that stay, so they are kept as typed.
  const typed =
    old?.kind === "scalar"
      ? (old.text.match(/(?:\$\{[^}]*\}|\[[^\]]*\]|[^:])+/g) ?? [])
      : ["host_ip", "published", "target"].map((key) => {
          const value = old && childOf(old, key);
          return value?.kind === "scalar" ? value.text : undefined;
        });
  const [target, , address] = typed.toReversed();
  const inner = !target || /^\d+-\d+/.test(target) ? innerPort : target;
  const wanted = [bind ? composeText(bind) : address, port, inner]
    .filter(Boolean)
    .join(":");
  return new Replacing(
    old
      ? items.map((item) => (item === old ? wanted : dataOf(item)))
      : [...items.map(dataOf), wanted],
  );
}

function dataOf(tree: Tree): Json {
  return toJson(toData(tree));
}
