import { isJsonMap, type JsonMap } from "../../formats/json.js";

const WITHOUT_GROUPS =
  /^(?:LMCacheConnectorV1|FlexKVConnectorV1|HF3FSKVConnector|ExampleConnector)$/;

export function extraOf({
  kv_connector_extra_config: extra,
}: JsonMap): JsonMap {
  return isJsonMap(extra) ? extra : {};
}

export function wrappedBy(connector: JsonMap): JsonMap[] {
  return [extraOf(connector).connectors].flat().filter(isJsonMap);
}

/** The connector of a `kv-transfer-config`, and those that it wraps. */
export function connectorsIn(transfer: JsonMap | undefined): JsonMap[] {
  return transfer?.kv_connector ? [transfer, ...wrappedBy(transfer)] : [];
}

/** One with which vLLM gives up its hybrid cache manager, and so keeps every token in every layer. */
export function connectorWithoutGroups(
  connectors: readonly JsonMap[],
): string | undefined {
  return connectors
    .filter((connector) => !connector.kv_connector_module_path)
    .map((connector) => connector.kv_connector)
    .find(
      (name): name is string =>
        typeof name === "string" && WITHOUT_GROUPS.test(name),
    );
}
