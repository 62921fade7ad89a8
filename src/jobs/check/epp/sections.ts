// EPP's keys other than its plugins and profiles.
import { didYouMean } from "../../../diagnostics/suggest.js";
import { eppCodes } from "../codes.js";
import type { Shape } from "./plugin-types.js";
import type { Router } from "./router.js";
import { checkShape } from "./shape.js";

const LIMITS = { maxBytes: "quantity", maxRequests: "quantity" };
const BAND = {
  priority: "integer",
  ...LIMITS,
  fairnessPolicyRef: "@fairness-policy",
  orderingPolicyRef: "@ordering-policy",
};
const DATA_LAYER = {
  discovery: { pluginRef: "@discovery" },
  injectDefaults: "boolean",
  sources: [
    { pluginRef: "@source", extractors: [{ pluginRef: "@extractor" }] },
  ],
} satisfies Shape;
const LATER_DATA_LAYER = {
  ...DATA_LAYER,
  peerDiscovery: "object",
  crossReplicaSyncerPluginRef: "string",
  crossReplicaSyncInterval: "duration",
} satisfies Shape;

const SECTIONS = {
  apiVersion: "llm-d.ai/v1alpha1|inference.networking.x-k8s.io/v1alpha1",
  kind: "EndpointPickerConfig",
  dataLayer: DATA_LAYER,
  flowControl: {
    ...LIMITS,
    defaultRequestTTL: "duration",
    defaultPriorityBand: BAND,
    defaultNegativePriorityBand: BAND,
    priorityBands: [BAND],
    usageLimitPolicyPluginRef: "@usage-limit-policy",
    saturationDetector: { pluginRef: "@detector" },
  },
  requestHandler: { parsers: [{ pluginRef: "@parser" }] },
  saturationDetector: { pluginRef: "@detector" },
  parser: { pluginRef: "@parser" },
} satisfies Shape;

export function checkSections(router: Router): void {
  const { config, release } = router;
  const sections = release.isLater
    ? { ...SECTIONS, dataLayer: LATER_DATA_LAYER }
    : SECTIONS;
  for (const [key, shape] of Object.entries(sections)) {
    checkShape(
      router,
      [key],
      config[key as keyof typeof SECTIONS] ?? null,
      shape,
    );
  }
  checkGates(router);
}

function checkGates({ recipe, config, release, version }: Router): void {
  const known = [
    "flowControl",
    release.isLater ? "haPopulateNonLeaderDatastore" : "dataLayer",
  ];
  const gates = (config.featureGates ?? []).map((gate) =>
    release.isLater ? gate.replace(/=(?:true|false)$/, "") : gate,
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
