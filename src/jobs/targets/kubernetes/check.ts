import { environmentOf } from "../../../engines/environment.js";
import { flagOf, readText } from "../../../engines/flags/flag.js";
import { downloadFolder, filesRead } from "../../../engines/paths.js";
import { plural } from "../../../formats/plain.js";
import { recipeCodes } from "../../../recipe/codes.js";
import type { Recipe } from "../../../recipe/recipe.js";
import { isSecretName } from "../../../recipe/secrets.js";
import { pathText, type Path, type Tree } from "../../../recipe/tree.js";
import { serviceCodes } from "../../../services/codes.js";
import { commandsOf } from "../../../services/service.js";
import type { Word } from "../../../services/word.js";
import type { Job } from "../../load.js";
import type { Draft, JobPlan } from "../../plan/types.js";
import { kubernetesCodes } from "./codes.js";
import { OWNERS, foreignKeysOf, kubernetesOf } from "./keys.js";
import { crossesPods } from "./plan/pods.js";
import { isDownloaded, isOnVolume } from "./plan/weights.js";
import { POD_FIELDS } from "./plan/words.js";
import { IMAGE } from "./schema.js";

const FOREIGN = kubernetesCodes["not-on-kubernetes"];

export function checkKubernetes({ job, plan }: Draft): void {
  checkKeys(job.recipe);
  checkImage(job);
  checkExposure(job);
  if (!plan) return;
  checkRouterImages(job, plan);
  checkRdma(job, plan);
  checkWeights(job, plan);
  checkExpansions(job.recipe, plan);
}

function checkKeys(recipe: Recipe): void {
  for (const { path, reason, instead } of foreignKeysOf(recipe).refused) {
    const removal = "remove it, or set it to `null` if it is inherited";
    recipe.report(
      FOREIGN,
      path,
      `\`${pathText(path)}\` means nothing on Kubernetes: ${reason}`,
      instead ? `${instead}. Then ${removal}` : removal,
      { key: true },
    );
  }
  const names = [
    ...Object.keys(POD_FIELDS),
    "LWS_LEADER_ADDRESS",
    "LWS_WORKER_INDEX",
    // The device plugin's. Another value would give a pod the GPUs of others.
    "NVIDIA_VISIBLE_DEVICES",
  ];
  for (const owner of [[], ...OWNERS.map((key) => [key])]) {
    for (const name of names.filter((n) => recipe.has([...owner, "env", n]))) {
      recipe.report(
        serviceCodes["owned-setting"],
        [...owner, "env", name],
        `Kubernetes sets \`${name}\` for each pod`,
        "remove it",
        { key: true },
      );
    }
  }
}

function checkImage({ recipe, settings }: Job): void {
  const path = ["container", "image"];
  const image = settings.container?.image;
  if (!recipe.isValid(path)) return;
  if (image === undefined) {
    recipe.report(
      recipeCodes["missing-key"],
      ["cluster"],
      "`container.image` is missing, and a pod needs one",
      "add it here or in the cluster",
    );
  } else if (!IMAGE.test(image) || /\.(?:sif|sqsh|squashfs)$/.test(image)) {
    recipe.report(
      recipeCodes["bad-value"],
      path,
      `Kubernetes cannot pull \`${image}\``,
      "name the image as `docker pull` does",
    );
  }
}

function checkExposure({ recipe, settings, roles, engine }: Job): void {
  const { expose } = kubernetesOf(settings);
  const isOpen = roles.some(({ role, flags, settings: own }) => {
    const variable =
      engine.name === "vllm" &&
      environmentOf(recipe, [], [role]).has("VLLM_API_KEY") &&
      (own.env?.VLLM_API_KEY ?? settings.env?.VLLM_API_KEY);
    // An optional key of the Secret may be absent.
    const isSet =
      typeof variable === "object" ? !variable.expand.endsWith("-}") : variable;
    return role !== "prefill" && !readText(flagOf(flags, "api-key")) && !isSet;
  });
  if (expose === "cluster" || !isOpen) return;
  recipe.report(
    kubernetesCodes["open-service"],
    ["kubernetes", "expose"],
    `the engines ask for no API key, so anyone who reaches the ${expose.replace("-", " ")} could use them`,
    'add `api-key: {expand: "${API_KEY}"}` to their `args`, or `open-service` to `allow` if something else guards them',
  );
}

function checkRouterImages({ recipe }: Job, { kubernetes }: JobPlan): void {
  if (!recipe.isValid(["kubernetes", "images"])) return;
  for (const program of kubernetes?.lackImages ?? []) {
    recipe.report(
      recipeCodes["missing-key"],
      ["router-version"],
      `this is no release, so the image of ${program} is not known`,
      `add \`kubernetes.images.${program}\``,
    );
  }
}

