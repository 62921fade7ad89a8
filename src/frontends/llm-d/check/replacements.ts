// What to write in place of the plugin types and keys that v1.0.0 no longer has.

const SELECTOR = "use a `label-selector-filter`";
const NO_HEADER_HANDLER =
  "remove it: `disagg-profile-handler` sets the headers itself";

export const TYPE_REPLACEMENTS: ReadonlyMap<string, string> = new Map([
  [
    "by-label",
    `${SELECTOR}, or for roles \`prefill-filter\` and \`decode-filter\``,
  ],
  ["by-label-selector", `${SELECTOR}, with the same parameters`],
  ["data-parallel-profile-handler", "use a `single-profile-handler`"],
  ["disagg-headers-handler", NO_HEADER_HANDLER],
  [
    "pd-profile-handler",
    "use a `disagg-profile-handler`, with `deciders.prefill` naming the decider",
  ],
  [
    "precise-prefix-cache-scorer",
    "use a `precise-prefix-cache-producer`, and a `prefix-cache-scorer` whose `prefixMatchInfoProducerName` names it",
  ],
  ["prefill-header-handler", NO_HEADER_HANDLER],
  ["tokenizer", "use a `token-producer`"],
]);

/** By a top-level key, or by a key after its plugin type or section. */
export const KEY_REPLACEMENTS: ReadonlyMap<string, string> = new Map([
  ["parser", "requestHandler.parsers"],
  ["saturationDetector", "flowControl.saturationDetector"],
  ["dataLayer.crossReplicaSyncerPluginRef", "crossReplica.syncerPluginRef"],
  ["dataLayer.crossReplicaSyncInterval", "crossReplica.syncInterval"],
  ["dataLayer.crossReplicaPublishTimeout", "crossReplica.publishTimeout"],
  ["disagg-profile-handler.deciderPluginName", "deciders.prefill"],
  ["disagg-profile-handler.prefillDeciderPluginName", "deciders.prefill"],
  ["disagg-profile-handler.encodeDeciderPluginName", "deciders.encode"],
  ["disagg-profile-handler.prefillProfile", "profiles.prefill"],
  ["disagg-profile-handler.decodeProfile", "profiles.decode"],
  ["disagg-profile-handler.encodeProfile", "profiles.encode"],
  ["program-aware-fairness.lasDecayFactor", "lasHalfLifeSeconds"],
  ["token-producer.udsTokenizerConfig", "vllm.url"],
]);
