// One copy of a router's program, or several behind Envoy.
import {
  onePort,
  soleService,
  type Address,
  type Call,
  type Command,
  type Port,
  type Service,
} from "../../services/service.js";
import { layered, variablesOf } from "../../services/variable.js";
import {
  concat,
  flagName,
  nodeAddress,
  portWord,
  type FlagWords,
  type Word,
} from "../../services/word.js";
import {
  ENVOY_WORDS,
  circuitBreakerFor,
  circuitBreakers,
  frontListener,
  socket,
} from "../envoy.js";
import type { Backends, FrontEndPlan, RoutedJob } from "../frontend.js";
import type { ReplicaSettings } from "./schema.js";

export interface RouterProgram {
  /** Before the recipe's own flags and variables. */
  readonly command: Command;
  /** A flag of the recipe replaces the one of its name. */
  readonly defaults: readonly FlagWords[];
  readonly after: readonly string[];
  /** How one copy is told where to listen. `slot` counts the copies of its node. */
  readonly listening: (
    address: Address,
    port: number,
    slot: number,
  ) => { flags: FlagWords[]; morePorts: Port[] };
  /** Passes once a copy has every engine. It is given that copy's address last. */
  readonly hasEngines: Call;
}

type Job = RoutedJob<ReplicaSettings>;

export function planReplicas(
  job: Job,
  backends: Backends,
  program: RouterProgram,
): Pick<FrontEndPlan, "services" | "files" | "entry" | "record" | "readiness"> {
  const { router, ports, "router-version": version } = job.settings;
  const { coordinator, nodes, peak } = backends;
  const command = commandOf(job, program);
  const isAlone = router.replicas === 1;
  const address = isAlone ? router.listen : "node";
  const copies = Array.from({ length: router.replicas }, (_, index) => {
    const slot = Math.floor(index / nodes);
    const port = ports.router + slot;
    const { flags, morePorts } = program.listening(address, port, slot);
    const service = soleService((coordinator + index) % nodes, command, {
      name: isAlone ? command.name : `${command.name}-${index}`,
      flags,
      ports: [onePort("router", address, port), ...morePorts],
      ready: {
        address: isAlone ? "127.0.0.1" : "node",
        port,
        path: "/health",
      },
      after: program.after,
    });
    const host = isAlone ? ["127.0.0.1"] : nodeAddress(service.node);
    return { service, target: concat(host, ":", portWord(port)) };
  });
  const services = copies.map(({ service }) => service);
  const targets = copies.map(({ target }) => target);
  const readiness = targets.map((target) => [...program.hasEngines, target]);
  const affinityHeader = router["affinity-header"];
  const record = { version, replicas: router.replicas, affinityHeader };
  if (isAlone) {
    const entry = { service: command.name, port: ports.router };
    return { services, files: {}, entry, record, readiness };
  }
  return {
    services: [...services, planBalancer(job, coordinator, targets)],
    files: { "envoy.yaml": balancerConfig(job, peak) },
    entry: { service: "envoy", port: ports.envoy },
    record,
    readiness,
  };
}

export function commandOf(
  { settings, routerFlags }: Job,
  { command, defaults }: Pick<RouterProgram, "command" | "defaults">,
): Command {
  const given = new Set(routerFlags.map(({ name }) => name));
  return {
    ...command,
    argv: [
      ...command.argv,
      ...defaults.filter((flag) => !given.has(flagName(flag))),
      ...routerFlags.map(({ argv }) => argv).filter(({ length }) => length > 0),
    ],
    env: layered(
      command.env,
      variablesOf(settings.env),
      variablesOf(settings.router.env),
    ),
  };
}

function planBalancer(
  { settings }: Job,
  node: number,
  targets: readonly Word[],
): Service {
  const port = settings.ports.envoy;
  const command: Command = {
    name: "envoy",
    argv: [ENVOY_WORDS],
    env: variablesOf(settings.env),
    checks: [["move_envoy_ports"]],
    preparations: [["list_replicas", ...targets]],
  };
  return soleService(node, command, {
    ports: [onePort("envoy", settings.router.listen, port)],
    ready: { address: "127.0.0.1", port, path: "/health" },
  });
}

function balancerConfig({ settings }: Job, peak: number): object {
  const { listen, "affinity-header": header_name } = settings.router;
  const listener = frontListener({
    address: socket(listen, settings.ports.envoy),
    route: {
      cluster: "replicas",
      ...(header_name && { hash_policy: [{ header: { header_name } }] }),
    },
    filters: [],
    logged: "",
  });
  const cluster = {
    name: "replicas",
    type: "EDS",
    // The nodes' addresses are known only when the job runs, which then writes this file.
    eds_cluster_config: {
      eds_config: { path_config_source: { path: "./replicas.yaml" } },
    },
    lb_policy: header_name ? "RING_HASH" : "ROUND_ROBIN",
    connect_timeout: "5s",
    circuit_breakers: circuitBreakers(circuitBreakerFor(peak)),
  };
  return {
    node: { id: "front", cluster: "front" },
    static_resources: { listeners: [listener], clusters: [cluster] },
  };
}

/** Lines of the README's flowchart, for a router that calls each role itself. */
export function pictureOf(
  { settings, roles, pods }: Job,
  title: string,
): string[] {
  const { replicas } = settings.router;
  const label =
    replicas > 1
      ? `${pods ? "" : "Envoy, then "}${replicas} × ${title}`
      : title;
  return [
    `client --> router["${label}"]`,
    ...roles.map(({ role }) => `router --> ${role}`),
    ...(roles.length > 1 ? ["prefill -.->|KV cache| decode"] : []),
  ];
}
