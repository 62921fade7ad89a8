import { checkClosed } from "../../engines/vllm/flags/index.js";
import { recipeCodes } from "../../recipe/codes.js";
import type { Recipe } from "../../recipe/recipe.js";
import { workloadCodes } from "../codes.js";
import { CLIENTS } from "../index.js";
import type { BenchmarkSettings, WorkSettings } from "../schema.js";

export function checkWork(recipe: Recipe, settings: WorkSettings): void {
  checkPurpose(recipe, settings);
  if (settings.benchmark) checkBenchmark(recipe, settings.benchmark);
  if (settings.eval) checkClosed(recipe, ["eval"], settings.eval);
}

function checkPurpose(recipe: Recipe, settings: WorkSettings): void {
  const measures = Boolean(settings.benchmark ?? settings.eval);
  if (settings.serve && measures) {
    recipe.report(
      recipeCodes["conflicting-keys"],
      ["serve"],
      "a job either serves until it is cancelled, or measures and ends",
      "remove `serve`, or set `benchmark` and `eval` to `null`",
    );
  } else if (!settings.serve && !measures) {
    if (!recipe.isSound(["benchmark"], ["eval"], ["serve"])) return;
    recipe.report(
      workloadCodes["no-work"],
      ["serve"],
      "the job has nothing to do",
      "add a `benchmark` or an `eval`, or `serve: {}` to stay up until cancelled",
    );
  }
}

function checkBenchmark(recipe: Recipe, benchmark: BenchmarkSettings): void {
  if (!recipe.isSound(["benchmark", "client"], ["benchmark", "command"]))
    return;
  if ((benchmark.client === "command") !== (benchmark.command !== undefined)) {
    recipe.report(
      recipeCodes["conflicting-keys"],
      ["benchmark", benchmark.command ? "command" : "client"],
      "`benchmark.command` and `client: command` go together",
      benchmark.command ? "add `client: command`" : "add `command`",
    );
  }
  CLIENTS[benchmark.client].check(recipe, benchmark);
}
