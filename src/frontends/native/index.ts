// What vllm-router and sglang-router share: each is told every engine's URL or finds their pods, and calls prefill and decode itself.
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
import { addressWord, listeningOn, sharedAddress } from "../listening.js";
import {
  pictureOf,
  planReplicas,
  type RouterProgram,
} from "../replicas/plan.js";
import { replicaKeys, type ReplicaSettings } from "../replicas/schema.js";
import { discoveryFlags, planPod } from "./pods.js";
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
    "service-discovery-namespace": BY_ROLES,
    "service-discovery-port": BY_ROLES,
    selector: BY_ROLES,
    "prefill-selector": BY_ROLES,
    "decode-selector": BY_ROLES,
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

export interface NativeProgram {
  readonly command: Omit<Command, "env">;
  readonly splitFlag: string;
  readonly defaults: readonly FlagWords[];
  /** In which it looks for a prefill pod's bootstrap port. */
  readonly annotation: string;
}

export function planNative(
  job: RoutedJob<NativeSettings>,
  backends: Backends,
  { command, splitFlag, defaults, annotation }: NativeProgram,
): FrontEndPlan {
  const { discovery } = backends;
  const processes = backends.processes.map((p) =>
    listeningOn(sharedAddress(job), p),
  );
  const servers = processes.filter(({ headless }) => !headless);
  const isSplit = job.roles.length > 1;
  const engines: FlagWords[] = discovery
    ? discoveryFlags(discovery, servers, isSplit)
    : isSplit
      ? servers.map(engineFlag)
      : [["--worker-urls", ...servers.map(urlOf)]];
  const split = isSplit ? [[`--${splitFlag}`]] : [];
  const program: RouterProgram = {
    command: {
      ...command,
      argv: [...command.argv, ...split, ...engines],
      env: [],
    },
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
  };
  return {
    ...(discovery
      ? planPod(job, discovery, program, annotation)
      : planReplicas(job, backends, program)),
    processes,
    proofs: [],
    picture: pictureOf(job, command.name),
    // An engine with a bootstrap port pairs with another only as its router says.
    hidesEngines: servers.some(({ ports }) => ports.bootstrap),
  };
}

function engineFlag(process: EngineProcess): FlagWords {
  const { bootstrap } = process.ports;
  const flag = [`--${process.role}`, urlOf(process)];
  return bootstrap ? [...flag, portWord(bootstrap)] : flag;
}

function urlOf({ service, ports: { http } }: EngineProcess): Word {
  return concat("http://", nodeAddress(service.node), ":", portWord(http));
}
