// EPP's keys other than its plugins and profiles.
import { didYouMean } from "../../../diagnostics/suggest.js";
import { isJsonMap, type Json } from "../../../formats/json.js";
import { listed } from "../../../formats/plain.js";
import { API_V1 } from "../release.js";
import type { EppConfig } from "../schema.js";
import { eppCodes } from "../codes.js";
import { KEY_REPLACEMENTS } from "./replacements.js";
import type { Router } from "./router.js";
import { sectionShapes } from "./section-shapes.js";
import { checkShape } from "./shape.js";

const OLDER_SECTIONS = ["saturationDetector", "parser"] as const;

const SOURCE_OF = new Map([
  ["core-metrics-extractor", "metrics-data-source"],
  ["models-data-extractor", "models-data-source"],
]);

export function checkSections(router: Router): void {
  const { recipe, config, release, version } = router;
  checkApiVersion(router);
  checkShape(router, ["kind"], config.kind ?? null, "EndpointPickerConfig");
  const shapes = sectionShapes(release, config.apiVersion);
  for (const [key, shape] of Object.entries(shapes)) {
    checkShape(
      router,
      [key],
      (config[key as keyof EppConfig] ?? null) as Json,
      shape,
    );
  }
  for (const key of OLDER_SECTIONS) {
    if (!config[key] || key in shapes) continue;
    recipe.report(
      eppCodes["bad-epp-setting"],
      [key],
      `the key \`${key}\` is gone from router ${version}`,
      `use \`${KEY_REPLACEMENTS.get(key)}\``,
      { key: true },
    );
  }
  checkGates(router);
  checkExtractors(router);
  checkParsers(router);
}

function checkApiVersion({ recipe, config, release, version }: Router): void {
  const { apiVersion = "" } = config;
  if (release.apiVersions.includes(apiVersion)) return;
  const known = release.apiVersions.map((name) => `\`${name}\``);
  recipe.report(
    eppCodes["bad-epp-setting"],
    ["apiVersion"],
    `router ${version} reads ${listed(known)}, but not \`${apiVersion}\``,
    apiVersion === API_V1
      ? "remove `apiVersion`, or set `router-version` to v1.0.0 or later"
      : "remove `apiVersion`, and it follows `router-version`",
  );
}

/** The plugins that a list of `{pluginRef}` names, by type. An undeclared name stands for its type. */
function typesIn({ byName }: Router, list: Json | undefined): string[] {
  return [list ?? []].flat().map((item) => {
    const name = isJsonMap(item) ? item.pluginRef : undefined;
    return typeof name === "string" ? (byName.get(name)?.type ?? name) : "";
  });
}

function checkExtractors(router: Router): void {
  const sources = [router.config.dataLayer?.sources ?? []].flat();
  for (const [index, source] of sources.entries()) {
    const [type = ""] = typesIn(router, source);
    if (!isJsonMap(source) || !router.types.get(type)?.kinds.includes("source"))
      continue;
    for (const [at, extractor] of typesIn(
      router,
      source.extractors,
    ).entries()) {
      const needed = SOURCE_OF.get(extractor);
      if (!needed || type.endsWith(needed)) continue;
      router.recipe.report(
        eppCodes["bad-plugin-ref"],
        ["dataLayer", "sources", index, "extractors", at, "pluginRef"],
        `a \`${extractor}\` cannot read from a \`${type}\``,
        `list it under a \`${needed}\``,
      );
    }
  }
}

// Even a job that only serves sends a completion, to see that it is ready.
function checkParsers(router: Router): void {
  const { requestHandler, parser } = router.config;
  const types = typesIn(router, requestHandler?.parsers ?? parser);
  const isOtherApi = (type: string): boolean =>
    /^(?!openai|passthrough).*-parser$/.test(type) && router.types.has(type);
  if (types.length === 0 || !types.every(isOtherApi)) return;
  router.recipe.report(
    eppCodes["bad-epp-setting"],
    requestHandler?.parsers ? ["requestHandler", "parsers"] : ["parser"],
    "none of these parsers reads the job's own requests, so EPP would answer each with status 400",
    "add `openai-parser`",
  );
}

function checkGates({ recipe, config, release, version, args }: Router): void {
  const isOldest = release.checkedAs === "v0.9.0";
  const known = [
    "flowControl",
    isOldest ? "dataLayer" : "haPopulateNonLeaderDatastore",
  ];
  const gates = (config.featureGates ?? []).map((gate) =>
    isOldest ? gate : gate.replace(/=\s*(?:true|false|[tf01])$/i, ""),
  );
  for (const [index, gate] of gates.entries()) {
    if (known.includes(gate)) continue;
    const message = `router ${version} has no feature gate \`${gate}\``;
    recipe.report(
      eppCodes["bad-epp-setting"],
      ["featureGates", index],
      message,
      didYouMean(gate, known),
    );
  }
  const gated = Object.keys(config.flowControl ?? {}).find(
    (key) => key !== "saturationDetector",
  );
  if (
    gated &&
    !gates.includes("flowControl") &&
    !args.some((word) => word.startsWith("--feature-gates")) &&
    gates.every((gate) => known.includes(gate))
  ) {
    recipe.report(
      eppCodes["ignored-epp-setting"],
      ["flowControl"],
      `\`flowControl.${gated}\` does nothing while flow control is off`,
      "add `featureGates: [flowControl]`",
    );
  }
}
