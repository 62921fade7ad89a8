// The router pairs prefill with decode in one connector's protocol, and takes it for NIXL's unless told.
import { flagOf } from "../../engines/flags/index.js";
import { roleCodes } from "../../engines/role-codes.js";
import type { FlagWords } from "../../services/word.js";
import type { RoutedJob } from "../frontend.js";

const FLAG = "kv-connector";
const USUAL = "nixl";

/** The router's names for prefill's connectors, with those that one wraps. None where it has no name for them. */
function connectorsOf({ roles: [prefill, decode] }: RoutedJob): string[] {
  if (!prefill || !decode) return [];
  const config = flagOf(prefill.flags, "kv-transfer-config");
  if (!config) return [USUAL];
  const names = String(config.value).matchAll(
    /"(Nixl|Mooncake|MoRIIO)Connector"/g,
  );
  return [...names].map(([, name = ""]) => name.toLowerCase());
}

export function connectorFlags(job: RoutedJob): FlagWords[] {
  const [first = USUAL] = connectorsOf(job);
  return first === USUAL ? [] : [[`--${FLAG}`, first]];
}

export function checkConnector(job: RoutedJob): void {
  const given = flagOf(job.routerFlags, FLAG);
  const used = connectorsOf(job);
  if (!given || given.refused || used.length === 0) return;
  if (used.includes(String(given.value))) return;
  job.recipe.report(
    roleCodes["prefill-decode-mismatch"],
    given.path,
    `the router would pair the roles for \`${String(given.value)}\`, but their connector is that of \`${used[0]}\``,
    "remove it: it follows from prefill's `kv-transfer-config`",
    given.focus,
  );
}
