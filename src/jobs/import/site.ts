// What ties a recipe to its site: the weights, the image and Slurm's options.
import { posix } from "node:path";
import { refuse } from "../../diagnostics/diagnostic.js";
import { toData } from "../../recipe/tree.js";
import { OWNED, OWNED_BY_SRUN } from "../targets/slurm/check.js";
import type { Cluster } from "./cluster.js";
import { importCodes } from "./codes.js";
import { takeFlag } from "./flags.js";
import { unlessEmpty, type Data, type DataMap } from "./layout.js";
import type { Notes } from "./notes.js";
import { type Section, type Setting } from "./section.js";
import type { Engines } from "./topology.js";

/** Options that are keys of `slurm` in a recipe. */
const SLURM_KEYS = new Map([
  ["time", "time-limit"],
  ["partition", "partition"],
  ["account", "account"],
]);

/** Takes `served-model-name` out of the engines' flags. */
export function modelOf(
  root: Section,
  engines: readonly Engines[],
  file: string,
  notes: Notes,
): DataMap {
  const path = root.section("model").take("path")?.text().replace(/^hf:/, "");
  const served = engines
    .toReversed()
    .flatMap(({ flags }) => takeFlag(flags, "served-model-name") ?? [])
    .flatMap(({ setting }) => setting.items().map((item) => item.text()));
  const name = served[0] ?? (path && nameOfWeights(path));
  if (!name) {
    const message = "the recipe names no model";
    refuse(importCodes["not-importable"], file, message, "add `model.path`");
  }
  if (new Set(served).size > 1) {
    notes.add("served-model-name", `only \`${name}\` is kept`);
  }
  if (path && !path.includes("/")) {
    const reason = `\`${path}\` looks like a site's alias: put the weights' path there, or submit with MODEL_DIR`;
    notes.add("model.path", reason);
  }
  return { name, path: path === name && path.includes("/") ? undefined : path };
}

function nameOfWeights(path: string): string {
  return posix.isAbsolute(path) ? posix.basename(path) : path;
}

export function containerOf(
  root: Section,
  cluster: Cluster,
  notes: Notes,
): DataMap | undefined {
  const image = imageOf(root, cluster, notes);
  const mounts = mountsOf(root, notes);
  const hasRuntime = (cluster.runtime ?? "none") !== "none";
  if (image && !hasRuntime) {
    const own = cluster.runtime ? "" : ", and remove `runtime: none` here";
    const reason = `kept but unused, since the cluster has no runtime: set \`container.runtime\` there${own}`;
    notes.add("model.container", reason);
  }
  const lacksImage = hasRuntime && !image && !cluster.hasImage;
  if (lacksImage) {
    notes.add("model.container", "missing, so the job runs without one");
  }
  // An image needs a runtime beside it, and a runtime an image.
  const isBare = lacksImage || (image && !cluster.runtime);
  return unlessEmpty({
    runtime: isBare ? "none" : undefined,
    image,
    mounts: mounts.length > 0 ? mounts : undefined,
  });
}

function imageOf(
  root: Section,
  cluster: Cluster,
  notes: Notes,
): string | undefined {
  const typed = root.section("model").take("container")?.text() || undefined;
  if (!typed || /[/:#]|\.(?:sqsh|sif)$/.test(typed)) return typed;
  const identity = root.section("identity").section("container");
  const known = identity.take("image")?.text();
  const alias = `\`${typed}\` looks like a site's alias`;
  if (known || cluster.hasImage) {
    const other = known ? "`identity.container.image`" : "the cluster's image";
    notes.add("model.container", `${alias}, so ${other} is used`);
    return known;
  }
  notes.add(
    "model.container",
    `${alias}: put the image in \`container.image\``,
  );
  return typed;
}

function mountsOf(root: Section, notes: Notes): string[] {
  const listed = root.take("extra_mount")?.items() ?? [];
  const mapped = root.section("container_mounts").takeAll();
  return [
    ...listed.map((mount) => mount.text()),
    ...mapped.map((mount) => `${mount.key}:${mount.text()}`),
  ].filter((mount) => {
    const isPlain = /^\/[^${},]*$/.test(mount);
    if (!isPlain) notes.add(mount, "dropped, since mounts take absolute paths");
    return isPlain;
  });
}

export function slurmOf(
  root: Section,
  hasPyxis: boolean,
  notes: Notes,
): DataMap | undefined {
  const slurm = root.section("slurm");
  const keys: Record<string, Data | undefined> = {
    partition: slurm.take("partition")?.text(),
    account: slurm.take("account")?.text(),
    "time-limit": slurm.take("time_limit")?.text(),
  };
  const sbatch = optionsIn(root.section("sbatch_directives"));
  for (const [option, key] of SLURM_KEYS) {
    const setting = sbatch.get(option);
    if (!setting) continue;
    if (keys[key]) notes.add(setting.name, `replaces \`slurm.${key}\``);
    keys[key] = unquoted(setting.text());
    sbatch.delete(option);
  }
  const srun = optionsIn(root.section("srun_options"));
  for (const [option, { name }] of srun) {
    if (hasPyxis || !/^(?:no-)?container-/.test(option)) continue;
    notes.add(name, "dropped, since the job does not run under Pyxis");
    srun.delete(option);
  }
  return unlessEmpty({
    ...keys,
    options: allowedOptions(sbatch, OWNED, notes),
    "srun-options": allowedOptions(srun, { ...OWNED, ...OWNED_BY_SRUN }, notes),
  });
}

function optionsIn(section: Section): Map<string, Setting> {
  const spell = (key: string): string =>
    key.replace(/^--/, "").replaceAll("_", "-");
  return new Map(section.takeAll().map((one) => [spell(one.key), one]));
}

function allowedOptions(
  options: ReadonlyMap<string, Setting>,
  owned: object,
  notes: Notes,
): DataMap | undefined {
  const kept = new Map<string, Data>();
  for (const [option, setting] of options) {
    const data = toData(setting.tree);
    if (Object.hasOwn(owned, option)) {
      notes.add(setting.name, "dropped, since the plan decides this option");
    } else if (typeof data === "boolean") kept.set(option, data);
    else kept.set(option, unquoted(setting.text()) || true);
  }
  return unlessEmpty(Object.fromEntries(kept));
}

/** srt-slurm pastes a value into its script, so the value brings its own quotes. */
function unquoted(text: string): string {
  return /^(?:'[^']*'|"[^"]*")$/.test(text) ? text.slice(1, -1) : text;
}
