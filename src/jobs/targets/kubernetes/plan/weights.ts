// Where a pod gets the model from.
import { posix } from "node:path";
import type { Service } from "../../../../services/service.js";
import { wordText } from "../../../../services/word.js";
import type { Job } from "../../../load.js";
import { kubernetesOf } from "../keys.js";
import type { KubernetesSettings } from "../schema.js";

/** Those that move the Hub's cache, the strongest first. */
const CACHES = ["HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "HF_HOME"];

/** Any other `model.path` names a model of the Hub. */
export function isDownloaded({ settings }: Job): boolean {
  return !settings.model.path?.startsWith("/");
}

export function isOnVolume(
  volume: KubernetesSettings["model-volume"],
  path: string,
): boolean {
  if (!volume) return false;
  return posix.join(path, "/").startsWith(posix.join(volume.mount, "/"));
}

/** The recipe's own choice of the folder that downloads go to. */
export function cacheOf({
  command,
}: Service): { name: string; path: string } | undefined {
  const [set] = CACHES.flatMap((name) =>
    command.env.filter((variable) => variable.name === name),
  );
  return set && { name: set.name, path: wordText(set.value) };
}

/** Whether an engine downloads into the volume, or has a variable that points there. */
export function writesVolume(job: Job, { command }: Service): boolean {
  const volume = kubernetesOf(job.settings)["model-volume"];
  return (
    isDownloaded(job) ||
    command.env.some(({ value }) => isOnVolume(volume, wordText(value)))
  );
}
