import type { Deployment } from "../../engines/engine.js";
import { checkClosed } from "../../engines/flags/index.js";
import { listed } from "../../formats/plain.js";
import { recipeCodes } from "../../recipe/codes.js";
import type { Recipe } from "../../recipe/recipe.js";
import { pathText } from "../../recipe/tree.js";
import { workloadsOf, type Workload } from "../../services/workload.js";
import { workloadCodes } from "../codes.js";
import { CLIENTS } from "../index.js";
import { resultStart } from "../plan/benchmark.js";
import type {
  BenchmarkSettings,
  EvalSettings,
  WorkSettings,
} from "../schema.js";
import { checkSharedCache } from "./cache.js";
import { checkLoads } from "./loads.js";
import { checkPrompts } from "./prompts.js";

type Sweep = Workload<BenchmarkSettings>;

/** Of a result's name, before its concurrency and GPUs. */
const LONGEST_START = 205;

export function checkWork(job: Deployment<WorkSettings>): void {
  const { recipe, settings } = job;
  const workloads = workloadsOf(recipe, settings);
  checkPurpose(recipe, settings, workloads.length > 0);
  for (const workload of workloads) checkBenchmark(recipe, workload);
  checkTogether(recipe, workloads);
  checkSharedCache(job, workloads);
  if (settings.eval) checkEval(recipe, settings.eval);
}

function checkEval(recipe: Recipe, evaluation: EvalSettings): void {
  checkClosed(recipe, ["eval"], evaluation);
  if (!evaluation.metric || recipe.has(["eval", "min-score"])) return;
  const message = "`metric` only says which score `min-score` judges";
  recipe.report(
    recipeCodes["conflicting-keys"],
    ["eval", "metric"],
    message,
    "add `min-score`",
  );
}

function checkPurpose(
  recipe: Recipe,
  settings: WorkSettings,
  hasSweep: boolean,
): void {
  const measures = hasSweep || settings.eval !== undefined;
  if (settings.serve && measures) {
    recipe.report(
      recipeCodes["conflicting-keys"],
      ["serve"],
      "a job either serves until it is cancelled, or measures and ends",
      `remove \`serve\`, or set \`benchmark${settings.benchmarks ? "s" : ""}\` and \`eval\` to \`null\``,
    );
  } else if (!settings.serve && !measures) {
    if (!recipe.isValid(["benchmark"], ["benchmarks"], ["eval"], ["serve"]))
      return;
    recipe.report(
      workloadCodes["no-work"],
      ["serve"],
      "the job has nothing to do",
      "add a `benchmark` or an `eval`, or `serve: {}` to stay up until cancelled",
    );
  }
}

function checkBenchmark(recipe: Recipe, workload: Sweep): void {
  const { path, settings } = workload;
  const { client, command, profile, concurrency } = settings;
  if (!recipe.isValid([...path, "client"], [...path, "command"])) return;
  if ((client === "command") !== (command !== undefined)) {
    recipe.report(
      recipeCodes["conflicting-keys"],
      [...path, command ? "command" : "client"],
      `\`${pathText(path)}.command\` and \`client: command\` go together`,
      command ? "add `client: command`" : "add `command`",
    );
  }
  if (profile && concurrency.length > 0 && !concurrency.includes(profile)) {
    recipe.report(
      recipeCodes["bad-value"],
      [...path, "profile"],
      `the sweep has no point at concurrency ${profile}`,
      `choose ${listed(concurrency.map(String), "or")}`,
    );
  }
  checkLoads(recipe, workload);
  checkPrompts(recipe, workload);
  CLIENTS[client].check(recipe, settings, path);
}

/** What the workloads of one boot would do to each other. */
function checkTogether(recipe: Recipe, workloads: readonly Sweep[]): void {
  const conflict = recipeCodes["conflicting-keys"];
  if (workloads.length > 1 && workloads[0]?.name === undefined) {
    const message = "a job has either `benchmark` or `benchmarks`";
    const hint =
      "give that sweep a name under `benchmarks`, or set `benchmark` to `null`";
    recipe.report(conflict, ["benchmarks"], message, hint);
    return;
  }
  const startOf = (workload: Sweep): string =>
    resultStart(recipe.name, workload);
  for (const [index, workload] of workloads.entries()) {
    const { path, settings } = workload;
    const earlier = workloads.slice(0, index);
    const twin = earlier.find((other) => startOf(other) === startOf(workload));
    if (twin || startOf(workload).length > LONGEST_START) {
      const fault = twin
        ? `overwrite those of \`${twin.name}\``
        : "have names too long for a file";
      recipe.report(
        conflict,
        path,
        `its results would ${fault}`,
        "give it another `result-name`",
      );
    }
    if (settings.client !== "inferencex") continue;
    const rival = earlier.findLast(
      (other) => other.settings.client === settings.client,
    );
    if (
      rival &&
      rival.settings["inferencex-dir"] !== settings["inferencex-dir"]
    ) {
      recipe.report(
        conflict,
        [...path, "inferencex-dir"],
        "a job has one `inferencex-dir`",
        `give it that of \`${rival.name}\``,
      );
    }
    if (rival || settings.repeats > 1) {
      recipe.report(
        workloadCodes["repeated-prompts"],
        [...path, "client"],
        "this client takes no seed, so a later sweep can read an earlier one's prompts from the prefix cache, and look faster than it is",
        "use the `vllm` client. With prefix caching off, allow this warning",
      );
    }
  }
}
