// The shapes of EPP's keys other than its plugins and profiles, release by release.
import { API_V1, type RouterRelease } from "../release.js";
import type { Shape } from "./plugin-types.js";

const LIMITS = { maxBytes: "quantity", maxRequests: "quantity" };
const BAND = {
  priority: "integer",
  ...LIMITS,
  fairnessPolicyRef: "@fairness-policy",
  orderingPolicyRef: "@ordering-policy",
};
const DISCOVERY = { pluginRef: "@discovery" };
const DETECTOR = { pluginRef: "@detector" };
const PARSER = { pluginRef: "@parser" };

function bands(band: Shape): Record<string, Shape> {
  return {
    defaultPriorityBand: band,
    defaultNegativePriorityBand: band,
    priorityBands: [band],
  };
}

const V0_9 = {
  dataLayer: {
    discovery: DISCOVERY,
    injectDefaults: "boolean",
    sources: [
      { pluginRef: "@source", extractors: [{ pluginRef: "@extractor" }] },
    ],
  },
  flowControl: {
    ...LIMITS,
    defaultRequestTTL: "duration",
    ...bands(BAND),
    usageLimitPolicyPluginRef: "@usage-limit-policy",
    saturationDetector: DETECTOR,
  },
  requestHandler: { parsers: [PARSER] },
  saturationDetector: DETECTOR,
  parser: PARSER,
} satisfies Shape;

const V0_10 = {
  ...V0_9,
  dataLayer: {
    ...V0_9.dataLayer,
    crossReplicaSyncerPluginRef: "@syncer",
    crossReplicaSyncInterval: "duration",
  },
  flowControl: { ...V0_9.flowControl, enableEviction: "boolean" },
} satisfies Shape;

const V1 = {
  dataLayer: {
    ...V0_9.dataLayer,
    discovery: { endpoints: DISCOVERY, peers: { pluginRef: "string" } },
    crossReplica: {
      syncerPluginRef: "@syncer",
      syncInterval: "duration",
      publishTimeout: "duration",
    },
  },
  flowControl: {
    ...V0_10.flowControl,
    ...bands({ ...BAND, defaultRequestTTL: "duration" }),
    noEndpointRequestTTL: "duration",
    bandSelectionPolicyPluginRef: "@band-policy",
  },
  requestHandler: { ...V0_9.requestHandler, propagatePriority: "boolean" },
} satisfies Shape;

/** The older format, as v1.0.0 reads it. */
const V1_ALPHA = {
  ...V1,
  dataLayer: {
    ...V0_10.dataLayer,
    discovery: { ...V1.dataLayer.discovery, ...DISCOVERY },
    crossReplicaPublishTimeout: "duration",
  },
} satisfies Shape;

export function sectionShapes(
  { checkedAs }: RouterRelease,
  apiVersion: string | undefined,
): Readonly<Record<string, Shape>> {
  if (checkedAs === "v0.9.0") return V0_9;
  if (checkedAs === "v0.10.0") return V0_10;
  return apiVersion === API_V1 ? V1 : V1_ALPHA;
}
