import type { Placement } from "../../engines/engine.js";
import type { Job } from "../load.js";
import type { SlurmOptions, SlurmPlan } from "./types.js";

type Options = Record<string, string | boolean | undefined>;

/** Each default, and the options of the user's that take its place. */
const YIELDS_TO: Record<string, string[]> = {
  gres: ["gpus", "gpus-per-node", "gpus-per-task"],
  exclusive: ["oversubscribe"],
  "no-requeue": ["requeue"],
  mem: ["mem-per-cpu", "mem-per-gpu"],
  "cpus-per-task": ["cpus-per-gpu"],
};

// A GPU has a worker and a share of an engine's core and API server. The rest is for the router and the client.
const CPUS_PER_GPU = 4;
const SPARE_CPUS = 4;
// Under 32, so that a node with that much for each GPU has room for its own system.
const GIB_PER_GPU = 30;

export function planSlurm(
  job: Job,
  nodes: number,
  gpusPerNode: number,
  placements: readonly Placement[],
): SlurmPlan {
  const { slurm = {} } = job.settings;
  const own: Options = slurm.options ?? {};
  // `exclusive: user` still shares the node, with the user's other jobs.
  const isExclusive = (own.exclusive ?? !own.oversubscribe) === true;
  const gpus = gpusNeeded(placements);
  const defaults: Options = {
    "job-name": job.recipe.name,
    partition: slurm.partition,
    account: slurm.account,
    time: slurm["time-limit"]?.text,
    nodes: `${nodes}`,
    "ntasks-per-node": "1",
    gres: `gpu:${gpusPerNode}`,
    exclusive: true,
    // `exclusive` brings a node's CPUs, but only the site's default of its memory. 0 is all of it.
    mem: isExclusive ? "0" : `${gpus * GIB_PER_GPU}G`,
    "cpus-per-task": !isExclusive && `${gpus * CPUS_PER_GPU + SPARE_CPUS}`,
    "no-requeue": true,
    output: "slurm-%j.out",
    // A requeued job keeps its id, and so this file.
    "open-mode": "append",
  };
  for (const [option, others] of Object.entries(YIELDS_TO)) {
    if (others.some((other) => own[other])) defaults[option] = false;
  }
  const warning = planWarning(own.signal);
  const sbatch = { ...defaults, ...own };
  if (warning) sbatch.signal = warning.option;
  return {
    isExclusive,
    timeLimitSeconds: slurm["time-limit"]?.seconds,
    warningSignal: warning?.signal,
    sbatch: given(sbatch),
    srun: given({
      nodes: `${nodes}`,
      "ntasks-per-node": "1",
      // A task's rank must be its node's place in the list, which Slurm 26.05 may order by topology.
      distribution: "cyclic",
      // Since Slurm 22.05, srun no longer takes this from the allocation.
      "cpus-per-task": sbatch["cpus-per-task"],
      // Else the one task, and every engine below it, may be bound to one core. Slurm would drop a `hint` beside it.
      "cpu-bind": !(own.hint ?? slurm["srun-options"]?.hint) && "none",
      "kill-on-bad-exit": "1",
      export: "ALL",
      ...slurm["srun-options"],
    }),
  };
}

const SIGNAL_NAMES: Record<string, string> = { 2: "INT", 15: "TERM" };

/** Without `B:`, Slurm warns every process of the job, and an engine would take that for its end. */
function planWarning(
  option: Options[string],
): { signal: string; option: string } | undefined {
  const [, scope = "", name, time = ""] =
    /^(?:([RB]+):)?(\w+)(@\d+)?$/i.exec(`${option || ""}`) ?? [];
  if (name === undefined) return undefined;
  return {
    signal: SIGNAL_NAMES[name] ?? name.toUpperCase().replace(/^SIG/, ""),
    option: `${scope}${/b/i.test(scope) ? "" : "B"}:${name}${time}`,
  };
}

/** On the fullest node. */
export function gpusNeeded(placements: readonly Placement[]): number {
  return placements.reduce(
    (most, { gpus }) => Math.max(most, (gpus.at(-1) ?? 0) + 1),
    0,
  );
}

function given(options: Options): SlurmOptions {
  return Object.entries(options).filter(
    (entry): entry is [string, string | true] => Boolean(entry[1]),
  );
}
