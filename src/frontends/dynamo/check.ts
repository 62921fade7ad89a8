import { recipeCodes } from "../../recipe/codes.js";
import { ROLES } from "../../engines/role.js";
import { flagCodes } from "../../engines/flags/codes.js";
import { engineCodes } from "../../engines/codes.js";
import { flagOf, isRelease } from "../../engines/flags/index.js";
import { KV_EVENTS } from "../../engines/kv-events.js";
import { environmentOf } from "../../engines/environment.js";
import { blindness } from "../../engines/shared-rules/cache-routing.js";
import { sharedCodes } from "../../engines/shared-rules/codes.js";
import type { RoleInput } from "../../engines/engine.js";
import { serviceCodes } from "../../services/codes.js";
import { OWNED_VARIABLES, RELEASE, workerOf } from "./flags.js";
import type { DynamoJob } from "./schema.js";

// Dynamo reads the port as a signed 16-bit number.
const HIGHEST_SYSTEM_PORT = 32_767;
const MOST_PROCESSES_ON_A_NODE = 16;

export function checkDynamo(job: DynamoJob): void {
  checkVariables(job);
  checkSystemPort(job);
  checkKvEvents(job);
  checkCacheRouting(job);
  for (const role of job.roles) checkWorkerFlags(job, role);
}

function checkVariables({ recipe }: DynamoJob): void {
  for (const section of [[], ["router"], ...ROLES.map((role) => [role])]) {
    for (const [name, hint] of Object.entries(OWNED_VARIABLES)) {
      const path = [...section, "env", name];
      if (!recipe.has(path)) continue;
      const message = `the plan sets Dynamo's \`${name}\``;
      recipe.report(serviceCodes["owned-setting"], path, message, hint, {
        key: true,
      });
    }
  }
}

function checkSystemPort({ recipe, settings }: DynamoJob): void {
  const { engine } = settings;
  const port = (settings.ports as Record<string, number>)[engine] ?? 0;
  if (port + MOST_PROCESSES_ON_A_NODE <= HIGHEST_SYSTEM_PORT) return;
  recipe.report(
    recipeCodes["bad-value"],
    ["ports", engine],
    `a Dynamo worker answers its probes on this port, and takes none above ${HIGHEST_SYSTEM_PORT}`,
    `use one of at most ${HIGHEST_SYSTEM_PORT - MOST_PROCESSES_ON_A_NODE}`,
  );
}

function checkKvEvents({ recipe, settings, roles }: DynamoJob): void {
  for (const { role, flags } of roles) {
    const own = flagOf(flags, KV_EVENTS);
    if (!own || !settings.router["kv-events"]?.includes(role)) continue;
    recipe.report(
      recipeCodes["conflicting-keys"],
      own.path,
      `\`router.kv-events\` gives ${role} this flag too`,
      "remove the flag: the plan then gives each engine a port of its own",
      own.focus,
    );
  }
}

/** Without `router-kv-events`, the router predicts the caches from its own choices. */
function checkCacheRouting(job: DynamoJob): void {
  const { recipe, routerFlags, settings } = job;
  const variables = environmentOf(recipe, [], ["router"]);
  const mode =
    flagOf(routerFlags, "router-mode") ?? variables.get("DYN_ROUTER_MODE");
  const events =
    flagOf(routerFlags, "router-kv-events") ??
    variables.get("DYN_ROUTER_USE_KV_EVENTS");
  if (mode?.value !== "kv" || !recipe.isValid(["router", "kv-events"])) return;
  if (/^(?:false|0|no|off)$/i.test(String(events?.value))) return;
  const blind = blindness(job, settings.router["kv-events"]);
  if (!blind) return;
  recipe.report(
    sharedCodes["blind-cache-routing"],
    mode.path,
    `\`router-mode\` kv routes by what the caches hold, but ${blind.reason}`,
    blind.fix ??
      `set \`router.kv-events: ${blind.role}\`, or \`router-kv-events: false\` in \`router.args\` to have the router predict them`,
  );
}

function checkWorkerFlags(
  { recipe, settings }: DynamoJob,
  { flags }: RoleInput,
): void {
  const { engine, "router-version": version = RELEASE } = settings;
  const { lacks, version: release } = workerOf(engine, version);
  const code = isRelease(version, release)
    ? engineCodes["flag-conflict"]
    : flagCodes["unknown-flag"];
  for (const { name, argv, path, focus } of flags) {
    if (!lacks.includes(name) || argv.length === 0) continue;
    recipe.report(
      code,
      path,
      `\`--${name}\` belongs to the engine's own server, and the worker of Dynamo ${release} does not have it`,
      name === "tool-call-parser" ? "use `dyn-tool-call-parser`" : "remove it",
      focus,
    );
  }
  const parser = flagOf(flags, "tool-call-parser");
  if (engine === "sglang" && parser && flagOf(flags, "dyn-tool-call-parser")) {
    const message = "Dynamo refuses this flag beside `--dyn-tool-call-parser`";
    recipe.report(code, parser.path, message, "keep one of them", parser.focus);
  }
}
