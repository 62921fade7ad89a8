// Whether a job's engine and router go together, and the keys that belong to others.
import { checkVersion } from "../../engines/check-version.js";
import { ENGINES } from "../../engines/index.js";
import { listed } from "../../formats/plain.js";
import type { FrontEnd } from "../../frontends/frontend.js";
import { FRONT_ENDS } from "../../frontends/index.js";
import { recipeCodes } from "../../recipe/codes.js";
import { pathText, type Path } from "../../recipe/tree.js";
import { jobCodes } from "../codes.js";
import type { Job } from "../load.js";
import { hasWholeRoleSet } from "../plan/shape.js";

const KINDS: readonly FrontEnd<Job["settings"]>[] = FRONT_ENDS;
const KIND = ["router", "kind"];

export function checkEngineAndRouter(job: Job): void {
  const { recipe, frontEnd } = job;
  if (!recipe.isValid(["engine"])) return;
  checkEngineKeys(job);
  checkEngineVersion(job);
  if (!recipe.isValid(KIND)) return;
  checkRouterKeys(job);
  const refusal = refusalOf(frontEnd, job);
  if (!refusal) return frontEnd.check?.(job);
  const able = KINDS.filter((other) => !refusalOf(other, job));
  recipe.report(
    jobCodes["bad-router"],
    KIND,
    `with \`kind: ${frontEnd.kind}\`, ${refusal}`,
    `use ${kindsText(able, "or")}`,
  );
}

function refusalOf(
  frontEnd: (typeof KINDS)[number],
  job: Job,
): string | undefined {
  if (!frontEnd.engines.includes(job.engine.name))
    return `nothing would speak to the engine \`${job.engine.name}\``;
  return hasWholeRoleSet(job) ? frontEnd.refusal?.(job) : undefined;
}

function kindsText(kinds: typeof KINDS, joiner: "and" | "or"): string {
  return listed(
    kinds.map(({ kind }) => `\`${kind}\``),
    joiner,
  );
}

/** A key that is inherited from below a choice is meant for other jobs. */
function isSetWith({ recipe }: Job, path: Path, choice: Path): boolean {
  return recipe.has(path) && recipe.layerOf(path) >= recipe.layerOf(choice);
}

function checkRouterKeys(job: Job): void {
  const { recipe, frontEnd } = job;
  const choice = recipe.has(KIND) ? KIND : ["engine"];
  for (const section of ["job", "router"] as const) {
    const keys = new Set(KINDS.flatMap((k) => Object.keys(k.keys[section])));
    for (const key of keys) {
      const path = section === "job" ? [key] : [section, key];
      if (key in frontEnd.keys[section] || !isSetWith(job, path, choice))
        continue;
      const owners = KINDS.filter((kind) => key in kind.keys[section]);
      recipe.report(
        jobCodes["other-router-setting"],
        path,
        `\`${pathText(path)}\` is a key of ${kindsText(owners, "and")}, and the job's router is \`${frontEnd.kind}\``,
        "remove it, or change `router.kind`",
        { key: true },
      );
    }
  }
}

function checkEngineKeys(job: Job): void {
  const { recipe, engine, roles } = job;
  for (const other of ENGINES.filter(({ name }) => name !== engine.name)) {
    const paths = [
      ...Object.keys(other.keys.job).map((key) => [key]),
      ...roles.flatMap(({ role }) => other.roleKeys.map((key) => [role, key])),
    ];
    for (const path of paths.filter((p) => isSetWith(job, p, ["engine"]))) {
      recipe.report(
        jobCodes["other-engine-setting"],
        path,
        `\`${pathText(path)}\` is a key of \`${other.name}\`, and the job's engine is \`${engine.name}\``,
        "remove it, or change `engine`",
        { key: true },
      );
    }
  }
}

function checkEngineVersion({ recipe, engine, settings }: Job): void {
  const [general, own] = [
    settings["engine-version"],
    engine.versionOf(settings, undefined),
  ];
  if (general && own && general !== own) {
    recipe.report(
      recipeCodes["conflicting-keys"],
      ["engine-version"],
      `the engine's version is given twice, as \`${general}\` and as \`${own}\``,
      `remove \`${engine.name}-version\`, or set it to \`null\` if it is inherited`,
    );
    return;
  }
  const { runtime, image } = settings.container ?? {};
  checkVersion(recipe, {
    engine,
    image: {
      text: runtime === "none" ? undefined : image,
      path: ["container", "image"],
    },
    stated: {
      text: general ?? own,
      path: [own ? `${engine.name}-version` : "engine-version"],
    },
    hintFor: (other) =>
      `set \`engine: ${other}\`, or give this job another \`container.image\``,
  });
}
