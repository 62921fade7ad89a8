// The figures that the ledger needs and `import compose` cannot know.
import { Refusal } from "../../recipe/scalars.js";
import { pathText, type Path } from "../../recipe/tree.js";
import { hostCodes } from "../codes.js";
import type { Host } from "../model.js";
import type { SizedSeat } from "../plan/sizes.js";

export function checkFigures(host: Host, seats: readonly SizedSeat[]): void {
  const { name, recipe, gpus, neighbours } = host;
  const measure = `run \`rigsmith observe ${name} --adopt\` to measure it, or write it in`;
  const need = (path: Path, hint: string): void => {
    if (recipe.has(path) || !recipe.isValid(path)) return;
    const message = `\`${pathText(path)}\` is missing, and the ledger needs it`;
    recipe.report(hostCodes["missing-figure"], path, message, hint);
  };
  for (const { path } of gpus) {
    const type = [...path, "type"];
    if (!recipe.has(type) && recipe.isValid(type))
      need([...path, "memory"], measure);
  }
  for (const { path } of neighbours) need([...path, "memory"], measure);
  for (const sized of seats) {
    const { seat, overhead } = sized;
    if (!seat.settings["kv-cache"] || overhead !== undefined) continue;
    const how = seat.runs
      ? measure
      : "write it in, since a seat that is off cannot be measured";
    need([...seat.path, "overhead"], how + whyNoEstimate(sized));
  }
}

function whyNoEstimate({ seat, estimate }: SizedSeat): string {
  if (estimate instanceof Refusal)
    return `; it cannot be estimated, as ${estimate.reason}`;
  return seat.config ? "" : "; with `model.config` it is estimated";
}
