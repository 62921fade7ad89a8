// Rules that no engine gives before it has its GPUs: across roles, and against the workloads.
import type { Focus } from "../../recipe/recipe.js";
import type { Path } from "../../recipe/tree.js";
import { workloadsOf } from "../../services/workload.js";
import type { Deployment } from "../engine.js";
import { flagOf } from "../flags/flag.js";
import type { Role } from "../role.js";
import { checkAnswers } from "./answers.js";
import { dispatchFindings, queueFindings } from "./dispatch.js";
import { handOverFindings } from "./hand-over.js";
import { requestFindings } from "./requests.js";
import type { Finding, Load, ResolvedRole } from "./resolved.js";

export type { ResolvedRole } from "./resolved.js";

/** `roles` are those of `Engine.resolve`, with whatever the engine itself has said laid over them. */
export function checkSharedRules(
  job: Deployment,
  roles: readonly ResolvedRole[],
  peak: number,
): void {
  const load = loadOf(job, peak);
  const [prefill, decode] = ["prefill", "decode"].map((name) =>
    roles.find(({ shape }) => shape.role === name),
  );
  const findings = [
    ...roles.flatMap((role) => {
      const cap = role.requestCap?.at;
      const isStated = Boolean(cap && placeOf(job, role.shape.role, cap));
      return [
        ...requestFindings(role, load, isStated),
        ...dispatchFindings(role, load),
        ...queueFindings(role),
      ];
    }),
    ...(prefill && decode ? handOverFindings(prefill, decode) : []),
  ];
  for (const finding of findings) report(job, finding);
  checkAnswers(job);
}

function loadOf({ recipe, settings }: Deployment, peak: number): Load {
  const all = workloadsOf(recipe, settings).map((one) => one.settings);
  const prompts = all.map(({ isl }) => isl ?? Infinity);
  return {
    points: all.flatMap(({ concurrency }) => concurrency),
    peak: all.length > 0 ? peak : 0,
    longestPrompt: all.length > 0 ? Math.max(...prompts) : undefined,
  };
}

interface Place {
  readonly path: Path;
  readonly focus?: Focus;
}

/** Undefined where the recipe does not set it. */
function placeOf(
  { recipe, roles }: Deployment,
  role: Role,
  at: string,
): Place | undefined {
  const flags = roles.find((input) => input.role === role)?.flags ?? [];
  const path = [
    [role, at],
    [role, "env", at],
    ["env", at],
  ].find((one) => recipe.has(one));
  return flagOf(flags, at) ?? (path && { path });
}

function report(
  job: Deployment,
  { code, roles, at, message, hint }: Finding,
): void {
  const { recipe } = job;
  const places = roles
    .flatMap((role) => placeOf(job, role, at) ?? [])
    .sort((a, b) => recipe.layerOf(a.path) - recipe.layerOf(b.path));
  const { path = roles.slice(-1), focus } = places.at(-1) ?? {};
  recipe.report(code, path, message, hint, focus);
}
