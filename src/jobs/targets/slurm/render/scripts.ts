import batchTemplate from "../../../../../templates/jobs/job.slurm.eta?raw";
import tableTemplate from "../../../../../templates/jobs/processes.sh.eta?raw";
import runTemplate from "../../../../../templates/jobs/run.sh.eta?raw";
import serverTemplate from "../../../../../templates/jobs/server.sh.eta?raw";
import submitTemplate from "../../../../../templates/jobs/submit.sh.eta?raw";
import { bashCommand, bashString, bashWord } from "../../../../formats/bash.js";
import { sbatchValue } from "../../../../formats/sbatch.js";
import { template } from "../../../../formats/template.js";
import { generatedNotice } from "../../../../output/files.js";
import { variablesIn } from "../../../../services/word.js";
import type { JobPlan } from "../../../plan/types.js";
import {
  arrayBash,
  keepBash,
  keptName,
  valueBash,
  variableBash,
} from "./bash-words.js";
import { LOCAL_LIBRARY, SUBMIT_LIBRARY } from "./libraries.js";
import { serverView, serviceTable } from "./server.js";

/** A longer table of services moves to a file of its own, so that server.sh stays short. */
const MOST_TABLE_LINES = 40;

const VARIABLES = `#   MODEL_DIR             the weights, if not where the recipe says
#   BENCHMARK_LOGS_DIR    where the run's folder goes, if not where the recipe says
#   RIGSMITH_TRACE=1      prints the commands of the scripts as they run`;

const server = template(serverTemplate);
const tableFile = template(tableTemplate);
const batch = template(batchTemplate);
const submit = template(submitTemplate);
const run = template(runTemplate);

/** A job's scripts by file name. `otherFiles` are the rest of its folder. */
export function jobScripts(
  plan: JobPlan,
  otherFiles: string[],
): Map<string, string> {
  const { container } = plan;
  const notice = generatedNotice(plan.source);
  const table = serviceTable(plan);
  const tableLines = table.split("\n").length;
  const isLong = tableLines > MOST_TABLE_LINES;
  const files = [
    "server.sh",
    "job.slurm",
    "lib",
    ...(isLong ? ["processes.sh"] : []),
    ...otherFiles,
  ];
  const common = {
    notice,
    variables: VARIABLES,
    keep: keepBash([
      ...new Set([
        ...plan.expanded.all,
        ...variablesIn(plan.logsDir),
        ...variablesIn(plan.cacheDir ?? ""),
      ]),
    ]),
    name: bashString(plan.name),
    files: bashCommand(files),
    logsDir: valueBash(plan.logsDir),
    logsVariables: bashCommand(
      variablesIn(plan.logsDir, "needed").map(keptName),
    ),
    modelPath: bashString(plan.model.path),
    image: bashString(
      container?.runtime === "docker" ? "" : (container?.image ?? ""),
    ),
    nodes: plan.nodes,
    sharesNodes: !plan.slurm.isExclusive,
    networkInterface: bashString(plan.networkInterface ?? ""),
    coordinator: plan.coordinator,
    readySeconds: plan.timeouts.ready,
    stallSeconds: plan.timeouts.stall,
  };
  const scripts = new Map([
    [
      "server.sh",
      server({
        ...common,
        ...serverView(plan, isLong ? 0 : tableLines),
        table: isLong ? undefined : table,
      }),
    ],
    ["job.slurm", batch({ ...common, ...batchView(plan) })],
    ["submit.sh", submit({ ...common, library: SUBMIT_LIBRARY })],
  ]);
  if (isLong) scripts.set("processes.sh", tableFile({ notice, table }));
  if (plan.nodes === 1) {
    scripts.set("run.sh", run({ ...common, library: LOCAL_LIBRARY }));
  }
  return scripts;
}

function batchView(plan: JobPlan): object {
  const { slurm, container } = plan;
  return {
    directives: slurm.sbatch
      .map(
        ([name, value]) =>
          `#SBATCH --${name}${value === true ? "" : `=${sbatchValue(value)}`}`,
      )
      .join("\n"),
    cacheDir: plan.cacheDir && valueBash(plan.cacheDir),
    cacheVariables: bashCommand(
      variablesIn(plan.cacheDir ?? "", "needed").map(keptName),
    ),
    runtime: container?.runtime ?? "none",
    warningSignal: slurm.warningSignal && bashWord(slurm.warningSignal),
    srunOptions: arrayBash(
      slurm.srun.map(([name, value]) =>
        bashWord(`--${name}${value === true ? "" : `=${value}`}`),
      ),
    ),
    container: container && {
      image: bashString(container.image),
      options: arrayBash(container.options.map(bashWord)),
      mounts: arrayBash(container.mounts.map(bashWord)),
      mountedModel: bashString(container.mountsModel ? plan.model.path : ""),
      passedVariables: bashCommand(container.passedVariables.map(keptName)),
      exports: container.env.map((v) => `export ${variableBash(v)}\n`).join(""),
      sharesNodes: container.runtime === "docker" && !slurm.isExclusive,
    },
  };
}
