// What can be told of a service from the user's own compose file, without the host's .env.
import { didYouMean } from "../../diagnostics/suggest.js";
import { recipeCodes } from "../../recipe/codes.js";
import { toJson } from "../../recipe/fields.js";
import type { Recipe } from "../../recipe/recipe.js";
import { toData, type Entry, type Path, type Tree } from "../../recipe/tree.js";
import type { Json } from "../../formats/json.js";
import { onlyPort, publishedPort } from "./devices.js";
import type { Variables } from "./interpolate.js";
import { ComposeService } from "./service.js";
import type { ComposeStack } from "./stack.js";
import { tenantOf } from "./tenant.js";
import { VLLM_PORT, vllmCommandOf, type VllmCommand } from "./vllm-command.js";

export interface OwnService extends Placement {
  readonly service: ComposeService;
  readonly data: Json;
  /** Whether `.env` gives any part of its command. */
  readonly hasVariables: boolean;
  readonly innerPort: number;
  /** With each variable at its default. Undefined where the command comes from a file that only the host has. */
  readonly vllm: VllmCommand | undefined;
  /** As typed. */
  readonly image: string | undefined;
}

/** Each is known only where the file spells it out. */
interface Placement {
  readonly container: string | undefined;
  readonly port: number | undefined;
  readonly bind: string | undefined;
  readonly gpus: readonly number[] | undefined;
}

/** `setting` names the service. Undefined after a reported fault, and for a service of a file that only the host has. */
export function ownService(
  recipe: Recipe,
  setting: Path,
  stack: ComposeStack,
  name: string,
): OwnService | undefined {
  const service = stack.services.find((candidate) => candidate.name === name);
  if (!service) {
    if (stack.isWhole) reportNoService(recipe, setting, stack, name);
    return undefined;
  }
  const layers = service.layers.map((layer) => toJson(toData(layer)));
  const data = layers.length === 1 ? (layers[0] ?? null) : layers;
  const vllm = vllmCommandOf(service, service.environment());
  const image = service.tree("image");
  const isUnknown =
    !stack.isWhole && service.tree("extends") && vllm.words.length === 0;
  return {
    service,
    data,
    vllm: isUnknown ? undefined : vllm,
    hasVariables: /(?<!\$)\$[{A-Za-z_]/.test(service.typedLine()),
    innerPort: Number(vllm.flags.get("port")?.text) || VLLM_PORT,
    image: image?.kind === "scalar" ? image.text : undefined,
    ...placementOf(
      new ComposeService(
        name,
        service.place,
        service.layers,
        unknownVariables(data),
      ),
    ),
  };
}

/** As it reads once an override has replaced its `entrypoint` or `command`. */
export function withCommand(
  own: OwnService,
  keys: Record<string, string | string[] | undefined>,
): OwnService {
  const { place } = own.service;
  const scalar = (text: string): Tree => ({
    kind: "scalar",
    text,
    quoted: true,
    place,
  });
  const entries = Object.entries(keys).flatMap(
    ([key, line]): [string, Entry][] => {
      if (line === undefined) return [];
      const value: Tree =
        typeof line === "string"
          ? scalar(line)
          : { kind: "list", items: line.map(scalar), place };
      return [[key, { keyPlace: place, value }]];
    },
  );
  const service = own.service.under([
    { kind: "map", entries: new Map(entries), place },
  ]);
  return {
    ...own,
    service,
    vllm: vllmCommandOf(service, service.environment()),
  };
}

/** The host's `.env` may set any variable, so each is given a value that no reader takes. */
function unknownVariables(data: Json): Variables {
  const references = JSON.stringify(data).matchAll(/\$\{?(\w+)/g);
  return new Map([...references].map(([, name = ""]) => [name, "$"]));
}

function placementOf(service: ComposeService): Placement {
  const container = service.text("container_name");
  const { gpus, vllm } = tenantOf(service, service.environment()) ?? {};
  const inner =
    Number(vllm?.flags.get("port")?.text) ||
    (service.tree("ports") ||
    (service.tree("network_mode") && !vllm?.flags.has("port"))
      ? VLLM_PORT
      : undefined);
  const published = publishedPort(service, inner) ?? onlyPort(service);
  return {
    container: container?.includes("$") ? undefined : container,
    port: published?.port,
    bind: published?.bind,
    gpus: gpus?.indices.length ? gpus.indices : undefined,
  };
}

function reportNoService(
  recipe: Recipe,
  setting: Path,
  stack: ComposeStack,
  service: string,
): void {
  const names = stack.services.map(({ name }) => name);
  const hint = didYouMean(service, names);
  recipe.report(
    recipeCodes["unknown-name"],
    setting,
    `${stack.paths[0]} has no service \`${service}\``,
    `set the seat's \`service\`${hint ? `: ${hint}` : ""}`,
  );
}
