// The long options of `sbatch` and `srun`, with those that Pyxis adds.
import { nearest } from "../../../diagnostics/suggest.js";
import { recipeCodes } from "../../../recipe/codes.js";
import { jobCodes } from "../../codes.js";
import type { Job } from "../../load.js";

const OF_BOTH = `account acctg-freq bb bbf begin chdir cluster-constraint clusters comment consolidate-segments
  constraint container container-id contiguous core-spec cores-per-socket cpu-freq cpus-per-gpu cpus-per-task
  deadline delay-boot dependency distribution error exclude exclusive export extra extra-node-info gid gpu-bind
  gpu-freq gpus gpus-per-node gpus-per-socket gpus-per-task gres gres-flags help hint hold input job-name licenses
  mail-type mail-user mcs-label mem mem-bind mem-per-cpu mem-per-gpu mincpus network nice no-kill nodefile nodelist
  nodes ntasks ntasks-per-core ntasks-per-gpu ntasks-per-node ntasks-per-socket oom-kill-step open-mode output
  overcommit oversubscribe partition power prefer priority profile propagate qos quiet reboot reservation resv-ports
  segment signal sockets-per-node spread-job spread-segments switches tasks-per-node test-only thread-spec
  threads-per-core time time-min tmp tres-bind tres-per-task uid usage use-min-nodes verbose version wait wckey
  container-image container-mounts container-workdir container-name container-save container-mount-home
  no-container-mount-home container-remap-root no-container-remap-root container-entrypoint no-container-entrypoint
  container-entrypoint-log container-writable container-readonly container-env`;

const PROGRAMS = {
  options: {
    program: "sbatch",
    own: `array batch export-file get-user-env ignore-pbs kill-on-invalid-dep no-requeue parsable requeue stepmgr
      wait-all-nodes wrap`,
  },
  "srun-options": {
    program: "srun",
    own: `bcast bcast-exclude compress cpu-bind disable-status epilog exact external-launcher het-group immediate jobid
      kill-on-bad-exit label mpi msg-timeout multi-prog no-allocate overlap preserve-env prolog pty quit-on-interrupt
      relative send-libs slurmd-debug task-epilog task-prolog threads unbuffered wait-for-children x11`,
  },
};

/** Slurm takes at most one of each. */
const EXCLUSIVE = [
  ["mem", "mem-per-cpu", "mem-per-gpu"],
  ["cpus-per-task", "cpus-per-gpu"],
];

const wordsOf = (text: string): string[] => text.split(/\s+/);

/** `owned` holds the options that another check reports. */
export function checkOptionNames(
  { recipe, settings }: Job,
  section: keyof typeof PROGRAMS,
  owned: object,
): void {
  const given = Object.entries(settings.slurm?.[section] ?? {})
    .filter(([, value]) => value !== false)
    .map(([name]) => name);
  if (given.length === 0) return;
  const { program, own } = PROGRAMS[section];
  const known = wordsOf(`${OF_BOTH} ${own}`);
  const other = section === "options" ? "srun-options" : "options";
  for (const name of given) {
    if (known.includes(name) || Object.hasOwn(owned, name)) continue;
    // Slurm completes the start of a name, where only one option has it.
    if (known.filter((option) => option.startsWith(name)).length === 1)
      continue;
    const meant = nearest(name, known);
    const hint = wordsOf(PROGRAMS[other].own).includes(name)
      ? `it is one of ${PROGRAMS[other].program}'s: move it to \`slurm.${other}\``
      : meant && `did you mean \`${meant}\`?`;
    recipe.report(
      jobCodes[hint ? "misspelt-slurm-option" : "unknown-slurm-option"],
      ["slurm", section, name],
      `${program} has no option \`--${name}\``,
      hint ?? "if a plug-in of your site adds it, allow this warning",
      { key: true },
    );
  }
  for (const group of EXCLUSIVE) {
    const [first, second] = group.filter((name) => given.includes(name));
    if (!second) continue;
    recipe.report(
      recipeCodes["conflicting-keys"],
      ["slurm", section, second],
      `${program} takes either \`--${first}\` or \`--${second}\``,
      "set one of them to `false`",
      { key: true },
    );
  }
}
