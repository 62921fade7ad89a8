import type { Code } from "../../../diagnostics/diagnostic.js";
import type { Recipe } from "../../../recipe/recipe.js";
import { engineCodes } from "../../codes.js";
import type { Deployment, RoleInput } from "../../engine.js";
import type { Role } from "../../role.js";
import { environmentOf, type Environment } from "../../environment.js";
import { flagOf, isRelease } from "../../flags/index.js";
import { RELEASE } from "../catalogues.js";
import { Settings } from "../settings.js";

/** A role's own flags and variables, with the recipe to report to. */
export class RoleFlags extends Settings {
  readonly role: Role;
  readonly isOtherRelease: boolean;
  readonly #recipe: Recipe;
  #environment: Environment | undefined;

  constructor(
    { recipe, engineVersion = RELEASE }: Deployment,
    { role, flags }: RoleInput,
  ) {
    super(flags, recipe.isValid([role, "args"], [role, "extra-args"]));
    this.isOtherRelease = !isRelease(engineVersion, RELEASE);
    this.role = role;
    this.#recipe = recipe;
  }

  /** Empty for one that is filled in at run time. */
  variable(name: string): string | undefined {
    this.#environment ??= environmentOf(this.#recipe, [], [this.role]);
    const found = this.#environment.get(name);
    return found && (found.value ?? "");
  }

  /** Reports at a flag, or at the role where it is not set. */
  report(name: string, code: Code, message: string, hint: string): void {
    const { path = [this.role], focus } = flagOf(this.flags, name) ?? {};
    this.#recipe.report(code, path, message, hint, focus);
  }

  /** Reports what the known release refuses. Another may not, so there it is a warning. */
  refuse(
    name: string,
    message: string,
    hint: string,
    code = engineCodes["flag-conflict"],
  ): void {
    if (!this.isOtherRelease) return this.report(name, code, message, hint);
    const doubt = `${message} (so in SGLang ${RELEASE})`;
    this.report(name, { ...code, severity: "warning" }, doubt, hint);
  }
}
