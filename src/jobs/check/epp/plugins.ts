import { nearest } from "../../../diagnostics/suggest.js";
import { listed } from "../../../text/plain.js";
import { eppCodes } from "../codes.js";
import { routerRelease, type PluginType } from "./plugin-types.js";
import { parameterOf, type Plugin, type Router } from "./router.js";
import { checkShape } from "./shape.js";

const EXPERIMENTAL = "--allow-experimental-plugins";

/** `eppArgs` are the job's own words for EPP's command line. */
export function checkPlugins(router: Router, eppArgs: readonly string[]): void {
  const allowsExperiments = eppArgs.some((word) =>
    word.startsWith(EXPERIMENTAL),
  );
  for (const plugin of router.plugins) {
    const { spec, type, index } = plugin;
    checkName(router, plugin);
    if (spec) checkParameters(router, plugin, spec);
    else reportUnknownType(router, plugin);
    if (spec?.experimental && !allowsExperiments) {
      router.recipe.report(
        eppCodes["unknown-plugin"],
        ["plugins", index, "type"],
        `\`${type}\` is experimental, and EPP refuses it unless told otherwise`,
        `add \`${EXPERIMENTAL}\` to \`router.epp-args\``,
      );
    }
  }
}

function checkName({ recipe, byName }: Router, plugin: Plugin): void {
  const { name, index } = plugin;
  if (byName.get(name) === plugin) return;
  const key = recipe.has(["plugins", index, "name"]) ? "name" : "type";
  recipe.report(
    eppCodes["epp-conflict"],
    ["plugins", index, key],
    `two plugins are named \`${name}\``,
    "remove one, or give it a `name` of its own",
  );
}

function reportUnknownType(router: Router, { type, index }: Plugin): void {
  const { recipe, release, version } = router;
  const meant = nearest(type, release.types.keys());
  const ending = type.slice(type.lastIndexOf("-"));
  const alike = [...release.types.keys()].filter((t) => t.endsWith(ending));
  const hint = routerRelease("main").types.has(type)
    ? "later routers have it: set `router-version` to the one that you run"
    : meant
      ? `did you mean \`${meant}\`?`
      : `use one of: ${(alike.length > 0 ? alike : [...release.types.keys()]).join(", ")}`;
  const message = `router ${version} has no plugin type \`${type}\``;
  recipe.report(
    eppCodes["unknown-plugin"],
    ["plugins", index, "type"],
    message,
    hint,
  );
}

function checkParameters(
  router: Router,
  plugin: Plugin,
  spec: PluginType,
): void {
  const { recipe } = router;
  const { type, index, parameters } = plugin;
  const path = ["plugins", index, "parameters"];
  const keys = Object.keys(parameters).map((key) => `\`${key}\``);
  if (spec.parameters)
    checkShape(router, path, parameters, spec.parameters, type);
  else if (keys.length > 0) {
    const message = `\`${type}\` takes no parameters, and ignores ${listed(keys)}`;
    const hint =
      "remove them; a `weight` goes beside the profile's `pluginRef`";
    recipe.report(eppCodes["ignored-epp-setting"], path, message, hint);
  }
  const fault =
    recipe.isSound(["plugins", index]) && jointFault(router, plugin);
  if (fault) {
    const message = `\`${type}\` ${fault}`;
    recipe.report(
      eppCodes["bad-epp-setting"],
      path,
      message,
      "EPP would stop at start-up",
    );
  }
}

/** What is wrong with a plugin's parameters taken together. */
function jointFault(
  { plugins, release }: Router,
  plugin: Plugin,
): string | false {
  const has = (key: string): boolean => Boolean(parameterOf(plugin, key));
  const missing = plugin.spec?.required?.find((key) => !has(key));
  if (missing) return `needs the parameter \`${missing}\``;
  switch (plugin.type) {
    case "disagg-profile-handler": {
      const flat = Object.keys(plugin.parameters).find((key) =>
        /(?:profile|pluginname)$/i.test(key),
      );
      const isMixed = flat && (has("profiles") || has("deciders"));
      return (
        Boolean(isMixed) &&
        `cannot take the older \`${flat}\` beside \`profiles\` or \`deciders\``
      );
    }
    case "by-label":
      return (
        !has("validValues") &&
        !has("allowsNoLabel") &&
        "needs `validValues` or `allowsNoLabel`"
      );
    case "session-id-producer":
      return (
        has("headerName") === has("cookieName") &&
        "needs either `headerName` or `cookieName`"
      );
    case "token-load-scorer":
      return (
        !release.isLater &&
        !plugins.some(({ type }) => type === "inflight-load-producer") &&
        "needs an `inflight-load-producer` in `plugins`"
      );
    default:
      return false;
  }
}
