// One seat's entry in the host file. Only values of a known, harmless form are copied, so no secret is.
import { readVllmFloat, readVllmSize } from "../../engines/flags/numbers.js";
import { imageVersion } from "../../engines/image.js";
import { sizeText } from "../recipe-text.js";
import {
  defaultKvCacheKey,
  defaultService,
  defaultUtilizationKey,
} from "../names.js";
import {
  FIRST_WITH_PIN,
  KV_FLAG,
  SIZING_FLAGS,
  UTILIZATION_FLAG,
  takesPin,
} from "../sizing-flags.js";
import { noteAt, type Note } from "./note.js";
import { onlyPort, publishedPort } from "../compose/devices.js";
import { hasWordsWithModel } from "../compose/model-word.js";
import type { ComposeService } from "../compose/service.js";
import { isNamedForVllm, type FoundTenant } from "../compose/tenant.js";
import { VLLM_PORT, type VllmCommand } from "../compose/vllm-command.js";

interface SeatContext {
  readonly name: string;
  readonly stack: string;
  readonly container: string;
  /** The other tenants of its stack. */
  readonly others: readonly FoundTenant[];
}

interface ImportedSeat {
  readonly settings: Record<string, unknown>;
  readonly unknowns: readonly Note[];
}

const PLAIN_NAME = /^(?!.*:\/\/)[\w./][\w./:@+-]*$/;

export function importSeat(
  { service, gpus, vllm }: FoundTenant,
  context: SeatContext,
): ImportedSeat {
  const doubts = gpus.doubt ? [gpus.doubt] : [];
  if (Number(service.text("deploy", "replicas") ?? service.text("scale")) > 1) {
    doubts.push("it has several replicas, and only the first is counted");
  }
  if (!vllm && isNamedForVllm(service)) {
    doubts.push(
      "whether it runs vLLM, so it is only counted; to pin it, write `vllm serve` and its flags into its command",
    );
  }
  const { container, name, stack } = context;
  const settings = vllm
    ? {
        stack,
        service: unless(defaultService(name), service.name),
        container: unless(defaultService(name), container),
        gpus: gpus.indices,
        ...vllmSettings(service, vllm, doubts),
        ...keysOf(vllm, context),
      }
    : { kind: "container", container, gpus: gpus.indices };
  const named = (note: Note): Note => ({
    ...note,
    text: `${name}: ${note.text}`,
  });
  return {
    settings,
    unknowns: doubts.map((doubt) => named(noteAt(service.place, doubt))),
  };
}

/** Adds what it cannot read to `doubts`. */
function vllmSettings(
  service: ComposeService,
  vllm: VllmCommand,
  doubts: string[],
): Record<string, unknown> {
  const { flags } = vllm;
  const read = <Value>(
    flag: string,
    parse: (text: string) => Value | undefined,
  ): Value | undefined => {
    const given = flags.get(flag);
    const value = given && parse(given.text);
    if (given && value === undefined) {
      doubts.push(
        given.text === "" && given.variable
          ? `--${flag} reads ${given.variable}, which no .env here sets`
          : `the value of --${flag} cannot be read`,
      );
    }
    return value;
  };
  const inner = flags.has("port") ? read("port", readVllmSize) : VLLM_PORT;
  // The image or a file of flags may choose the port.
  const mayHidePort =
    !flags.has("port") && (!vllm.model || flags.has("config"));
  const published =
    (inner ? publishedPort(service, inner) : undefined) ??
    (mayHidePort ? onlyPort(service) : undefined);
  const pin = read(KV_FLAG, readVllmSize) ?? 0;
  const args = Object.entries(SIZING_FLAGS).flatMap(([flag, form]) => {
    const value = read(flag, (text) => form.exec(text)?.[0]);
    return value ? [[flag, /^\d+$/.test(value) ? Number(value) : value]] : [];
  });
  if (inner && !published) {
    doubts.push(`its port ${inner} is published on no fixed port of the host`);
  }
  const model = modelOf(service, vllm, doubts);
  const version = imageVersion(service.text("image"));
  if (!takesPin(version))
    doubts.push(
      `its vLLM ${version} cannot be pinned; that takes ${FIRST_WITH_PIN} or later`,
    );
  if (flags.has("config")) doubts.push("the flags in its --config file");
  return {
    image: plain(service.text("image")),
    model: model && { name: model },
    ...published,
    "kv-cache": pin > 0 ? sizeText(pin) : undefined,
    [UTILIZATION_FLAG]: read(UTILIZATION_FLAG, readUtilization),
    args: args.length > 0 ? Object.fromEntries(args) : undefined,
  };
}

function modelOf(
  service: ComposeService,
  vllm: VllmCommand,
  doubts: string[],
): string | undefined {
  const model = plain(vllm.model);
  if (model && !hasWordsWithModel(service, vllm)) return model;
  doubts.push(
    model
      ? "its model, as the variable that gives it has more words; a `model` in the host file would replace them all"
      : "its command does not show the model",
  );
  return undefined;
}

/** The `.env` keys that the two flags read, where no other seat reads them. Any other figure goes into the override file. */
function keysOf(
  vllm: VllmCommand,
  { name, others }: SeatContext,
): Record<string, unknown> {
  const taken = others.flatMap((other) =>
    [...(other.vllm?.flags.values() ?? [])].map(({ variable }) => variable),
  );
  const keyOf = (flag: string, usual: string): string | undefined => {
    const { variable } = vllm.flags.get(flag) ?? {};
    return variable && !taken.includes(variable)
      ? unless(usual, variable)
      : undefined;
  };
  return {
    "kv-cache-key": keyOf(KV_FLAG, defaultKvCacheKey(name)),
    "utilization-key": keyOf(UTILIZATION_FLAG, defaultUtilizationKey(name)),
  };
}

function readUtilization(text: string): number | undefined {
  const value = readVllmFloat(text);
  return value && value > 0 && value <= 1 ? value : undefined;
}

/** Not an image such as `vllm:`, whose tag is an unset variable, nor a URL, which may hold a password. */
function plain(name: string | undefined): string | undefined {
  return name && PLAIN_NAME.test(name) && !/[:@]$/.test(name)
    ? name
    : undefined;
}

function unless(usual: string, value: string): string | undefined {
  return value === usual ? undefined : value;
}
