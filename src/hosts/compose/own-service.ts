// What can be told of a service from the user's own compose file, without the host's .env.
import { didYouMean } from "../../diagnostics/suggest.js";
import { recipeCodes } from "../../recipe/codes.js";
import type { TextFile } from "../../recipe/decode.js";
import { toJson } from "../../recipe/fields.js";
import { parseOnce } from "../../recipe/parse-once.js";
import type { Recipe } from "../../recipe/recipe.js";
import {
  childOf,
  toData,
  treeAt,
  type Path,
  type Tree,
} from "../../recipe/tree.js";
import type { Json } from "../../formats/json.js";
import { publishedPort, type Published } from "./devices.js";
import type { Variables } from "./interpolate.js";
import { Service } from "./service.js";
import { parseCompose } from "./stack.js";
import { tenantOf } from "./tenant.js";
import { VLLM_PORT, vllmCommandOf, type VllmCommand } from "./vllm-command.js";

export interface OwnService extends Placement {
  readonly data: Json;
  /** With each variable at its default. Undefined where the command comes from another service. */
  readonly vllm: VllmCommand | undefined;
  /** As typed. */
  readonly image: string | undefined;
}

/** Each is known only where the file spells it out. */
interface Placement {
  readonly container: string | undefined;
  readonly port: number | undefined;
  readonly gpus: readonly number[] | undefined;
}

const parsed = parseOnce(parseCompose);

/** `setting` names the service. Undefined after a reported fault, and for a service that comes from an included file. */
export function ownService(
  recipe: Recipe,
  setting: Path,
  file: TextFile,
  name: string,
): OwnService | undefined {
  const root = parsed(file, recipe.log);
  if (!root) return undefined;
  const tree = treeAt(root, ["services", name]);
  if (tree?.kind !== "map") {
    if (!childOf(root, "include")) reportNoService(recipe, setting, root, name);
    return undefined;
  }
  const readWith = (variables: Variables): Service =>
    new Service(name, tree.place, [tree], variables);
  const service = readWith(new Map());
  const data = toJson(toData(tree));
  const vllm = vllmCommandOf(service, service.environment());
  const image = service.tree("image");
  return {
    data,
    vllm: service.tree("extends") && vllm.words.length === 0 ? undefined : vllm,
    image: image?.kind === "scalar" ? image.text : undefined,
    ...placementOf(readWith(unknownVariables(data))),
  };
}

/** The host's `.env` may set any variable, so each is given a value that no reader takes. */
function unknownVariables(data: Json): Variables {
  const references = JSON.stringify(data).matchAll(/\$\{?(\w+)/g);
  return new Map([...references].map(([, name = ""]) => [name, "$"]));
}

function placementOf(service: Service): Placement {
  const container = service.text("container_name");
  const { gpus, vllm } = tenantOf(service, service.environment()) ?? {};
  const inner =
    Number(vllm?.flags.get("port")?.text) ||
    (service.tree("ports") && VLLM_PORT);
  // An `env_file` may choose among the cards.
  const hasGpus = gpus?.indices.length && !service.tree("env_file");
  return {
    container: container?.includes("$") ? undefined : container,
    port: (publishedPort(service, inner) ?? onlyPort(service))?.port,
    gpus: hasGpus ? gpus.indices : undefined,
  };
}

function onlyPort(service: Service): Published | undefined {
  return service.joined("ports").length === 1
    ? publishedPort(service)
    : undefined;
}

function reportNoService(
  recipe: Recipe,
  setting: Path,
  root: Tree,
  service: string,
): void {
  const services = childOf(root, "services");
  const names = services?.kind === "map" ? [...services.entries.keys()] : [];
  const hint = didYouMean(service, names);
  recipe.report(
    recipeCodes["unknown-name"],
    setting,
    `${root.place.file.path} has no service \`${service}\``,
    `set the seat's \`service\`${hint ? `: ${hint}` : ""}`,
  );
}
