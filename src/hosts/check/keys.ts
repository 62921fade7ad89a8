// Which keys a seat needs and may have depends on its kind and its stack.
import { didYouMean } from "../../diagnostics/suggest.js";
import { recipeCodes } from "../../recipe/codes.js";
import type { Recipe } from "../../recipe/recipe.js";
import { pathText, type Path } from "../../recipe/tree.js";
import { listed } from "../../formats/plain.js";
import type { Host, Neighbour, Seat, Stack } from "../model.js";

const NEIGHBOUR_KEYS = ["kind", "gpus", "container", "port", "bind", "memory"];
/** Keys of a generated service that the plan must know, each with the seat's key that sets it. */
const PLANNED_SERVICE_KEYS = {
  image: "image",
  container_name: "container",
  command: "args",
  environment: "env",
  volumes: "volumes",
};

export function checkKeys(host: Host): void {
  for (const neighbour of host.neighbours)
    checkNeighbour(host.recipe, neighbour);
  for (const seat of host.seats)
    if (seat.state !== "retired") checkSeat(host.recipe, seat);
  for (const stack of host.stacks) checkProfiles(host, stack);
}

/** A misspelt profile would stop its seats. */
function checkProfiles({ recipe, seats }: Host, stack: Stack): void {
  const known = [
    ...seats
      .filter((seat) => seat.stack === stack)
      .flatMap(({ profiles }) => profiles),
    ...(stack.own?.services.flatMap((service) => service.profiles()) ?? []),
  ];
  if (stack.settings.compose && !stack.own?.isWhole) return;
  for (const name of stack.settings.profiles ?? []) {
    if (name === "*" || known.includes(name)) continue;
    const message = `no service of stack \`${stack.name}\` has the profile \`${name}\``;
    const path = ["stacks", stack.name, "profiles"];
    recipe.report(
      recipeCodes["unknown-name"],
      path,
      message,
      didYouMean(name, known) ?? "remove it",
    );
  }
}

function checkNeighbour(recipe: Recipe, { path, settings }: Neighbour): void {
  for (const key of Object.keys(settings)) {
    if (NEIGHBOUR_KEYS.includes(key)) continue;
    refuseKey(
      recipe,
      [...path, key],
      "a `container` is only counted, never touched",
      `remove it; a neighbour takes ${listed(NEIGHBOUR_KEYS.slice(1))}`,
    );
  }
}

function checkSeat(recipe: Recipe, { path, settings, stack }: Seat): void {
  refuseKey(
    recipe,
    [...path, "memory"],
    "a vLLM seat's memory is its `kv-cache` and its `overhead`",
    "use those, or set `kind: container` for a neighbour",
  );
  const fills = settings["kv-cache"]?.kind === "fill";
  if (!fills && recipe.isValid([...path, "kv-cache"])) {
    const why = "the seat's `kv-cache` is not `fill`";
    refuseKey(recipe, [...path, "fill-weight"], why, "remove it");
  }
  if (!recipe.has(["stacks", stack.name, "compose"])) {
    for (const [key, instead] of Object.entries(PLANNED_SERVICE_KEYS)) {
      const at = [...path, "service-options", key];
      refuseKey(
        recipe,
        at,
        "the plan sets it",
        `use the seat's \`${instead}\``,
      );
    }
    const hint = `the compose file of stack \`${stack.name}\` is generated, and needs it`;
    const unpulled = "the job has none that Docker can pull: name one here";
    requireKey(recipe, [...path, "image"], settings.job ? unpulled : hint);
    requireKey(recipe, [...path, "port"], hint);
    if (!settings.model?.name && !settings.model?.path) {
      const key = settings.model ? ["model", "name"] : ["model"];
      requireKey(recipe, [...path, ...key], hint);
    }
  }
}

function refuseKey(
  recipe: Recipe,
  path: Path,
  why: string,
  hint: string,
): void {
  if (!recipe.has(path)) return;
  const message = `\`${pathText(path)}\` has no effect: ${why}`;
  recipe.report(recipeCodes["conflicting-keys"], path, message, hint, {
    key: true,
  });
}

function requireKey(recipe: Recipe, path: Path, hint: string): void {
  if (recipe.has(path) || !recipe.isValid(path)) return;
  const message = `\`${pathText(path)}\` is missing`;
  recipe.report(recipeCodes["missing-key"], path, message, hint);
}
