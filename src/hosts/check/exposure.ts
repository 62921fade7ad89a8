// A generated seat must say who may call it.
import { flagOf } from "../../engines/flags/index.js";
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
  const publishesPort =
    !options.ports && (options.network_mode ?? "host") === "host";
  const isKnown = recipe.isValid(
    ...["bind", "args", "extra-args", "env"].map((key) => [...path, key]),
  );
  if (recipe.has(["stacks", stack.name, "compose"])) return;
  if (settings.bind || !settings.port || !publishesPort || !isKnown) return;

  // As in vLLM, the flag beats the variable.
  const flag = flagOf(flags, "api-key");
  const keys = flag
    ? flag.argv
        .map((word) => word.replace(/^--[\w-]+(?:=|$)/, ""))
        .map(expandableOf)
    : [env.VLLM_API_KEY ?? ""];
  if (keys.some(isNeverEmpty)) return;
  const lack = flag || env.VLLM_API_KEY ? "that may be empty" : "";
  recipe.report(
    hostCodes["open-seat"],
    path,
    `seat \`${seat.name}\` has no \`bind\` and ${lack ? `an API key ${lack}` : "no API key"}, so anyone who reaches port ${settings.port} could use it`,
    'set `bind` (127.0.0.1 for this host alone, 0.0.0.0 for every network), or add `api-key: {expand: "${API_KEY}"}` to its `args`',
  );
}

/** A rollout stops where a variable without a default is empty. */
function isNeverEmpty(key: Expandable): boolean {
  if (typeof key === "string") return key !== "";
  const least = key.expand.replaceAll(
    REFERENCE,
    (_, name: string, operator: string = ":?") =>
      /^:(?:\?|-.)/.test(operator) ? name : "",
  );
  return least !== "";
}
