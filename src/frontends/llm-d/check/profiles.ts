import type { Path } from "../../../recipe/tree.js";
import { eppCodes } from "../codes.js";
import { isKind, reportDangling, type Plugin, type Router } from "./router.js";

const CONFLICT = eppCodes["epp-conflict"];
const IGNORED = eppCodes["ignored-epp-setting"];

export interface Profile {
  readonly name: string;
  readonly path: Path;
  /** Its plugins, as far as they exist. */
  readonly plugins: readonly Plugin[];
  /** Whether every reference led to a plugin of a known type. */
  readonly isWhole: boolean;
}

/** The profiles that EPP would build. With none given, it makes one of all that can be in one. */
export function checkProfiles(router: Router): Profile[] {
  const { config, plugins } = router;
  const given = (config.schedulingProfiles ?? []).map(
    ({ name, plugins: uses }, index) => {
      const path = ["schedulingProfiles", index];
      const found = uses.map((use, at) =>
        checkUse(router, [...path, "plugins", at], use),
      );
      const isWhole = found.every((plugin) => plugin?.spec);
      return {
        name,
        path,
        plugins: found.filter((p) => p !== undefined),
        isWhole,
      };
    },
  );
  const implied = {
    name: "default",
    path: ["plugins"],
    plugins: plugins.filter(isStep),
    isWhole: true,
  };
  const profiles = given.length > 0 ? given : [implied];
  for (const profile of profiles) checkProfile(router, profile, profiles);
  checkHandlers(router, profiles);
  return profiles;
}

function isStep(plugin: Plugin): boolean {
  return ["filter", "scorer", "picker"].some((kind) => isKind(plugin, kind));
}

function checkUse(
  router: Router,
  path: Path,
  {
    pluginRef: name,
    weight,
  }: { pluginRef: string; weight?: number | undefined },
): Plugin | undefined {
  const { recipe, plugins, byName } = router;
  const plugin = byName.get(name) ?? impliedStep(router, name);
  if (!plugin)
    reportDangling(
      router,
      [...path, "pluginRef"],
      name,
      plugins.filter(isStep),
    );
  else if (plugin.spec && !isStep(plugin)) {
    const message = `\`${name}\` is no filter, scorer or picker, so a profile ignores it`;
    recipe.report(
      IGNORED,
      [...path, "pluginRef"],
      message,
      "remove it from the profile",
    );
  } else if (plugin.spec && weight !== undefined && !isKind(plugin, "scorer")) {
    const message = `\`${name}\` is no scorer, so its weight is ignored`;
    recipe.report(IGNORED, [...path, "weight"], message, "remove the weight");
  }
  return plugin;
}

// EPP adds these two to a configuration that lacks them.
function impliedStep(
  { plugins, types }: Router,
  name: string,
): Plugin | undefined {
  const isImplied =
    name === "utilization-detector" ||
    (name === "max-score-picker" && !plugins.some((p) => isKind(p, "picker")));
  if (!isImplied) return undefined;
  return {
    name,
    type: name,
    index: -1,
    parameters: {},
    spec: types.get(name),
  };
}

function checkProfile(
  { recipe }: Router,
  profile: Profile,
  all: Profile[],
): void {
  const { name, path, plugins } = profile;
  if (all.find((other) => other.name === name) !== profile) {
    const message = `two profiles are named \`${name}\``;
    recipe.report(CONFLICT, [...path, "name"], message, "rename or remove one");
  }
  const [first, second] = plugins.filter((plugin) => isKind(plugin, "picker"));
  if (first && second) {
    const message = `profile \`${name}\` has two pickers, \`${first.name}\` and \`${second.name}\``;
    recipe.report(CONFLICT, [...path, "name"], message, "keep one");
  }
}

export function handlersOf({ plugins }: Router): Plugin[] {
  return plugins.filter((plugin) => isKind(plugin, "profile-handler"));
}

function checkHandlers(router: Router, profiles: Profile[]): void {
  const { recipe, plugins } = router;
  const [handler, second] = handlersOf(router);
  if (handler && second) {
    const message = `there are two profile handlers, \`${handler.name}\` and \`${second.name}\``;
    recipe.report(
      CONFLICT,
      ["plugins", second.index, "type"],
      message,
      "keep one",
    );
    return;
  }
  if (profiles.length < 2 || !plugins.every(({ spec }) => spec)) return;
  if (handler && handler.type !== "single-profile-handler") return;
  recipe.report(
    CONFLICT,
    handler ? ["plugins", handler.index, "type"] : ["schedulingProfiles"],
    `there are ${profiles.length} profiles, but ${handler ? `\`${handler.type}\` runs only one` : "no profile handler to choose among them"}`,
    "for prefill and decode, use a `disagg-profile-handler` with a decider",
  );
}
