import { nearest } from "../../../diagnostics/suggest.js";
import { listed } from "../../../formats/plain.js";
import { routerRelease, type RouterRelease } from "../release.js";
import { eppCodes } from "../codes.js";
import { pluginTypes, type PluginType } from "./plugin-types.js";
import { TYPE_REPLACEMENTS } from "./replacements.js";
import {
  parameterOf,
  stageOrderOf,
  type Plugin,
  type Router,
} from "./router.js";
import { checkShape } from "./shape.js";

const EXPERIMENTAL = "--allow-experimental-plugins";

export function checkPlugins(router: Router): void {
  const allowsExperiments = router.args.some(
    (word) => word.startsWith(EXPERIMENTAL) && !word.endsWith("=false"),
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
  const { recipe, version } = router;
  const replacement = TYPE_REPLACEMENTS.get(type);
  recipe.report(
    eppCodes["unknown-plugin"],
    ["plugins", index, "type"],
    replacement
      ? `the plugin type \`${type}\` is gone from router ${version}`
      : `router ${version} has no plugin type \`${type}\``,
    replacement ?? typeHint(router, type),
  );
}

function typeHint({ types }: Router, type: string): string {
  if (pluginTypes(routerRelease("main")).has(type))
    return "later routers have it: set `router-version` to the one that you run";
  const known = [...types.keys()].toSorted();
  const meant = nearest(type, known);
  if (meant) return `did you mean \`${meant}\`?`;
  const ending = type.slice(type.lastIndexOf("-"));
  const alike = known.filter((other) => other.endsWith(ending));
  return `use one of: ${(alike.length > 0 ? alike : known).join(", ")}`;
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
    recipe.isValid(["plugins", index]) && jointFault(router, plugin);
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
  { plugins, byName, release }: Router,
  plugin: Plugin,
): string | false {
  const has = (key: string): boolean => Boolean(parameterOf(plugin, key));
  const missing = plugin.spec?.required?.find((key) => !has(key));
  if (missing) return `needs the parameter \`${missing}\``;
  const needed = plugin.spec?.needs;
  if (needed && !plugins.some(({ type }) => type === needed))
    return `needs ${/^[aeiou]/.test(needed) ? "an" : "a"} \`${needed}\` in \`plugins\``;
  switch (plugin.type) {
    case "disagg-profile-handler":
      return handlerFault(release, plugin);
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
    case "priority-holdback-policy":
      return (
        parameterOf(plugin, "minCeiling") === undefined &&
        parameterOf(plugin, "domain") !== "explicit" &&
        "needs the parameter `minCeiling`"
      );
    case "token-producer":
    case "tokenizer":
      if (has("estimate") && (has("vllm") || has("modelName")))
        return "cannot take `estimate` beside `vllm` or `modelName`";
      return (
        has("vllm") && !has("modelName") && "needs a `modelName` beside `vllm`"
      );
    case "precise-prefix-cache-producer": {
      const tokenizer = byName.get("token-producer");
      return (
        release.checkedAs === "v1.0.0" &&
        !(tokenizer && parameterOf(tokenizer, "modelName")) &&
        "needs a plugin named `token-producer`, with a `modelName`"
      );
    }
    default:
      return false;
  }
}

function handlerFault(
  { checkedAs }: RouterRelease,
  handler: Plugin,
): string | false {
  const flat = Object.keys(handler.parameters).find((key) =>
    /(?:profile|pluginname)$/i.test(key),
  );
  const isNested =
    parameterOf(handler, "profiles") ?? parameterOf(handler, "deciders");
  // v1.0.0 lacks the flat parameters and v0.9.0 the order, which is reported already.
  if (flat && isNested && checkedAs !== "v1.0.0")
    return `cannot take the older \`${flat}\` beside \`profiles\` or \`deciders\``;
  if (checkedAs === "v0.9.0") return false;
  const first = stageOrderOf(handler);
  if (!first)
    return "needs a `stageOrder` of `decode-first` or `prefill-first`";
  return (
    first === "prefill" &&
    Boolean(parameterOf(handler, "deciders", "prefill")) &&
    "takes no prefill decider when prefill goes first"
  );
}
