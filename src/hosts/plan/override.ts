// What the host file sets of a seat and the user's own compose files do not already say.
import { posix } from "node:path";
import { flagOf } from "../../engines/flags/index.js";
import { composeData, composeText } from "../../formats/compose.js";
import { withCommand, type OwnService } from "../compose/own-service.js";
import type { Seat } from "../model.js";
import { figuresOf, isSpeltOut, readsKey } from "./dotenv.js";
import { changedCommand, type WantedFlag } from "./override-command.js";
import { Replacing, gpuKeys, publishedPorts } from "./override-devices.js";
import { environmentOf, modelVolume, statedVolumes } from "./service.js";
import type { SizedSeat } from "./sizes.js";
import { composeWord } from "./variables.js";

export interface Override {
  /** The service's keys in the override file. Undefined where it needs none. */
  readonly keys: Readonly<Record<string, unknown>> | undefined;
  /** The service with the new command. */
  readonly service: OwnService;
  /** The model that vLLM must be given, where the host file names one. */
  readonly model: string | undefined;
  readonly setsModel: boolean;
}

export function overrideOf(sized: SizedSeat): Override | undefined {
  const { seat } = sized;
  const { own, settings } = seat;
  if (!own) return undefined;
  if (settings.state === "retired") {
    return {
      keys: { scale: 0 },
      service: own,
      model: undefined,
      setsModel: true,
    };
  }
  const model = wantedModel(seat, own);
  const command =
    own.vllm &&
    changedCommand(own, seat.version, model, wantedFlags(sized, own));
  const gpus = gpuKeys(seat, own);
  const environment = { ...gpus.environment, ...environmentOf(seat) };
  const volumes = [
    ...statedVolumes(seat),
    ...(settings.model?.path ? modelVolume(seat) : []),
  ];
  const keys = Object.entries({
    ...imageKeys(seat, own),
    container_name: containerName(seat, own),
    ...command?.keys,
    environment: Object.keys(environment).length > 0 ? environment : undefined,
    ports: publishedPorts(seat, own),
    volumes: volumes.length > 0 ? volumes : undefined,
    ...gpus.keys,
    profiles: settings.profiles && new Replacing(settings.profiles),
    scale: settings.state === "stopped" ? 0 : undefined,
    ...optionKeys(seat, own),
  }).filter(([, value]) => value !== undefined);
  return {
    keys: keys.length > 0 ? Object.fromEntries(keys) : undefined,
    service: command ? withCommand(own, command.keys) : own,
    model,
    setsModel: command?.setsModel ?? false,
  };
}

/** A name that only says which weights a folder in the container holds is no change. */
function wantedModel(
  { settings }: Seat,
  { vllm }: OwnService,
): string | undefined {
  const { name, path } = settings.model ?? {};
  if (path || !name || name.startsWith("/") || !vllm?.model?.startsWith("/"))
    return path ?? name;
  const isThatModel =
    vllm.flags.get("served-model-name")?.text === name ||
    posix.basename(vllm.model).toLowerCase() ===
      posix.basename(name).toLowerCase();
  return isThatModel ? undefined : name;
}

function wantedFlags(sized: SizedSeat, own: OwnService): WantedFlag[] {
  const { seat, command } = sized;
  const { model: { name, path } = {}, port } = seat.settings;
  const unless = (
    flag: string,
    value: string | number | false | undefined,
  ): WantedFlag[] =>
    value && !flagOf(command.flags, flag)
      ? [[flag, [`--${flag}`, composeText(String(value))]]]
      : [];
  const { tp } = command.engine;
  const isResized = !!own.gpus && own.gpus.length !== seat.gpus.length;
  const isOnHostNetwork = own.service.text("network_mode") === "host";
  return [
    ...unless("served-model-name", path && name),
    ...unless("host", isOnHostNetwork && seat.settings.bind),
    ...unless("port", isOnHostNetwork && port !== own.port && port),
    ...unless("tensor-parallel-size", isResized && tp > 1 && tp),
    ...command.flags.map(({ name: flag, argv }): WantedFlag => [
      flag,
      argv.map(composeWord),
    ]),
    ...figuresOf(sized)
      .filter((figure) => !readsKey(figure) && !isSpeltOut(figure))
      .flatMap(({ flag, value }) => unless(flag, value)),
  ];
}

function imageKeys({ settings: { image } }: Seat, own: OwnService): object {
  if (!image || image === own.image) return {};
  // Compose would build the old image under the new name.
  const dropsBuild = own.service.tree("build") && !own.image?.includes("$");
  return {
    image: composeText(image),
    build: dropsBuild ? new Replacing(null) : undefined,
  };
}

function containerName(
  { settings, service }: Seat,
  own: OwnService,
): string | undefined {
  const { container } = settings;
  const isByCompose =
    !own.service.tree("container_name") &&
    [`-${service}-1`, `_${service}_1`].some((end) => container?.endsWith(end));
  return isByCompose || container === own.container ? undefined : container;
}

function optionKeys({ settings }: Seat, own: OwnService): object {
  return Object.fromEntries(
    Object.entries(settings["service-options"] ?? {}).map(([key, value]) => {
      const data = composeData(value);
      return [
        key,
        typeof data === "object" && own.service.tree(key)
          ? new Replacing(data)
          : data,
      ];
    }),
  );
}
