import type { Placement } from "../../../engines/engine.js";
import { formatDuration, plural } from "../../../formats/plain.js";
import { recipeCodes } from "../../../recipe/codes.js";
import { treeAt } from "../../../recipe/tree.js";
import { serviceCodes } from "../../../services/codes.js";
import { jobCodes } from "../../codes.js";
import type { Job } from "../../load.js";
import { gpusNeeded } from "../../plan/slurm.js";
import { checkOptionNames } from "./options.js";

const SHORTEST_SECONDS = 5 * 60;
const LEAST_MEGABYTES = 2048;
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

const COUNT = /^(?:[\w.-]+:)?(\d+)$/;

/** The options that count GPUs, with or without their type. All but `gpus` count one node's. */
const GPU_REQUESTS = {
  gres: /^gpu:(?:[\w.-]+:)?(\d+)$/,
  "gpus-per-node": COUNT,
  // A node has one task.
  "gpus-per-task": COUNT,
  gpus: COUNT,
};

export function checkSlurm(job: Job): void {
  const { recipe, settings } = job;
  const sections = {
    options: OWNED,
    "srun-options": { ...OWNED, ...OWNED_BY_SRUN },
  };
  for (const section of ["options", "srun-options"] as const) {
    checkOptionNames(job, section, sections[section]);
    for (const option of Object.keys(settings.slurm?.[section] ?? {})) {
      if (!Object.hasOwn(sections[section], option)) continue;
      recipe.report(
        serviceCodes["owned-setting"],
        ["slurm", section, option],
        `the plan decides Slurm's \`--${option}\``,
        sections[section][option],
        { key: true },
      );
    }
  }

  checkGres(job);

  const key = ["kubernetes"];
  if (recipe.has(key) && recipe.layerOf(key) >= recipe.layerOf(["cluster"])) {
    recipe.report(
      recipeCodes["conflicting-keys"],
      key,
      `\`${settings.cluster}\` is no Kubernetes cluster, so \`kubernetes\` would do nothing`,
      "move it to the cluster's file, or name another cluster",
    );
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

/** Reports an option that asks Slurm for fewer GPUs than the engines take. */
export function checkGpuRequest(
  { recipe, settings }: Job,
  placements: readonly Placement[],
): void {
  const onOneNode = gpusNeeded(placements);
  const inAll = placements.reduce((sum, { gpus }) => sum + gpus.length, 0);
  for (const section of ["options", "srun-options"] as const) {
    for (const [option, pattern] of Object.entries(GPU_REQUESTS)) {
      const given = settings.slurm?.[section]?.[option];
      const asked = pattern.exec(String(given))?.[1];
      const [needed, where] =
        option === "gpus" ? [inAll, "in all"] : [onOneNode, "on each node"];
      if (asked === undefined || Number(asked) >= needed) continue;
      recipe.report(
        jobCodes["does-not-fit"],
        ["slurm", section, option],
        `\`${option}\` asks for ${plural(Number(asked), "GPU")} ${where}, but the engines take ${needed}`,
        `ask for ${needed}, or remove the option`,
      );
    }
  }
}

function checkGres({ recipe, settings }: Job): void {
  const given = String(settings.slurm?.options?.gres);
  const count = /^(?:gpus?[=\s]|gpus:)?(\d+)$/.exec(given)?.[1];
  if (count === undefined) return;
  recipe.report(
    recipeCodes["bad-value"],
    ["slurm", "options", "gres"],
    `Slurm's \`--gres\` takes a name and a count, but is \`${given}\``,
    `write \`gpu:${count}\``,
  );
}

export function checkAllocation(
  { recipe, settings }: Job,
  placements: readonly Placement[],
): void {
  const gpus = gpusNeeded(placements);
  for (const section of ["options", "srun-options"] as const) {
    const { "cpus-per-task": cpus, ...options } =
      settings.slurm?.[section] ?? {};
    const warn = (option: string, message: string, hint: string): void =>
      recipe.report(
        jobCodes["small-allocation"],
        ["slurm", section, option],
        message,
        hint,
      );
    for (const option of ["mem", "mem-per-gpu"]) {
      const megabytes = Number(options[option]);
      if (!(megabytes > 0 && megabytes <= LEAST_MEGABYTES)) continue;
      warn(
        option,
        `Slurm reads \`${option}: ${megabytes}\` as ${megabytes} MB, in which no engine starts`,
        `write \`${megabytes}G\``,
      );
    }
    if (typeof cpus === "string" && Number(cpus) < gpus) {
      warn(
        "cpus-per-task",
        `a node's one task runs the workers of ${gpus} GPUs, and \`cpus-per-task\` gives it ${plural(Number(cpus), "CPU")}`,
        "give each GPU at least two, or remove the option",
      );
    }
  }
}
