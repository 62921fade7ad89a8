// Engines whose answers are not the model's, in a job that serves or scores them.
import type { Deployment } from "../engine.js";
import { flagOf, hasDummyWeights } from "../flags/flag.js";
import { roleCodes } from "../role-codes.js";
import { simulationsOf } from "../simulation.js";

export function checkAnswers({ recipe, roles }: Deployment): void {
  for (const input of roles) {
    const { role, flags } = input;
    const dummy = hasDummyWeights(input) && flagOf(flags, "load-format");
    // Prefill verifies no draft.
    const simulations = simulationsOf(recipe, input).filter(
      ({ what }) => role !== "prefill" || what !== "simulated acceptance",
    );
    const causes = [
      ...(dummy ? [{ ...dummy, what: "dummy weights" }] : []),
      ...simulations,
    ];
    for (const { what, path, focus } of recipe.has(["eval"]) ? causes : [])
      recipe.report(
        roleCodes["meaningless-eval"],
        path,
        `with ${what} the answers are not the model's, so the evaluation's score means nothing`,
        "remove it, or evaluate in a job of its own",
        focus,
      );
    if (!recipe.has(["serve"])) continue;
    if (dummy)
      recipe.report(
        roleCodes["dummy-weights"],
        dummy.path,
        `${role} would serve random weights, so its answers mean nothing`,
        "set `load-format: auto` in the job that serves",
        dummy.focus,
      );
    for (const { what, variable, path, focus } of simulations)
      recipe.report(
        roleCodes["simulated-answers"],
        path,
        `${role} would serve with ${what}, so its answers are not the model's`,
        `set ${variable ? "it" : "`rejection_sample_method` and the synthetic acceptance"} to \`null\` in the job that serves`,
        focus,
      );
  }
}
