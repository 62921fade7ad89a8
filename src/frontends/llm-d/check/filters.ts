// Runs a profile's filters on the one label that a job's endpoints carry.
import { isJsonMap, type Json } from "../../../formats/json.js";
import type { Profile } from "./profiles.js";
import { parameterOf, type Plugin } from "./router.js";

const ROLE_LABEL = "llm-d.ai/role";

/** Whether an endpoint with this value of `llm-d.ai/role` gets through. */
export function admits({ plugins }: Profile, role: string): boolean {
  return plugins.every((plugin) => passes(plugin, role));
}

function passes(plugin: Plugin, role: string): boolean {
  const labelOf = (key: Json | undefined): string | undefined =>
    key === ROLE_LABEL ? role : undefined;
  switch (plugin.type) {
    case "prefill-filter":
    case "decode-filter":
    case "encode-filter":
      return role.includes(plugin.type.replace("-filter", ""));
    case "by-label": {
      const label = labelOf(parameterOf(plugin, "label"));
      return label === undefined
        ? parameterOf(plugin, "allowsNoLabel") === true
        : listOf(parameterOf(plugin, "validValues")).includes(label);
    }
    case "by-label-selector":
    case "label-selector-filter": {
      const wanted = parameterOf(plugin, "matchLabels");
      const pairs = isJsonMap(wanted) ? Object.entries(wanted) : [];
      const rules = listOf(parameterOf(plugin, "matchExpressions")).filter(
        isJsonMap,
      );
      return (
        pairs.every(([key, value]) => labelOf(key) === value) &&
        rules.every(({ key, operator, values }) =>
          holds(labelOf(key), operator, listOf(values)),
        )
      );
    }
    default:
      // This one passes only the endpoints that a request's header names.
      return plugin.type !== "header-based-testing-filter";
  }
}

function holds(
  label: string | undefined,
  operator: Json | undefined,
  values: Json[],
): boolean {
  const isListed = label !== undefined && values.includes(label);
  if (operator === "In") return isListed;
  if (operator === "NotIn") return !isListed;
  if (operator === "Exists") return label !== undefined;
  return operator !== "DoesNotExist" || label === undefined;
}

function listOf(value: Json | undefined): Json[] {
  return Array.isArray(value) ? value : [];
}
