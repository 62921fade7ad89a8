import { recipeCodes } from "../../recipe/codes.js";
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

/** What lets a set-up script install into the image. Docker's is writable as it is. */
const WRITABLE = {
  docker: [],
  pyxis: ["--container-writable"],
  apptainer: ["--writable-tmpfs"],
};

// These describe the node's own file system, so in a container the image's values must stay.
const IMAGE_VARIABLES = /^(?:HOME|PATH|LD_LIBRARY_PATH|PYTHONPATH)$/;

/** Undefined where the programs run on the nodes themselves, or after a reported fault. */
export function planContainer(
  { settings, setupScript }: Job,
  variables: readonly Variable[],
): ContainerPlan | undefined {
  const { runtime = "none", image, ...container } = settings.container ?? {};
  if (runtime === "none" || image === undefined) return undefined;

  const mounts = [
    ...(container.mounts ?? []).map((m) => (m.includes(":") ? m : `${m}:${m}`)),
    ...Object.entries(container.programs ?? {}).map(
      ([program, path]) => `${path}:/usr/local/bin/${program}:ro`,
    ),
  ];
  const isImageName = !/^[./]|:\/\/|\.sif$/.test(image);
  const read = variables.flatMap(({ value }) => variablesIn(value));
  return {
    runtime,
    image: runtime === "apptainer" && isImageName ? `docker://${image}` : image,
    options: [
      ...(container.options ?? DEFAULT_OPTIONS[runtime]),
      ...(setupScript ? WRITABLE[runtime] : []),
    ],
    mounts,
    mountsModel: mounts.some((mount) =>
      `${settings.model.path}/`.startsWith(
        `${mount.split(":")[1]?.replace(/\/+$/, "")}/`,
      ),
    ),
    passedVariables: [...new Set(read)].filter((n) => !IMAGE_VARIABLES.test(n)),
  };
}

export function checkContainer({ recipe, settings }: Job): void {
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
}
