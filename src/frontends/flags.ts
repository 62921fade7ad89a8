import {
  readFlags,
  type Flag,
  type FlagSettings,
} from "../engines/flags/index.js";
import type { Recipe } from "../recipe/recipe.js";
import type { FrontEnd, RouterSettings } from "./frontend.js";

/** Those of `router.args` and `router.extra-args`. Reports what cannot be read. */
export function routerFlagsOf(
  recipe: Recipe,
  { flags }: Pick<FrontEnd<unknown>, "flags">,
  settings: RouterSettings & { readonly router: FlagSettings },
): Flag[] {
  if (!flags) return [];
  const catalogue = flags.releases.for(settings["router-version"]);
  return readFlags(recipe, ["router"], settings.router, catalogue, flags.owned);
}
