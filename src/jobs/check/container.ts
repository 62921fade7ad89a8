import { recipeCodes } from "../../recipe/codes.js";
import { pathText, type Path } from "../../recipe/tree.js";
import { jobCodes } from "../codes.js";
import type { Job } from "../load.js";
import { inFull, isMounted, targetOf } from "../plan/container.js";

export function checkContainer(job: Job): void {
  const { recipe, settings } = job;
  const { runtime, image } = settings.container ?? {};
  if (!recipe.isValid(["container"])) return;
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
  if (image) checkImage(job, runtime, image);
  checkOwnMounts(job);
  checkMountTargets(job);
}

function checkImage({ recipe }: Job, runtime: string, image: string): void {
  const path = ["container", "image"];
  const isFile = /^[./]|\.(?:sif|sqsh|squashfs)$/.test(image);
  const warn = (what: string, hint: string): void =>
    recipe.report(
      jobCodes["image-form"],
      path,
      `${runtime} cannot run ${what}`,
      hint,
    );
  if (runtime === "docker" && (isFile || image.includes("://"))) {
    warn(
      `\`${image}\`, which is no image's name`,
      "name the image as `docker pull` does",
    );
  } else if (runtime !== "pyxis" && !isFile && image.includes("#")) {
    warn("a name with Enroot's `#`", `write \`${image.replace("#", "/")}\``);
  } else if (runtime === "pyxis" && image.endsWith(".sif")) {
    warn(
      "Apptainer's `.sif` file",
      "use `runtime: apptainer`, or a `.sqsh` file from `enroot import`",
    );
  } else if (runtime === "pyxis" && !isFile) {
    const [, registry, name] =
      /^(?:docker:\/\/)?([^/#]+[.:][^/#]+)\/([^#]+)$/.exec(image) ?? [];
    if (!registry) return;
    recipe.report(
      jobCodes["pyxis-registry"],
      path,
      `older Enroot takes \`${registry}\` for a user of Docker Hub, not for a registry`,
      `write \`${registry === "docker.io" ? "" : `${registry}#`}${name}\``,
    );
  }
}

// No runtime has a way to escape these in a mount.
function checkOwnMounts({ recipe, settings }: Job): void {
  const { model, container, "logs-dir": logs, "cache-dir": caches } = settings;
  const mountsModel =
    model.path?.startsWith("/") &&
    !isMounted(model.path, container?.mounts ?? []);
  const folders: [Path, string | undefined][] = [
    [["model", "path"], mountsModel ? model.path : undefined],
    [["logs-dir"], typeof logs === "object" ? logs.expand : logs],
    [["cache-dir"], typeof caches === "object" ? caches.expand : caches],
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
