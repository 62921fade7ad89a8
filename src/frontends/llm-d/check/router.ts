import { didYouMean } from "../../../diagnostics/suggest.js";
import type { Recipe } from "../../../recipe/recipe.js";
import type { Path } from "../../../recipe/tree.js";
import { isJsonMap, type Json, type JsonMap } from "../../../formats/json.js";
import {
  DEFAULT_VERSION,
  routerRelease,
  type RouterRelease,
} from "../release.js";
import type { EppConfig, LlmDJob } from "../schema.js";
import { eppCodes } from "../codes.js";
import {
  pluginTypes,
  type PluginType,
  type PluginTypes,
} from "./plugin-types.js";

export interface Plugin {
  readonly name: string;
  readonly type: string;
  readonly index: number;
  readonly parameters: JsonMap;
  /** Undefined for a type that the release lacks. */
  readonly spec: PluginType | undefined;
}

/** EPP as one job configures it. */
export interface Router {
  readonly recipe: Recipe;
  readonly config: EppConfig;
  readonly version: string;
  readonly release: RouterRelease;
  readonly types: PluginTypes;
  /** The job's own words for EPP's command line. */
  readonly args: readonly string[];
  readonly plugins: readonly Plugin[];
  readonly byName: ReadonlyMap<string, Plugin>;
}

export function routerOf(
  recipe: Recipe,
  config: EppConfig,
  settings: LlmDJob["settings"],
): Router {
  const version = settings["router-version"] ?? DEFAULT_VERSION;
  const release = routerRelease(version);
  const types = pluginTypes(release);
  const plugins = (config.plugins ?? []).map(
    ({ type, name = type, parameters = {} }, index) => ({
      name,
      type,
      index,
      parameters,
      spec: types.get(type),
    }),
  );
  const byName = new Map(plugins.toReversed().map((p) => [p.name, p]));
  const args = settings.router["epp-args"];
  return { recipe, config, version, release, types, args, plugins, byName };
}

export function isKind(plugin: Plugin | undefined, kind: string): boolean {
  return plugin?.spec?.kinds.includes(kind) ?? false;
}

/** A parameter, whatever the case of its keys, as EPP reads it. */
export function parameterOf(
  plugin: Plugin,
  ...keys: string[]
): Json | undefined {
  return keys.reduce<Json | undefined>((value, key) => {
    const entries = isJsonMap(value) ? Object.entries(value) : [];
    return entries.find(
      ([typed]) => typed.toLowerCase() === key.toLowerCase(),
    )?.[1];
  }, plugin.parameters);
}

/** The stage that a handler schedules first. Undefined for an order that EPP cannot read. */
export function stageOrderOf(
  handler: Plugin,
): "prefill" | "decode" | undefined {
  const order = parameterOf(handler, "stageOrder");
  const word = typeof order === "string" ? order.replace(/[-_]/g, "") : "";
  if (/^prefill(?:first)?$/i.test(word)) return "prefill";
  return /^(?:decode(?:first)?)?$/i.test(word) ? "decode" : undefined;
}

// EPP makes these by itself where a configuration names one and declares none of that name.
const IMPLIED: Record<string, RegExp> = {
  parser: /-parser$/,
  detector: /^utilization-detector$/,
  producer:
    /^(?:approx-prefix-cache|inflight-load|mm-embeddings-cache|predicted-latency|token)-producer$/,
  "band-policy": /^strict-band-selection-policy$/,
  "ordering-policy": /^fcfs-ordering-policy$/,
  "fairness-policy": /^global-strict-fairness-policy$/,
  "usage-limit-policy": /^static-usage-limit-policy$/,
};

/** Checks that a name is that of a plugin of some kind. */
export function checkReference(
  router: Router,
  path: Path,
  name: string,
  kind: string,
): void {
  const { recipe, byName, release, types, plugins } = router;
  const target = byName.get(name);
  const fitting = plugins.filter((plugin) => isKind(plugin, kind));
  if (!target) {
    // A detector that a plugin names is needed before EPP adds its own.
    const isTooLate = kind === "detector" && path[0] === "plugins";
    const isImplied =
      IMPLIED[kind]?.test(name) && types.has(name) && !isTooLate;
    if (!isImplied) reportDangling(router, path, name, fitting);
  } else if (target.spec && !isKind(target, kind)) {
    recipe.report(
      eppCodes["bad-plugin-ref"],
      path,
      `\`${name}\` is no ${kind} plugin`,
      didYouMean(
        "",
        fitting.map((plugin) => plugin.name),
      ) ?? `add a ${kind} to \`plugins\``,
    );
  } else if (
    kind === "decider" &&
    release.checkedAs === "v0.9.0" &&
    target.index > Number(path[1])
  ) {
    recipe.report(
      eppCodes["bad-plugin-ref"],
      path,
      `\`${name}\` comes later in \`plugins\` than the handler that uses it`,
      "move it above the handler: EPP builds plugins in the order listed",
    );
  }
}

export function reportDangling(
  { recipe, plugins, types }: Router,
  path: Path,
  name: string,
  fitting: readonly Plugin[],
): void {
  // A plugin of unknown type, which is already reported, may be the one that is meant.
  const isMisspeltThere = plugins.some(
    (plugin) => !plugin.spec && plugin.name === plugin.type && types.has(name),
  );
  if (isMisspeltThere || !recipe.isValid(["plugins"])) return;
  const renamed = plugins.find(({ type }) => type === name);
  const hint = renamed
    ? `write \`${renamed.name}\`: a reference is to a plugin's name, not its type`
    : types.has(name)
      ? `add \`- type: ${name}\` to \`plugins\``
      : didYouMean(
          name,
          fitting.map((plugin) => plugin.name),
        );
  const message = `there is no plugin named \`${name}\``;
  recipe.report(
    eppCodes["bad-plugin-ref"],
    path,
    message,
    hint ?? "add it to `plugins`",
  );
}
