import { listed } from "../../formats/plain.js";
import type { FrontEnd } from "../../frontends/frontend.js";
import { FRONT_ENDS } from "../../frontends/index.js";
import { pathText } from "../../recipe/tree.js";
import { jobCodes } from "../codes.js";
import type { Job } from "../load.js";
import { hasWholeRoleSet } from "../plan/shape.js";

const KINDS: readonly FrontEnd<Job["settings"]>[] = FRONT_ENDS;

export function checkRouterKind(job: Job): void {
  const { recipe, frontEnd, roles } = job;
  if (!recipe.isSound(["router", "kind"])) return;
  frontEnd.check?.(job);
  for (const other of KINDS)
    if (other !== frontEnd) checkForeignKeys(job, other);

  const refusal = hasWholeRoleSet(job) && frontEnd.refusal?.(roles);
  if (!refusal) return;
  const able = KINDS.filter((other) => !other.refusal?.(roles));
  recipe.report(
    jobCodes["bad-router"],
    ["router", "kind"],
    `with \`kind: ${frontEnd.kind}\`, ${refusal}`,
    `use ${listed(
      able.map(({ kind }) => `\`${kind}\``),
      "or",
    )}`,
  );
}

function checkForeignKeys(
  { recipe, frontEnd }: Job,
  owner: FrontEnd<Job["settings"]>,
): void {
  for (const section of ["job", "router"] as const) {
    for (const key of Object.keys(owner.keys[section])) {
      const path = section === "job" ? [key] : [section, key];
      // A key that is inherited from below the choice of router is meant for other jobs.
      const isOwn =
        recipe.has(path) &&
        recipe.layerOf(path) >= recipe.layerOf(["router", "kind"]);
      if (!isOwn || key in frontEnd.keys[section]) continue;
      recipe.report(
        jobCodes["other-router-setting"],
        path,
        `\`${pathText(path)}\` is a key of \`${owner.kind}\`, and the job's router is \`${frontEnd.kind}\``,
        "remove it, or change `router.kind`",
        { key: true },
      );
    }
  }
}
