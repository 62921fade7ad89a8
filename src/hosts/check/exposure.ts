// A generated seat must say who may call it.
import { flagOf } from "../../engines/flags/index.js";
import { isJsonMap, type Json } from "../../formats/json.js";
import {
  REFERENCE,
  expandableOf,
  type Expandable,
} from "../../recipe/environment.js";
import type { Recipe } from "../../recipe/recipe.js";
import { hostCodes } from "../codes.js";
import type { SeatCommand } from "../plan/command.js";

export function checkExposure(
  recipe: Recipe,
  { seat, flags }: SeatCommand,
): void {
  const { path, settings, stack } = seat;
  const { env = {}, "service-options": options = {} } = settings;
  const isWide = options.ports
    ? [options.ports].flat().some((item) => isOpen(item, settings))
    : !settings.bind && (options.network_mode ?? "host") === "host";
  const isKnown = recipe.isValid(
    ...["bind", "args", "extra-args", "env"].map((key) => [...path, key]),
  );
  if (recipe.has(["stacks", stack.name, "compose"])) return;
  if (!settings.port || !isWide || !isKnown) return;
  if (options.ports && settings.bind) {
    return recipe.report(
      hostCodes["open-seat"],
      [...path, "service-options", "ports"],
      `these replace the seat's own port, so one with no address is on every network, though \`bind\` is ${settings.bind}`,
      `write the address in each, as in "${settings.bind}:${settings.port}:${settings.port}"`,
    );
  }

  // As in vLLM, the flag beats the variable.
  const flag = flagOf(flags, "api-key");
  const keys = flag
    ? flag.argv
        .map((word) => word.replace(/^--[\w-]+(?:=|$)/, ""))
        .map(expandableOf)
    : [env.VLLM_API_KEY ?? ""];
  if (keys.some(isNeverEmpty)) return;
  const lack =
    (flag || env.VLLM_API_KEY) &&
    (keys.some(isVariableName)
      ? "that is a variable's name"
      : "that may be empty");
  const fix = options.ports
    ? "write an address in each of its `ports`"
    : "set `bind`";
  recipe.report(
    hostCodes["open-seat"],
    path,
    `seat \`${seat.name}\` has no \`bind\` and ${lack ? `an API key ${lack}` : "no API key"}, so anyone who reaches port ${settings.port} could use it`,
    `${fix} (127.0.0.1 for this host alone, 0.0.0.0 for every network), or add \`api-key: {expand: "\${API_KEY}"}\` to its \`args\``,
  );
}

/** Whether one of Compose's `ports` names no address, where the seat did not ask for every network. */
function isOpen(
  item: Json,
  { bind }: SeatCommand["seat"]["settings"],
): boolean {
  if (bind === "0.0.0.0") return false;
  return isJsonMap(item) ? !item.host_ip : !/:.*:/.test(JSON.stringify(item));
}

/** Without `expand`, that very text would be the key, for all to read in out/. */
function isVariableName(key: Expandable): boolean {
  return typeof key === "string" && /^\$\{?\w+\}?$/.test(key);
}

/** A rollout stops where a variable without a default is empty. */
function isNeverEmpty(key: Expandable): boolean {
  if (typeof key === "string") return key !== "" && !isVariableName(key);
  const least = key.expand.replaceAll(
    REFERENCE,
    (_, name: string, operator: string = ":?") =>
      /^:(?:\?|-.)/.test(operator) ? name : "",
  );
  return least !== "";
}
