import type { Command } from "../../services/service.js";
import { layered } from "../../services/variable.js";
import type { Job } from "../load.js";
import type { ContainerPlan } from "./types.js";

const DEFAULT_OPTIONS = {
  docker: [
    "--gpus=all",
    "--device=/dev/infiniband",
    "--cap-add=IPC_LOCK",
    "--ulimit=memlock=-1",
  ],
  // Enroot's hooks bring the GPUs and InfiniBand, and limits come from Slurm.
  pyxis: [],
  apptainer: ["--nv"],
};

// These describe the node's own file system, so in a container the image's values must stay.
const IMAGE_VARIABLES = /^(?:HOME|PATH|LD_LIBRARY_PATH|PYTHONPATH)$/;

// NVIDIA's container toolkit reads these, so inside the container they come too late.
const TOOLKIT_VARIABLES =
  /^NVIDIA_(?:GDRCOPY|GDS|MOFED|NVSWITCH|IMEX_CHANNELS|DRIVER_CAPABILITIES)$/;

/** Undefined where the programs run on the nodes themselves, or after a reported fault. */
export function planContainer(
  job: Job,
  expanded: readonly string[],
  commands: readonly Command[],
): ContainerPlan | undefined {
  const { settings } = job;
  const { runtime = "none", image, ...container } = settings.container ?? {};
  if (runtime === "none" || image === undefined) return undefined;

  const mounts = [
    ...(container.mounts ?? []).map(inFull),
    ...Object.entries(container.programs ?? {})
      .filter(([program]) => program in job.frontEnd.programs)
      .map(([program, path]) => `${path}:/usr/local/bin/${program}:ro`),
  ];
  const isImageName = !/^[./]|:\/\/|\.sif$/.test(image);
  const options = container.options ?? DEFAULT_OPTIONS[runtime];
  const env = layered(...commands.map((command) => command.env)).filter(
    ({ name }) => TOOLKIT_VARIABLES.test(name),
  );
  return {
    runtime,
    env,
    image: runtime === "apptainer" && isImageName ? `docker://${image}` : image,
    options: [
      ...options,
      ...writable(job, options),
      ...noEntryPoint(job, options),
    ],
    mounts,
    mountsModel: isMounted(settings.model.path, mounts),
    passedVariables: [
      ...expanded.filter((name) => !IMAGE_VARIABLES.test(name)),
      ...env.map(({ name }) => name),
      ...job.engine.variables,
      ...(job.frontEnd.variables ?? []),
    ],
  };
}

/** What lets caches and a set-up script write into the image. Docker's is writable as it is. */
function writable(job: Job, options: readonly string[]): string[] {
  const { settings, setupScript } = job;
  const { runtime } = settings.container ?? {};
  // Apptainer mounts the user's home, where the caches go.
  if (runtime === "apptainer" && setupScript) return ["--writable-tmpfs"];
  return pyxisDefault(
    job,
    options,
    "--container-writable",
    /container-(?:readonly|writable)$/,
  );
}

/** A site can have Pyxis run images' entry points, and an engine's image would take the script for its model. */
function noEntryPoint(job: Job, options: readonly string[]): string[] {
  return pyxisDefault(
    job,
    options,
    "--no-container-entrypoint",
    /container-entrypoint$/,
  );
}

/** Pyxis refuses to be told both an option and its opposite. */
function pyxisDefault(
  { settings }: Job,
  options: readonly string[],
  option: string,
  deciding: RegExp,
): string[] {
  const isDecided = [
    ...options,
    ...Object.keys(settings.slurm?.["srun-options"] ?? {}),
  ].some((given) => deciding.test(given));
  return settings.container?.runtime === "pyxis" && !isDecided ? [option] : [];
}

export function inFull(mount: string): string {
  return mount.includes(":") ? mount : `${mount}:${mount}`;
}

export function targetOf(mount: string): string {
  return `${inFull(mount).split(":")[1]?.replace(/\/+$/, "")}/`;
}

export function isMounted(path: string | undefined, mounts: string[]): boolean {
  return mounts.some((mount) => `${path}/`.startsWith(targetOf(mount)));
}
