// Where a pod gets the model from.
import { CACHES, isLocalPath, isUnder } from "../../../../engines/paths.js";
import type { Service } from "../../../../services/service.js";
import { wordText } from "../../../../services/word.js";
import type { Job } from "../../../load.js";
import { kubernetesOf } from "../keys.js";
import type { KubernetesSettings } from "../schema.js";

/** Any other `model.path` names a model of the Hub. */
export function isDownloaded({ settings }: Job): boolean {
  return !isLocalPath(settings.model.path ?? "");
}

export function isOnVolume(
  volume: KubernetesSettings["model-volume"],
  path: string,
): boolean {
  return volume !== undefined && isUnder(volume.mount, path);
}

/** Whether the recipe chooses the Hub's cache itself. */
export function movesCache({ command }: Service): boolean {
  return command.env.some(({ name }) => CACHES.includes(name));
}

/** Whether an engine downloads into the volume, or has a variable that points there. */
export function writesVolume(job: Job, { command }: Service): boolean {
  const volume = kubernetesOf(job.settings)["model-volume"];
  return (
    isDownloaded(job) ||
    command.env.some(({ value }) => isOnVolume(volume, wordText(value)))
  );
}
