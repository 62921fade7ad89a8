import { formatDuration, plural } from "../../formats/plain.js";
import { treeAt } from "../../recipe/tree.js";
import { jobCodes } from "../codes.js";
import type { Job } from "../load.js";
import type { Placement, SlurmOptions, SlurmPlan } from "./types.js";

type Options = Record<string, string | boolean | undefined>;

const SHORTEST_SECONDS = 5 * 60;
const BY_PLACEMENT = "remove it: it follows from the roles' `nodes`";
export const OWNED: Record<string, string> = {
  nodes: BY_PLACEMENT,
  ntasks: BY_PLACEMENT,
  "ntasks-per-node": BY_PLACEMENT,
  array: "use `matrix`",
  wrap: "remove it: `job.slurm` is the script",
  time: "set `slurm.time-limit`",
  "time-limit": "move it up, to `slurm.time-limit`",
  partition: "set `slurm.partition`",
  account: "set `slurm.account`",
};
export const OWNED_BY_SRUN: Record<string, string> = {
  ...Object.fromEntries(
    ["input", "output", "label"].map((option) => [
      option,
      "remove it: the batch script talks to the nodes through srun's streams",
    ]),
  ),
  "container-image": "set `container.image`",
  "container-mounts": "set `container.mounts`",
};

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

/** The options that count a node's GPUs, with or without their type. */
const GPU_REQUESTS = {
  gres: /^gpu:(?:[\w.-]+:)?(\d+)$/,
  "gpus-per-node": /^(?:[\w.-]+:)?(\d+)$/,
};

export function planSlurm(
  job: Job,
  nodes: number,
  gpusPerNode: number,
  placements: readonly Pick<Placement, "gpus">[],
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
  };
  for (const [option, others] of Object.entries(YIELDS_TO)) {
    if (others.some((other) => own[other])) defaults[option] = false;
  }
  const sbatch = { ...defaults, ...own };
  return {
    isExclusive,
    timeLimitSeconds: slurm["time-limit"]?.seconds,
    sbatch: given(sbatch),
    srun: given({
      nodes: `${nodes}`,
      "ntasks-per-node": "1",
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

export function checkSlurm({ recipe, settings }: Job): void {
  const sections = {
    options: OWNED,
    "srun-options": { ...OWNED, ...OWNED_BY_SRUN },
  };
  for (const section of ["options", "srun-options"] as const) {
    for (const option of Object.keys(settings.slurm?.[section] ?? {})) {
      if (!Object.hasOwn(sections[section], option)) continue;
      recipe.report(
        jobCodes["owned-setting"],
        ["slurm", section, option],
        `the plan decides Slurm's \`--${option}\``,
        sections[section][option],
        { key: true },
      );
    }
  }

  const path = ["slurm", "time-limit"];
  const seconds = settings.slurm?.["time-limit"]?.seconds;
  const typed = treeAt(recipe.tree, path);
  if (!seconds || typed?.kind !== "scalar") return;
  if (seconds <= 24 * 60 && /^\d+(?::\d+)?$/.test(typed.text)) {
    recipe.report(
      jobCodes["short-time-limit"],
      path,
      `Slurm reads \`${typed.text}\` as ${formatDuration(seconds)}, not as hours`,
      "write all three parts: `HH:MM:SS`",
    );
  } else if (seconds < SHORTEST_SECONDS) {
    recipe.report(
      jobCodes["short-time-limit"],
      path,
      `the time limit is ${formatDuration(seconds)}, in which few models load`,
      "raise it: its parts are `HH:MM:SS`",
    );
  }
}

/** Reports an option that asks Slurm for fewer GPUs on a node than the engines take. */
export function checkGpuRequest(
  { recipe, settings }: Job,
  placements: readonly Placement[],
): void {
  const needed = gpusNeeded(placements);
  for (const [option, pattern] of Object.entries(GPU_REQUESTS)) {
    const asked = pattern.exec(String(settings.slurm?.options?.[option]))?.[1];
    if (asked === undefined || Number(asked) >= needed) continue;
    recipe.report(
      jobCodes["does-not-fit"],
      ["slurm", "options", option],
      `\`${option}\` asks for ${plural(Number(asked), "GPU")} on each node, but the engines take ${needed}`,
      `ask for ${needed}, or remove the option`,
    );
  }
}

/** On the fullest node. */
function gpusNeeded(placements: readonly Pick<Placement, "gpus">[]): number {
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
