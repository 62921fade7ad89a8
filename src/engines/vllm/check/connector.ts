// The KV connectors of prefill and decode, as set by `kv-transfer-config`.
import type { JsonMap } from "../../../formats/json.js";
import { extraOf, wrappedBy } from "../connectors.js";
import { jsonOf, lacksFlag, reportAt } from "../instance.js";
import { roleCodes } from "../../role-codes.js";
import type { RoleEngine } from "../role-engine.js";

const FLAG = "kv-transfer-config";
const MISMATCH = roleCodes["prefill-decode-mismatch"];
const RISK = roleCodes["prefill-decode-risk"];

/** How KV moves, where both roles use NIXL. */
export interface Transfer {
  /** Whether the handshake compares the hash of the two engines' settings. */
  readonly comparesHash: boolean;
}

/** Undefined where NIXL's rules do not apply, or cannot be known to. */
export function checkConnectors(
  prefill: RoleEngine,
  decode: RoleEngine,
): Transfer | undefined {
  checkKvRole(prefill, "kv_producer");
  checkKvRole(decode, "kv_consumer");
  checkEngineIds(prefill, decode);
  const [sent, received] = [prefill, decode].map(connectorsOf);
  if (!sent || !received) return undefined;
  const [sender, receiver] = [sent, received].map((all) => all.find(isNixl));
  if (!sender && !receiver) {
    if (nameOf(sent[0]) !== nameOf(received[0])) {
      reportConnectors(prefill, decode, sent[0], received[0]);
    }
    return undefined;
  }
  if (!sender || !receiver || isPush(sender) !== isPush(receiver)) {
    reportConnectors(
      prefill,
      decode,
      sender ?? sent[0],
      receiver ?? received[0],
    );
    return undefined;
  }
  const comparesHash = [sender, receiver].every(
    (side) => extraOf(side).enforce_handshake_compat !== false,
  );
  return { comparesHash };
}

/** A role's connector, and those that it wraps. Undefined where the flag is faulty or unseen. */
function connectorsOf(engine: RoleEngine): JsonMap[] | undefined {
  if (lacksFlag(engine, FLAG)) return [{ kv_connector: "NixlConnector" }];
  const config = jsonOf(engine, FLAG);
  // A connector of the user's own may be built on any other.
  if (!config || config.kv_connector_module_path) return undefined;
  return [config, ...wrappedBy(config)];
}

export function nixlOf(engine: RoleEngine): JsonMap | undefined {
  return connectorsOf(engine)?.find(isNixl);
}

function nameOf(connector: JsonMap | undefined): string {
  const name = connector?.kv_connector;
  return typeof name === "string" ? name : "no connector";
}

function isNixl(connector: JsonMap): boolean {
  return nameOf(connector).startsWith("Nixl");
}

export function isPush(connector: JsonMap): boolean {
  return nameOf(connector) === "NixlPushConnector";
}

function reportConnectors(
  prefill: RoleEngine,
  decode: RoleEngine,
  sender: JsonMap | undefined,
  receiver: JsonMap | undefined,
): void {
  reportAt(
    lacksFlag(decode, FLAG) ? prefill : decode,
    FLAG,
    MISMATCH,
    `prefill sends KV with ${nameOf(sender)}, but decode receives it with ${nameOf(receiver)}`,
    "use one connector on both roles; without `kv-transfer-config`, a role gets NixlConnector",
  );
}

function checkKvRole(engine: RoleEngine, right: string): void {
  const { recipe, role, kvRole } = engine;
  const given = kvRole ?? jsonOf(engine, FLAG)?.kv_role;
  if (typeof given !== "string" || given === right || given === "kv_both")
    return;
  const message = `${role} cannot have the KV role \`${given}\``;
  const hint = `use \`${right}\``;
  if (kvRole) recipe.report(MISMATCH, [role, "kv-role"], message, hint);
  else reportAt(engine, FLAG, MISMATCH, message, hint);
}

function checkEngineIds(prefill: RoleEngine, decode: RoleEngine): void {
  const idOf = (engine: RoleEngine): unknown => jsonOf(engine, FLAG)?.engine_id;
  const hint = "remove `engine_id`: vLLM makes one up for each engine";
  if (idOf(prefill) && idOf(prefill) === idOf(decode)) {
    const message = "prefill and decode have the same `engine_id`";
    reportAt(decode, FLAG, MISMATCH, message, hint);
  } else if (idOf(prefill) && prefill.workers > 1) {
    const message = `${prefill.workers} prefill engines share one \`engine_id\`, so decode may read KV from the wrong one`;
    reportAt(prefill, FLAG, RISK, message, hint);
  }
}
