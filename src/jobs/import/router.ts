// The source's front end as a job's `router`.
import type { FrontEnd } from "../../frontends/frontend.js";
import { FRONT_ENDS } from "../../frontends/index.js";
import { dynamoKeys, dynamoVersion, type RouterSource } from "./dynamo.js";
import { environmentOf } from "./environment.js";
import { gatherFlags } from "./flags.js";
import { unlessEmpty, type DataMap } from "./layout.js";
import { DROPPED, type Notes } from "./notes.js";
import type { Section } from "./section.js";
import { UNKNOWN_BUILD, type ImportedPrograms } from "./programs.js";

const MORE_FRONT_ENDS = 9;
const MOST_REPLICAS = 64;

/** The job's `router` and `router-version`. Takes the flags that become their keys out of the engines'. */
export function routerOf(
  source: RouterSource,
  programs: ImportedPrograms,
  notes: Notes,
): DataMap {
  const { root, backend, engines } = source;
  const { kind, isKept, withoutDynamo } = programs;
  if (!isKept || kind !== "dynamo") {
    root.drop(notes, withoutDynamo, "dynamo", "infra");
    backend.drop(notes, withoutDynamo, "kv_events_config", "dp_launch_mode");
    for (const { kvEvents } of engines)
      if (kvEvents) notes.add(kvEvents.name, withoutDynamo);
  }
  if (kind === "llm-d") {
    root.drop(notes, withoutDynamo, "frontend");
    return {};
  }
  const frontend = root.section("frontend");
  const frontEnd: Pick<FrontEnd<unknown>, "kind" | "flags"> | undefined =
    FRONT_ENDS.find((f) => f.kind === kind);
  if (!isKept || !frontEnd?.flags) {
    const reason = `dropped, since the job's router is \`${kind}\``;
    for (const { name } of frontend.takeAll()) notes.add(name, reason);
    return { router: { kind } };
  }

  const { releases, owned } = frontEnd.flags;
  const flags = gatherFlags(
    frontend.section("args"),
    releases.for(UNKNOWN_BUILD),
    notes,
  );
  const env = frontend.section("env").takeAll();
  const version = kind === "dynamo" ? dynamoVersion(root, notes) : undefined;
  const own = version && dynamoKeys(source, version, flags, env, notes);
  const args = [...flags].flatMap(([name, { setting, key, value }]) => {
    if (!Object.hasOwn(owned, name)) return [[key, value]];
    notes.add(setting.name, DROPPED.planned);
    return [];
  });
  // A native router comes with its engine's image, which may be of any age.
  const unknown = args.length > 0 ? UNKNOWN_BUILD : undefined;
  return {
    router: {
      kind,
      ...replicasOf(frontend, source.topology.nodes, notes),
      ...own,
      args: unlessEmpty(Object.fromEntries(args)),
      env: unlessEmpty(
        Object.fromEntries(environmentOf(env, [], false, programs, notes)),
      ),
    },
    "router-version": version ?? unknown,
  };
}

function replicasOf(frontend: Section, nodes: number, notes: Notes): DataMap {
  const isSeveral =
    frontend.take("enable_multiple_frontends")?.boolean() ?? true;
  const more =
    frontend.take("num_additional_frontends")?.integer(0) ?? MORE_FRONT_ENDS;
  const isSticky = frontend.take("nginx_session_affinity")?.boolean();
  const header = frontend.take("nginx_session_affinity_header")?.text();
  const replicas = isSeveral ? Math.min(1 + more, nodes, MOST_REPLICAS) : 1;
  frontend.drop(
    notes,
    "dropped, since the job starts no nginx",
    "nginx_container",
  );
  if (replicas === 1) {
    if (isSticky)
      notes.add(
        "frontend.nginx_session_affinity",
        "dropped, since there is one front end",
      );
    return {};
  }
  notes.add(
    "frontend",
    `${replicas} replicas, one to a node, stand behind Envoy in place of nginx: mount \`envoy\` with \`container.programs\``,
  );
  return {
    replicas,
    "affinity-header": isSticky ? (header ?? "X-Dynamo-Session-ID") : undefined,
  };
}
