import type { JobSettings } from "../schema/job.js";
import { eppKeys, type EppConfig } from "../schema/router.js";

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

/** The job's EPP keys over the defaults, reading its endpoints from the run's own file. */
export function planEppConfig(settings: JobSettings): EppConfig {
  const given = Object.keys(eppKeys)
    .map((key) => [key, settings[key as keyof EppConfig]])
    .filter(([, value]) => value !== undefined);
  const defaults = settings.aggregated ? AGGREGATED : DISAGGREGATED;
  const config: EppConfig = {
    apiVersion: "llm-d.ai/v1alpha1",
    kind: "EndpointPickerConfig",
    ...(settings.plugins ? {} : defaults),
    ...Object.fromEntries(given),
  };
  const plugins = withFileDiscovery(config.plugins ?? []);
  const discovery = plugins.find(isFileDiscovery);
  const pluginRef = discovery?.name ?? "file-discovery";
  const dataLayer = { discovery: { pluginRef }, ...config.dataLayer };
  return { ...config, plugins, dataLayer };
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
