import batchTemplate from "../../../templates/jobs/job.slurm.eta?raw";
import serverTemplate from "../../../templates/jobs/server.sh.eta?raw";
import submitTemplate from "../../../templates/jobs/submit.sh.eta?raw";
import { generatedNotice } from "../../output/files.js";
import { bashCommand, bashString, bashWord } from "../../formats/bash.js";
import { sbatchValue } from "../../formats/sbatch.js";
import { template } from "../../formats/template.js";
import type { JobPlan, ProcessPlan, RolePlan } from "../plan/types.js";
import { flagName } from "../plan/client-flags.js";
import { variablesIn } from "../plan/word.js";
import {
  arrayBash,
  columns,
  flagBash,
  valueBash,
  variableBash,
} from "./bash-words.js";
import { batchLibrary, serverLibrary, submitLibrary } from "./libraries.js";

/** Above this, the table of processes moves to a file of its own, so that server.sh stays short. */
const MOST_INLINE_PROCESSES = 64;
const TABLE_FILE = "processes.sh";

const server = template(serverTemplate);
const batch = template(batchTemplate);
const submit = template(submitTemplate);

/** A job's scripts by file name. `otherFiles` are the rest of its folder. */
export function jobScripts(
  plan: JobPlan,
  otherFiles: string[],
): Map<string, string> {
  const notice = generatedNotice(plan.source);
  const table = processTable(plan.processes);
  const isLong = plan.processes.length > MOST_INLINE_PROCESSES;
  const files = [
    "server.sh",
    "job.slurm",
    ...(isLong ? [TABLE_FILE] : []),
    ...otherFiles,
  ];
  const common = {
    notice,
    name: bashString(plan.name),
    files: bashCommand(files),
    logsDir: valueBash(plan.logsDir),
    modelPath: bashString(plan.model.path),
    image: bashString(
      plan.container?.runtime === "docker" ? "" : (plan.container?.image ?? ""),
    ),
    nodes: plan.nodes,
    networkInterface: bashString(plan.networkInterface ?? ""),
    readySeconds: plan.timeouts.ready,
  };
  const scripts = new Map([
    [
      "server.sh",
      server({
        ...common,
        ...serverView(plan),
        table: isLong ? undefined : table,
      }),
    ],
    ["job.slurm", batch({ ...common, ...batchView(plan) })],
    ["submit.sh", submit({ ...common, library: submitLibrary() })],
  ]);
  if (isLong) {
    scripts.set(
      TABLE_FILE,
      `#!/usr/bin/env bash\n# ${notice}\n# shellcheck disable=SC2154\n\n${table}\n`,
    );
  }
  return scripts;
}

function serverView(plan: JobPlan): object {
  const { router, benchmark } = plan;
  const variables = [...plan.env, ...plan.roles.flatMap(({ env }) => env)];
  const expanded = new Set(
    variables.flatMap(({ value }) => variablesIn(value)),
  );
  const launcher = plan.inferencexDir ? "inferencex" : "exec_client";
  const command = (flags: RolePlan["flags"]): string =>
    arrayBash(
      flags.map((flag, i) => (i === 0 ? `${launcher} ` : "") + flagBash(flag)),
      "  ",
    );
  return {
    plan,
    roles: plan.roles.map(roleView),
    jobEnv: arrayBash(plan.env.map(variableBash), "  "),
    clientEnv: arrayBash(plan.clientEnv.map(variableBash), "  "),
    expanded: bashCommand([...expanded]),
    eppCommand: arrayBash(router.eppArgv.map(bashWord)),
    envoyCommand: bashCommand(router.envoyArgv),
    sidecarFlags: bashCommand(router.sidecarFlags ?? []),
    labels: plan.roles
      .map(({ role }) => `[${role}]=${router.roleLabels[role]}`)
      .join(" "),
    firstRequest: bashString(
      JSON.stringify({
        model: plan.model.name,
        prompt: "The capital of France is",
        max_tokens: 4,
      }),
    ),
    clientPrograms: bashCommand(clientPrograms(plan)),
    inferencexDir: plan.inferencexDir && bashString(plan.inferencexDir),
    benchmark: benchmark && {
      command: command(benchmark.command),
      needsResult: Number(benchmark.client !== "command"),
      points: benchmark.points.map(
        ({ concurrency, prompts, minCompleted, result, flags }) =>
          [
            `point ${concurrency} ${prompts} ${minCompleted} ${bashWord(result)}`,
            ...(flags.length > 0 ? [bashCommand(flags)] : []),
          ].join(" \\\n    "),
      ),
    },
    evaluation: plan.eval && {
      command: command(plan.eval.command),
      metadata: bashString(JSON.stringify(plan.eval.metadata)),
    },
    library: serverLibrary(plan),
  };
}

function clientPrograms({
  benchmark,
  eval: evaluation,
  inferencexDir,
}: JobPlan): string[] {
  if (inferencexDir) return [];
  return [benchmark, evaluation]
    .map((client) => client?.command[0]?.[0])
    .filter((program) => typeof program === "string");
}

function roleView({
  role,
  env,
  flags,
  clearHcaList,
  expertParallel,
}: RolePlan): object {
  const clearing = {
    never: [],
    always: ["--unset=NVSHMEM_HCA_LIST"],
    "if-mapped": ['${NVSHMEM_HCA_PE_MAPPING:+"--unset=NVSHMEM_HCA_LIST"}'],
  };
  return {
    role,
    flags: arrayBash(flags.map(flagBash), "  "),
    // A flag can bring a configuration that the model's folder does not hold.
    needsExperts: Number(
      expertParallel &&
        !flags.some((flag) =>
          /^hf-(?:overrides|config-path)/.test(flagName(flag)),
        ),
    ),
    env: arrayBash([...clearing[clearHcaList], ...env.map(variableBash)], "  "),
  };
}

function processTable(processes: readonly ProcessPlan[]): string {
  const rows = processes.map(({ ports, ...process }) => {
    const cells = [
      process.node,
      process.name,
      process.role,
      process.gpus.join(),
      process.headless ? undefined : ports.http,
      ports.sidecar,
      ports.nixl,
      ports.internal,
      process.leads ? ports.rpc : undefined,
      process.leads ? ports.master : undefined,
    ];
    const flags = process.flags.map(flagBash).join(" ");
    return ["process", ...cells.map((cell) => `${cell ?? "-"}`), flags];
  });
  const header =
    "# node name role gpus http sidecar nixl internal rpc master flags";
  return `processes() {\n  ${columns([header.split(" "), ...rows]).join("\n  ")}\n}`;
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
      passedVariables: bashCommand(container.passedVariables),
      sharesNodes: container.runtime === "docker" && !slurm.isExclusive,
    },
    library: batchLibrary(plan),
  };
}
