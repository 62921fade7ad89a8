import { recipeCodes } from "../../recipe/codes.js";
import { pathText, type Path } from "../../recipe/tree.js";
import type { Job } from "../load.js";
import type { ContainerPlan, Variable } from "./types.js";
import { variablesIn } from "./word.js";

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

/** Undefined where the programs run on the nodes themselves, or after a reported fault. */
export function planContainer(
  job: Job,
  variables: readonly Variable[],
): ContainerPlan | undefined {
  const { settings } = job;
  const { runtime = "none", image, ...container } = settings.container ?? {};
  if (runtime === "none" || image === undefined) return undefined;

  const mounts = [
    ...(container.mounts ?? []).map(inFull),
    ...Object.entries(container.programs ?? {}).map(
      ([program, path]) => `${path}:/usr/local/bin/${program}:ro`,
    ),
  ];
  const isImageName = !/^[./]|:\/\/|\.sif$/.test(image);
  const options = container.options ?? DEFAULT_OPTIONS[runtime];
  const read = variables.flatMap(({ value }) => variablesIn(value));
  return {
    runtime,
    image: runtime === "apptainer" && isImageName ? `docker://${image}` : image,
    options: [...options, ...writable(job, options)],
    mounts,
    mountsModel: isMounted(settings.model.path, mounts),
    passedVariables: [...new Set(read)].filter((n) => !IMAGE_VARIABLES.test(n)),
  };
}

/** What lets caches and a set-up script write into the image. Docker's is writable as it is. */
function writable(
  { settings, setupScript }: Job,
  options: readonly string[],
): string[] {
  const { runtime } = settings.container ?? {};
  // Apptainer mounts the user's home, where the caches go.
  if (runtime === "apptainer" && setupScript) return ["--writable-tmpfs"];
  // Pyxis refuses to be told both.
  const isDecided = [
    ...options,
    ...Object.keys(settings.slurm?.["srun-options"] ?? {}),
  ].some((option) => /container-(?:readonly|writable)$/.test(option));
  return runtime === "pyxis" && !isDecided ? ["--container-writable"] : [];
}

function inFull(mount: string): string {
  return mount.includes(":") ? mount : `${mount}:${mount}`;
}

function targetOf(mount: string): string {
  return `${inFull(mount).split(":")[1]?.replace(/\/+$/, "")}/`;
}

function isMounted(path: string | undefined, mounts: string[]): boolean {
  return mounts.some((mount) => `${path}/`.startsWith(targetOf(mount)));
}

export function checkContainer(job: Job): void {
  const { recipe, settings } = job;
  const { runtime, image } = settings.container ?? {};
  if (!recipe.isSound(["container"])) return;
  if (runtime === undefined && settings.container && image !== undefined) {
    recipe.report(
      recipeCodes["missing-key"],
      ["container", "image"],
      "`container.runtime` is missing, so this image would not be used",
      "add `runtime: pyxis`, `docker` or `apptainer`; or `none` to run without it",
    );
  } else if (runtime !== undefined && runtime !== "none" && !image) {
    recipe.report(
      recipeCodes["missing-key"],
      ["container", "runtime"],
      `\`container.image\` is missing, and ${runtime} needs one`,
      "add `image` here or in the job",
    );
  }
  if (runtime === undefined || runtime === "none") return;
  checkOwnMounts(job);
  checkMountTargets(job);
}

// No runtime has a way to escape these in a mount.
function checkOwnMounts({ recipe, settings }: Job): void {
  const { model, container, "logs-dir": logs } = settings;
  const mountsModel =
    model.path?.startsWith("/") &&
    !isMounted(model.path, container?.mounts ?? []);
  const folders: [Path, string | undefined][] = [
    [["model", "path"], mountsModel ? model.path : undefined],
    [["logs-dir"], typeof logs === "object" ? logs.expand : logs],
  ];
  for (const [path, folder] of folders) {
    const mark = /[:,]/.exec(folder ?? "")?.[0];
    if (mark === undefined) continue;
    recipe.report(
      recipeCodes["bad-value"],
      path,
      `\`${pathText(path)}\` holds a \`${mark}\`, so it cannot be mounted into the container`,
      "use a path without `:` or `,`, such as a link to the folder",
    );
  }
}

function checkMountTargets({ recipe, settings }: Job): void {
  const byTarget = new Map<string, string>();
  for (const [index, mount] of (settings.container?.mounts ?? []).entries()) {
    const first = byTarget.get(targetOf(mount)) ?? mount;
    byTarget.set(targetOf(mount), first);
    if (inFull(first) === inFull(mount)) continue;
    recipe.report(
      recipeCodes["conflicting-keys"],
      ["container", "mounts", index],
      `\`${mount}\` and \`${first}\` are mounted at the same place`,
      "keep one of them",
    );
  }
}
