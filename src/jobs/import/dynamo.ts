// What the source says of Dynamo, as keys of a job's `router`.
import { KV_EVENTS } from "../../engines/kv-events.js";
import { ROLES, type Role } from "../../engines/role.js";
import { needsNats } from "../../frontends/dynamo/plan/discovery.js";
import { ROUTER_VERSION } from "../../frontends/version.js";
import { takeFlag, type SourceFlags } from "./flags.js";
import type { DataMap } from "./layout.js";
import type { Notes } from "./notes.js";
import type { Section, Setting } from "./section.js";
import { UNKNOWN_BUILD } from "./programs.js";
import type { Engines, Topology } from "./topology.js";

export interface RouterSource {
  readonly root: Section;
  readonly backend: Section;
  readonly engines: readonly Engines[];
  readonly topology: Topology;
  /** Every variable of the source, wherever it is set. */
  readonly variables: readonly Setting[];
}

export function dynamoVersion(root: Section, notes: Notes): string {
  const dynamo = root.section("dynamo");
  const stated = root.section("identity").section("frameworks").take("dynamo");
  const builds = ["hash", "wheel", "version"].flatMap(
    (key) => dynamo.take(key) ?? [],
  );
  const version = [...builds, stated]
    .map((setting) => setting?.text() ?? "")
    .find((text) => ROUTER_VERSION.test(text));
  const build = builds[0]?.text() ?? version;
  const installs = dynamo.take("install")?.boolean() ?? true;
  if (installs || builds.length > 0) {
    notes.add(
      "dynamo",
      `the job installs nothing, so its image must hold Dynamo${build ? ` ${build}` : ""} and etcd: else add them in \`setup-script\``,
    );
  }
  if (!version) {
    const reason = `\`${UNKNOWN_BUILD}\`, since the source names no release: set it, for its flags to be checked`;
    notes.add("router-version", reason);
  }
  return version ?? UNKNOWN_BUILD;
}

/** Takes the flags that become keys of `router` out of the front end's and the engines'. */
export function dynamoKeys(
  source: RouterSource,
  version: string,
  frontendFlags: SourceFlags,
  frontendEnv: readonly Setting[],
  notes: Notes,
): DataMap {
  const { root, backend, engines } = source;
  // A plane is one for the whole job, wherever the source sets it.
  const planeOf = (name: "request" | "event"): string | undefined => {
    const settings = [
      root.section("dynamo").take(`${name}_plane`),
      ...[frontendFlags, ...engines.map(({ flags }) => flags)].map(
        (flags) => takeFlag(flags, `${name}-plane`)?.setting,
      ),
      ...[...frontendEnv, ...source.variables].filter(
        ({ key }) => key === `DYN_${name.toUpperCase()}_PLANE`,
      ),
    ].filter((setting) => setting !== undefined);
    const plane = settings
      .map((setting) => setting.text())
      .find((text) =>
        [name === "event" ? "zmq" : "tcp", "nats"].includes(text),
      );
    for (const setting of settings.filter((one) => one.text() !== plane))
      notes.add(
        setting.name,
        `dropped, since the job's ${name} plane is \`${plane ?? "the default"}\``,
      );
    return plane;
  };
  const [requests, events] = [planeOf("request"), planeOf("event")];
  const hasNats = needsNats(requests, events, version);
  const infra = root.section("infra");
  if (infra.take("etcd_nats_dedicated_node")?.boolean()) {
    const reason =
      "dropped: they run on the coordinator, which saves that node";
    notes.add("infra.etcd_nats_dedicated_node", reason);
  }
  if (!hasNats)
    infra.drop(
      notes,
      `dropped, since Dynamo ${version} needs no NATS here`,
      "nats_max_payload_mb",
    );
  const mode = backend.take("dp_launch_mode");
  if (mode && mode.text() !== "per_node")
    notes.add(
      mode.name,
      "dropped, since one process runs all of a node's ranks",
    );
  const publishers = publishersOf(source, notes);
  return {
    "request-plane": requests === "nats" ? requests : undefined,
    "event-plane": events,
    "nats-max-payload-mb": infra.take("nats_max_payload_mb")?.integer(1, 2047),
    "kv-events": publishers.length > 0 ? publishers : undefined,
  };
}

/** The roles whose KV events get their ports from the plan. */
function publishersOf(
  { backend, engines, topology }: RouterSource,
  notes: Notes,
): Role[] {
  const isByRole = backend.isMap("kv_events_config");
  const overall = isByRole ? undefined : backend.take("kv_events_config");
  const publishers = engines.filter(({ role, flags, kvEvents }) => {
    const byRole = backend.section("kv_events_config");
    const setting =
      kvEvents ??
      overall ??
      byRole.take(role) ??
      (role === "aggregated" ? byRole.take("agg") : undefined);
    const isCustom = setting?.tree.kind === "map";
    if (isCustom)
      notes.add(
        setting.name,
        "became `router.kv-events`, with ZeroMQ's defaults",
      );
    const isAsked = isCustom || setting?.boolean() === true;
    const own = flags.get(KV_EVENTS);
    const isPublishing = /zmq|events\W+true/.test(
      JSON.stringify(own?.value ?? ""),
    );
    if (!isAsked && !(isPublishing && topology.crowded.has(role))) return false;
    if (own)
      notes.add(
        own.setting.name,
        "became `router.kv-events`, which gives each engine its own port",
      );
    flags.delete(KV_EVENTS);
    return true;
  });
  return ROLES.filter((role) => publishers.some((p) => p.role === role));
}
