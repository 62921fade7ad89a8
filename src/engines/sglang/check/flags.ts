import type { Code } from "../../../diagnostics/diagnostic.js";
import type { Recipe } from "../../../recipe/recipe.js";
import { engineCodes } from "../../codes.js";
import type { Deployment, RoleInput } from "../../engine.js";
import type { Role } from "../../role.js";
import { flagOf, isRelease, type Flag } from "../../flags/index.js";
import { RELEASE } from "../catalogues.js";
import { countOf } from "../tokens.js";

/** A role's own flags, as the checks read them. One that was refused reads as unset. */
export class RoleFlags {
  readonly role: Role;
  readonly #recipe: Recipe;
  readonly #flags: readonly Flag[];
  readonly #isOtherRelease: boolean;

  constructor(
    { recipe, engineVersion = RELEASE }: Deployment,
    { role, flags }: RoleInput,
  ) {
    this.#isOtherRelease = !isRelease(engineVersion, RELEASE);
    this.role = role;
    this.#recipe = recipe;
    this.#flags = flags;
  }

  text(name: string): string | undefined {
    const flag = flagOf(this.#flags, name);
    return flag && !flag.refused ? String(flag.value) : undefined;
  }

  count(name: string): number | undefined {
    return countOf(this.#flags, name);
  }

  isOn(name: string): boolean {
    return (this.text(name) ?? "false") !== "false";
  }

  /** Whether a flag is certainly left to its default. */
  lacks(name: string): boolean {
    return (
      this.#recipe.isValid([this.role, "args"], [this.role, "extra-args"]) &&
      !flagOf(this.#flags, name) &&
      !flagOf(this.#flags, "config")
    );
  }

  /** Reports at a flag, or at the role where it is not set. */
  report(name: string, code: Code, message: string, hint: string): void {
    const { path = [this.role], focus } = flagOf(this.#flags, name) ?? {};
    this.#recipe.report(code, path, message, hint, focus);
  }

  /** Reports what the known release refuses. Another may not, so there it is a warning. */
  refuse(
    name: string,
    message: string,
    hint: string,
    code = engineCodes["flag-conflict"],
  ): void {
    if (!this.#isOtherRelease) return this.report(name, code, message, hint);
    const doubt = `${message} (so in SGLang ${RELEASE})`;
    this.report(name, { ...code, severity: "warning" }, doubt, hint);
  }
}