function checkRdma({ recipe, settings }: Job, { shapes }: JobPlan): void {
  const shape = shapes.find(crossesPods);
  if (!shape || kubernetesOf(settings)["rdma-resource"]) return;
  if (!recipe.isValid(["kubernetes", "rdma-resource"])) return;
  const what =
    shape.role === "aggregated"
      ? `the ${shape.span} pods of an engine would exchange every layer's tensors`
      : "prefill would send the KV cache to decode";
  recipe.report(
    kubernetesCodes["no-rdma"],
    [shape.role],
    `${what} over TCP, since pods share no NVLink and these have no RDMA`,
    "set `kubernetes.rdma-resource`, such as `rdma/ib`. If pods get RDMA in another way, give `no-rdma` a reason under `allow`",
  );
}

function checkWeights(job: Job, { model, nodes }: JobPlan): void {
  const { recipe, settings } = job;
  const volume = kubernetesOf(settings)["model-volume"];
  if (!recipe.isValid(["model"], ["kubernetes", "model-volume"])) return;
  const report = (path: Path, message: string, hint: string): void =>
    recipe.report(kubernetesCodes["no-model-volume"], path, message, hint);
  const fix = volume
    ? `name a path under \`${volume.mount}\``
    : "set `kubernetes.model-volume`";
  const files = [
    ...(isDownloaded(job)
      ? []
      : [{ file: model.path, path: ["model", "path"] }]),
    ...job.roles.flatMap(({ flags }) => filesRead(flags)),
  ];
  for (const { file, path } of files) {
    if (isOnVolume(volume, file)) continue;
    report(
      path,
      `no volume of the pods holds \`${file}\``,
      `${fix}. If the image holds it, give \`no-model-volume\` a reason under \`allow\``,
    );
  }
  if (!isDownloaded(job) || nodes === 1) return;
  const message = `each of ${plural(nodes, "pod")} would download the model whenever it starts`;
  if (!volume) return report(["model", "name"], message, fix);
  for (const { role, flags } of job.roles) {
    const folder = downloadFolder(flags, environmentOf(recipe, [], [role]));
    if (folder && !isOnVolume(volume, folder.file))
      return report(folder.path, message, `remove it, or ${fix}`);
  }
}

/** A Secret is all that can fill one in, and Kubernetes has no defaults. */
function checkExpansions(recipe: Recipe, plan: JobPlan): void {
  if (plan.expanded.all.length === 0) return;
  const reported = new Set<string>();
  const check = (word: Word, isVariable: boolean): void => {
    for (const part of typeof word === "string" ? [] : word) {
      if (typeof part === "string" || !("variable" in part)) continue;
      const { variable: name, shown, fallback } = part;
      if (shown !== undefined || reported.has(name)) continue;
      const isSecret =
        isSecretName(name) || plan.expanded.secret.includes(name);
      const isOptional =
        isVariable && word.length === 1 && /^:?-$/.test(fallback ?? "");
      if (isSecret && (fallback === undefined || isOptional)) continue;
      reported.add(name);
      recipe.report(
        FOREIGN,
        pathOf(recipe.tree, new RegExp(`\\$\\{${name}\\b`)) ?? [],
        isSecret
          ? `Kubernetes cannot give \`${name}\` a default here`
          : `no shell submits a pod, so nothing would fill in \`${name}\``,
        isSecret
          ? `write \`\${${name}}\`, and put it in the Secret`
          : "write the value itself. A name that ends in `KEY`, `TOKEN`, `SECRET` or `PASSWORD` is read from a Secret",
      );
    }
  };
  for (const { argv, env } of commandsOf(plan.services)) {
    for (const word of argv.flat()) check(word, false);
    for (const { value } of env) check(value, true);
  }
}

/** Of the first `expand` that matches, outside the keys that no pod reads. */
function pathOf(
  tree: Tree,
  pattern: RegExp,
  path: Path = [],
): Path | undefined {
  if (path[0] === "logs-dir" || path[0] === "cache-dir") return undefined;
  if (tree.kind === "scalar")
    return path.at(-1) === "expand" && pattern.test(tree.text)
      ? path
      : undefined;
  const children: [string | number, Tree][] =
    tree.kind === "list"
      ? [...tree.items.entries()]
      : [...tree.entries].map(([key, { value }]) => [key, value]);
  return children
    .map(([key, child]) => pathOf(child, pattern, [...path, key]))
    .find(Boolean);
}
