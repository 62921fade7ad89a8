// The generated Compose service of a seat, and the file that holds a stack's services.
import { composeData } from "../../formats/compose.js";
import type { Json } from "../../formats/json.js";
import { flagOf } from "../../engines/flags/index.js";
import { versionRank } from "../../engines/version.js";
import { REFERENCE } from "../../recipe/environment.js";
import type { Seat } from "../model.js";
import type { SeatCommand } from "./command.js";
import { figuresOf } from "./dotenv.js";
import type { SizedSeat } from "./sizes.js";
import { composeValue, composeWord, shownValue } from "./variables.js";

export type ServiceDefinition = Record<string, Json | undefined>;

const DEFAULT_READY_SECONDS = 20 * 60;
const MODEL_CACHE = "/root/.cache/huggingface";

export function readySeconds({ settings }: Seat): number {
  return settings["ready-timeout"] ?? DEFAULT_READY_SECONDS;
}

/** On the host's network Docker publishes nothing, so vLLM itself must keep to `bind`. */
function ownAddress({ settings }: Seat): string | undefined {
  const isOnHost = settings["service-options"]?.network_mode === "host";
  return isOnHost ? settings.bind : undefined;
}

/** What the image's entrypoint is given, but for the pin and the utilization. */
export function fixedWords({
  seat,
  flags,
  engine: { tp, version },
}: SeatCommand): string[] {
  const { model: { name, path } = {}, port } = seat.settings;
  const unless = (flag: string, value: string | false | undefined): string[] =>
    value && !flagOf(flags, flag) ? [`--${flag}`, value] : [];
  // Older images start the API server's module, which takes no positional argument.
  const isOld = version && versionRank(version) < versionRank("0.11.1");
  return [
    ...(isOld ? ["--model"] : []),
    path ?? name ?? "",
    ...unless("served-model-name", path && name),
    ...unless("host", ownAddress(seat)),
    ...unless("port", String(port)),
    ...unless("tensor-parallel-size", tp > 1 && String(tp)),
    ...flags.flatMap(({ argv }) => argv),
  ];
}

export function serviceOf(sized: SizedSeat): ServiceDefinition {
  const { seat, command } = sized;
  const { image, port, bind, "service-options": options = {} } = seat.settings;
  const access = seat.stack.settings["gpu-access"];
  const ids = seat.gpus.map(String);
  // The two variables together would count the GPUs twice over.
  const needsVariable =
    access === "none" && !seat.settings.env?.CUDA_VISIBLE_DEVICES;
  const environment = {
    ...(needsVariable && { NVIDIA_VISIBLE_DEVICES: ids.join(",") }),
    // A privileged container sees all GPUs, whichever it is given.
    ...(options.privileged === true && { CUDA_VISIBLE_DEVICES: ids.join(",") }),
    ...environmentOf(seat),
  };
  const device = { driver: "nvidia", device_ids: ids, capabilities: ["gpu"] };
  return {
    image: composeData(image ?? ""),
    container_name: seat.container,
    command: [
      ...fixedWords(command).map(composeWord),
      // The default keeps the pin where .env has lost it.
      ...figuresOf(sized).flatMap(({ flag, key, value }) => [
        `--${flag}`,
        `\${${key}:-${value}}`,
      ]),
    ],
    environment: Object.keys(environment).length > 0 ? environment : undefined,
    ports: options.network_mode
      ? undefined
      : [[bind ?? [], port, port].flat().join(":")],
    volumes: [...statedVolumes(seat), ...modelVolume(seat)],
    // PyTorch's workers talk through shared memory.
    ipc: "host",
    restart: "unless-stopped",
    healthcheck: healthCheck(seat),
    devices:
      access === "cdi" ? ids.map((id) => `nvidia.com/gpu=${id}`) : undefined,
    deploy:
      access === "reservation"
        ? { resources: { reservations: { devices: [device] } } }
        : undefined,
    profiles: seat.settings.profiles,
    // A plain `docker compose up` must not start it.
    scale: seat.state === "stopped" ? 0 : undefined,
    ...(composeData(options) as ServiceDefinition),
  };
}

export function environmentOf({ settings }: Seat): Record<string, string> {
  return Object.fromEntries(
    Object.entries(settings.env ?? {}).map(([name, value]) => [
      name,
      composeValue(value),
    ]),
  );
}

export function statedVolumes({ settings }: Seat): string[] {
  return (settings.volumes ?? []).map(composeValue);
}

/** For the weights, unless a volume has them. Without a cache, every restart would download the model again. */
export function modelVolume({ settings }: Seat): Json[] {
  const { volumes = [], model: { path } = {} } = settings;
  const isMounted = volumes.some((volume) => {
    const text = shownValue(volume).replaceAll(REFERENCE, "_");
    const target = text.split(":")[1] ?? text;
    return `${path ?? MODEL_CACHE}/`.startsWith(target.replace(/\/*$/, "/"));
  });
  if (isMounted) return [];
  if (!path) return [`huggingface:${MODEL_CACHE}`];
  return [
    composeData({ type: "bind", source: path, target: path, read_only: true }),
  ];
}

// Images differ in which of these clients they have.
function healthCheck(seat: Seat): Json {
  const url = `http://${ownAddress(seat) ?? "127.0.0.1"}:${seat.settings.port}/health`;
  const clients = [
    `curl -fsS ${url}`,
    `wget -qO- ${url}`,
    `python3 -c "import urllib.request as r; r.urlopen('${url}')"`,
  ];
  const ready = readySeconds(seat);
  return {
    test: ["CMD-SHELL", clients.join(" || ")],
    interval: `${Math.min(5, Math.ceil(ready / 60))}s`,
    timeout: "10s",
    retries: 6,
    start_period: `${ready}s`,
  };
}

export function composeFile(
  services: readonly [string, ServiceDefinition][],
): object {
  const volumes = namedVolumes(services.map(([, service]) => service));
  return { services: new Map(services), volumes };
}

/** Compose wants every named volume declared. */
export function namedVolumes(
  services: readonly Record<string, unknown>[],
): Map<string, object> | undefined {
  const named = services
    .flatMap(({ volumes }) => volumes)
    .flatMap(
      (volume) =>
        (typeof volume === "string" && /^(\w[\w.-]*):/.exec(volume)?.[1]) || [],
    );
  return named.length > 0
    ? new Map(named.map((name) => [name, {}]))
    : undefined;
}
