// A job's paths are its cluster's, and a seat's container has only its volumes.
import {
  downloadFolder,
  filesRead,
  isLocalPath,
  isUnder,
} from "../../engines/paths.js";
import { environmentOf } from "../../engines/environment.js";
import { REFERENCE } from "../../recipe/environment.js";
import type { Recipe } from "../../recipe/recipe.js";
import { hostCodes } from "../codes.js";
import type { SeatCommand } from "../plan/command.js";
import { modelVolume } from "../plan/service.js";
import { shownValue } from "../plan/variables.js";

export function checkMounts(
  recipe: Recipe,
  { seat, flags }: SeatCommand,
): void {
  const {
    job,
    model,
    volumes = [],
    "service-options": options,
  } = seat.settings;
  if (!job || seat.own || options?.volumes || !recipe.isValid(seat.path))
    return;
  // The plan mounts the weights, or else the Hub's usual cache.
  const mounted = [...volumes.map(shownValue), ...modelVolume(seat)].map(
    (volume) => {
      if (typeof volume !== "string") return model?.path ?? "";
      const text = volume.replaceAll(REFERENCE, "_");
      return text.split(":")[1] ?? text;
    },
  );
  const files = filesRead(flags);
  const name = model?.name ?? "";
  if (!model?.path) {
    const source = isLocalPath(name)
      ? { name: "model", file: name, path: [...seat.path, "model", "name"] }
      : downloadFolder(flags, environmentOf(recipe, seat.path));
    if (source) files.push(source);
  }
  for (const { name: setting, file, path } of files) {
    if (mounted.some((folder) => isUnder(folder, file))) continue;
    recipe.report(
      hostCodes["unmounted-path"],
      path,
      `no volume of seat \`${seat.name}\` holds \`${file}\`, which \`${setting}\` names`,
      `add it to \`volumes\`, or override \`${setting}\` in the seat. If the image holds it, give \`unmounted-path\` a reason under \`allow\``,
    );
  }
}
