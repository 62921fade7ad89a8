// What vllm-router and sglang-router share: each is told every engine's URL, and calls prefill and decode itself.
import type { EngineProcess } from "../../engines/engine.js";
import { basePort, type SettingsOf } from "../../services/fields.js";
import { PYTHON_LIB } from "../../services/python.js";
import { commandsOf, onePort, type Command } from "../../services/service.js";
import {
  concat,
  nodeAddress,
  portWord,
  type FlagWords,
  type Word,
} from "../../services/word.js";
import { ENVOY_PROGRAM } from "../envoy.js";
import type { Backends, FrontEndPlan, RoutedJob } from "../frontend.js";
import { addressWord, listeningOn } from "../listening.js";
import { pictureOf, planReplicas } from "../replicas/plan.js";
import { replicaKeys, type ReplicaSettings } from "../replicas/schema.js";
import envoy from "../*?folder";
import replicas from "../replicas/*?folder";
import lib from "./*?folder";

const ports = {
  "router-metrics": basePort(
    29_000,
    "A native router's metrics; one more for each further replica on a node.",
  ),
};

export type NativeSettings = ReplicaSettings & {
  readonly ports: SettingsOf<typeof ports>;
};

const BY_ROLES = "remove it: it follows from the job's roles";

/** The flags that the plan decides, each with what to write instead. */
export function ownedFlags(splitFlag: string): Record<string, string> {
  return {
    host: "set `router.listen`",
    port: "set `ports.router`",
    "prometheus-host": "set `router.listen`",
    "prometheus-port": "set `ports.router-metrics`",
    "worker-urls": BY_ROLES,
    prefill: BY_ROLES,
    decode: BY_ROLES,
    "service-discovery": BY_ROLES,
    [splitFlag]: BY_ROLES,
  };
}

export const native = {
  keys: { ...replicaKeys, ports: { ...replicaKeys.ports, ...ports } },
  codes: {},
  lib: { ...PYTHON_LIB, ...envoy, ...replicas, ...lib },
  versions: "router_native.version",
  programs: { envoy: ENVOY_PROGRAM },
  balances: true,
};

export function planNative(
  job: RoutedJob<NativeSettings>,
  backends: Backends,
  program: Omit<Command, "env">,
  splitFlag: string,
  defaults: readonly FlagWords[] = [],
): FrontEndPlan {
  const processes = backends.processes.map((p) => listeningOn("node", p));
  const servers = processes.filter(({ headless }) => !headless);
  const engines: FlagWords[] =
    job.roles.length > 1
      ? [[`--${splitFlag}`], ...servers.map(engineFlag)]
      : [["--worker-urls", ...servers.map(urlOf)]];
  const replicas = planReplicas(job, backends, {
    command: { ...program, argv: [...program.argv, ...engines], env: [] },
    // The engines are up by then, and the default would wait half a minute to see that.
    defaults: [["--worker-startup-check-interval", "1"], ...defaults],
    // Any sooner, it would count an engine that is still loading as healthy, or give up on it.
    after: commandsOf(processes.map((p) => p.service)).map(({ name }) => name),
    listening(address, port, slot) {
      const metrics = job.settings.ports["router-metrics"] + slot;
      const host = addressWord(address);
      return {
        flags: [
          ["--host", host, "--port", portWord(port)],
          ["--prometheus-host", host, "--prometheus-port", portWord(metrics)],
        ],
        morePorts: [onePort("router-metrics", address, metrics)],
      };
    },
    hasEngines: ["router_native.lacks_engines", `${servers.length}`],
  });
  const picture = pictureOf(job, program.name);
  // An engine with a bootstrap port pairs with another only as its router says.
  const hidesEngines = servers.some(({ ports }) => ports.bootstrap);
  return { ...replicas, processes, proofs: [], picture, hidesEngines };
}

function engineFlag(process: EngineProcess): FlagWords {
  const { bootstrap } = process.ports;
  const flag = [`--${process.role}`, urlOf(process)];
  return bootstrap ? [...flag, portWord(bootstrap)] : flag;
}

function urlOf({ service, ports: { http } }: EngineProcess): Word {
  return concat("http://", nodeAddress(service.node), ":", portWord(http));
}
