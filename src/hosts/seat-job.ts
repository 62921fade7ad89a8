// `job:` in a seat. What the job's engine has becomes the weakest layer of the host's recipe.
import { readImage } from "../engines/image.js";
import { recipeCodes } from "../recipe/codes.js";
import { Recipe } from "../recipe/recipe.js";
import {
  childOf,
  isNull,
  treeAt,
  treeOf,
  withOnly,
  type MapTree,
  type Path,
  type Tree,
} from "../recipe/tree.js";
import { hostCodes } from "./codes.js";

/** One engine of a job, in a seat's terms. */
export interface SeatJob {
  readonly model: { name: string; path?: string; config?: Tree };
  /** Undefined where Docker could not pull the job's. */
  readonly image: string | undefined;
  readonly version: string | undefined;
  readonly args: Readonly<Record<string, unknown>>;
  readonly env: Readonly<Record<string, unknown>>;
  readonly engines: number;
  /** The job's own flags. */
  readonly pin: number | undefined;
  readonly utilization: string | undefined;
  /** On each GPU: the pin, else the estimate. */
  readonly kvBytes: number | undefined;
}

/** Of the job that a setting names. Undefined after a reported fault. */
export type SeatJobs = (recipe: Recipe, path: Path) => SeatJob | undefined;

export function withJobs(own: Recipe, jobs: SeatJobs): Recipe {
  const seats = childOf(own.tree, "seats");
  const paths = [...(seats?.kind === "map" ? seats.entries.keys() : [])].map(
    (name) => ["seats", name],
  );
  if (!paths.some((path) => own.has([...path, "job"]))) return own;

  const [below, above, lost]: [MapTree[], MapTree[], Path[]] = [[], [], []];
  for (const path of paths) {
    const text = (key: string): string | undefined =>
      textAt(own, [...path, key]);
    const place = own.placeOf([...path, "job"]);
    const hasJob = own.has([...path, "job"]) && text("kind") !== "container";
    // A retired seat's job may be gone.
    const isRead = hasJob && text("state") !== "retired";
    const job = isRead ? jobs(own, [...path, "job"]) : undefined;
    if (job) checkWhole(own, path, job, paths);
    else if (isRead) lost.push([...path, "image"], [...path, "model"]);
    // Every seat has one, since the first layer decides their order.
    const keys = job ? keysOf(own, path, job) : {};
    below.push(withOnly(own.tree, path, treeOf(keys, place)));

    if (!hasJob || text("kv-cache")?.toLowerCase() !== "job") continue;
    const at = [...path, "kv-cache"];
    if (job && !job.kvBytes) reportUnknownCache(own, at);
    if (!job?.kvBytes) lost.push(at);
    const pin = treeOf(job?.kvBytes ?? null, own.placeOf(at));
    above.push(withOnly(own.tree, at, pin));
  }
  const layers = [...below, ...own.layers, ...above];
  const recipe = new Recipe(own.name, own.file, layers, own.log);
  for (const path of lost) recipe.discard(path);
  return recipe;
}

function textAt(recipe: Recipe, path: Path): string | undefined {
  const tree = treeAt(recipe.tree, path);
  return tree?.kind === "scalar" && !isNull(tree) ? tree.text : undefined;
}

function keysOf(own: Recipe, path: Path, job: SeatJob): object {
  const { model, image, version, args, env, pin, utilization } = job;
  const cache = treeAt(own.tree, [...path, "kv-cache"]);
  const isPinned = cache ? !isNull(cache) : pin !== undefined;
  const stack = textAt(own, [...path, "stack"]) ?? "";
  // A job starts `vllm serve` itself, whatever its image would.
  const needsEntrypoint =
    !readImage(image)?.stock && !own.has(["stacks", stack, "compose"]);
  return {
    model,
    args,
    env,
    "kv-cache": pin,
    "gpu-memory-utilization": isPinned ? undefined : utilization,
    ...(image &&
      !own.has([...path, "image"]) && {
        image,
        "vllm-version": version,
        "service-options": needsEntrypoint
          ? { entrypoint: ["vllm", "serve"] }
          : undefined,
      }),
  };
}

function checkWhole(
  own: Recipe,
  path: Path,
  { engines }: SeatJob,
  seats: readonly Path[],
): void {
  const name = textAt(own, [...path, "job"]);
  const copies = seats.filter((at) => textAt(own, [...at, "job"]) === name);
  if (copies.length >= engines) return;
  own.report(
    hostCodes["part-of-job"],
    [...path, "job"],
    `\`${name}\` has ${engines} engines behind a router, and this host would run ${copies.length}`,
    "a seat is one engine: add a seat for each, or give `part-of-job` a reason under `allow`",
  );
}

function reportUnknownCache(own: Recipe, path: Path): void {
  own.report(
    recipeCodes["bad-value"],
    path,
    "the job has no pin, and its KV cache cannot be estimated",
    "give the job `gpu` and `model.config`, or write the `N tokens` that its engine logged",
  );
}
