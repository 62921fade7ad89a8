import { isJsonMap, type Json } from "../../formats/json.js";
import {
  eppKeys,
  isAggregated,
  type EppConfig,
  type LlmDJob,
} from "./schema.js";
import { API_V1_ALPHA, routerRelease, type RouterRelease } from "./release.js";

/** Relative, because EPP starts in the run's folder. */
const ENDPOINTS_FILE = "endpoints.yaml";

type Plugins = NonNullable<EppConfig["plugins"]>;
type Scheduling = Required<Pick<EppConfig, "plugins" | "schedulingProfiles">>;

// Load is counted from requests in flight: queue metrics see only one rank of a node.
const LEAST_BUSY = { pluginRef: "active-request-scorer", weight: 2 };
const CACHED_PREFIX = { pluginRef: "prefix-cache-scorer", weight: 1 };
const PICK = { pluginRef: "max-score-picker" };
const SCORING: Plugins = [LEAST_BUSY, CACHED_PREFIX, PICK].map((use) => ({
  type: use.pluginRef,
}));

const DISAGGREGATED: Scheduling = {
  plugins: [
    { type: "always-disagg-pd-decider" },
    {
      type: "disagg-profile-handler",
      parameters: { deciders: { prefill: "always-disagg-pd-decider" } },
    },
    { type: "prefill-filter" },
    { type: "decode-filter" },
    ...SCORING,
  ],
  schedulingProfiles: [
    {
      name: "prefill",
      plugins: [
        { pluginRef: "prefill-filter" },
        LEAST_BUSY,
        CACHED_PREFIX,
        PICK,
      ],
    },
    {
      name: "decode",
      plugins: [{ pluginRef: "decode-filter" }, LEAST_BUSY, PICK],
    },
  ],
};

const AGGREGATED: Scheduling = {
  plugins: [{ type: "single-profile-handler" }, ...SCORING],
  schedulingProfiles: [
    { name: "default", plugins: [LEAST_BUSY, CACHED_PREFIX, PICK] },
  ],
};

// As a filter it would drop a node for one rank's queue. Headroom widens the filter and nothing else.
const LENIENT_DETECTOR = {
  type: "utilization-detector",
  parameters: { headroom: 1_000_000 },
};

/** The job's EPP keys over the defaults, reading its endpoints from the run's own file. */
export function planEppConfig(job: LlmDJob): EppConfig {
  const { settings } = job;
  const release = routerRelease(settings["router-version"]);
  const given = Object.keys(eppKeys)
    .map((key) => [key, settings[key as keyof EppConfig]])
    .filter(([, value]) => value !== undefined);
  const config: EppConfig = {
    apiVersion: defaultApiVersion(settings, release),
    kind: "EndpointPickerConfig",
    ...(settings.plugins ? {} : defaultScheduling(job, release)),
    ...Object.fromEntries(given),
  };
  const plugins = withFileDiscovery(config.plugins ?? []);
  const name = plugins.find(isFileDiscovery)?.name ?? "file-discovery";
  const { discovery, ...rest } = config.dataLayer ?? {};
  const dataLayer = {
    discovery: planDiscovery(discovery ?? { pluginRef: name }, name, release),
    ...rest,
  };
  return { ...config, plugins, dataLayer };
}

/** With no discovery plugin, EPP asks the API server. */
export function withoutDiscovery(config: EppConfig): EppConfig {
  const { discovery: _, ...rest } = config.dataLayer ?? {};
  return {
    ...config,
    plugins: config.plugins?.filter((plugin) => !isFileDiscovery(plugin)),
    dataLayer: Object.keys(rest).length > 0 ? rest : undefined,
  };
}

function defaultApiVersion(
  { dataLayer = {} }: EppConfig,
  { apiVersions }: RouterRelease,
): string {
  // Only the older format has these keys outside `crossReplica`.
  const isOlder = Object.keys(dataLayer).some((key) =>
    /^crossReplica./.test(key),
  );
  return isOlder ? API_V1_ALPHA : apiVersions[0];
}

function defaultScheduling(
  job: LlmDJob,
  { filtersSaturated }: RouterRelease,
): Scheduling {
  const defaults = isAggregated(job) ? AGGREGATED : DISAGGREGATED;
  if (!filtersSaturated || job.settings.schedulingProfiles) return defaults;
  return { ...defaults, plugins: [...defaults.plugins, LENIENT_DETECTOR] };
}

// Unless it finds the plugin where its release looks, EPP turns to Kubernetes.
function planDiscovery(
  given: Json,
  name: string,
  release: RouterRelease,
): Json {
  if (!release.nestsDiscovery || !isJsonMap(given)) return given;
  const { pluginRef = name, endpoints, ...rest } = given;
  return { endpoints: endpoints ?? { pluginRef }, ...rest };
}

// An added plugin goes last, so that the user's keep their positions.
function withFileDiscovery(plugins: Plugins): Plugins {
  const all = plugins.some(isFileDiscovery)
    ? plugins
    : [...plugins, { type: "file-discovery" }];
  return all.map((plugin) =>
    isFileDiscovery(plugin)
      ? {
          ...plugin,
          parameters: { ...plugin.parameters, path: ENDPOINTS_FILE },
        }
      : plugin,
  );
}

function isFileDiscovery({ type }: Plugins[number]): boolean {
  return type === "file-discovery";
}
