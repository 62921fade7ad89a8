// etcd and NATS, through which Dynamo's programs find each other.
import { interfaceOf } from "../../../engines/environment.js";
import { versionRank } from "../../../engines/version.js";
import {
  onePort,
  soleService,
  type Command,
  type Service,
} from "../../../services/service.js";
import { fixed, variablesOf } from "../../../services/variable.js";
import {
  OWN_ADDRESS,
  RUN_DIR,
  concat,
  nodeAddress,
  portWord,
  type Word,
} from "../../../services/word.js";
import type { DynamoJob } from "../schema.js";

const MIB = 2 ** 20;
const NATS_MAX_PENDING_MIB = 64;

export interface Discovery extends Pick<
  Command,
  "env" | "unset" | "preparations"
> {
  readonly services: readonly Service[];
  readonly files: Record<string, object>;
}

/** Until 1.3, events went through NATS by default. A preview of 1.3, or a build without a number, may still be so. */
export function needsNats(
  requestPlane: string | undefined,
  eventPlane: string | undefined,
  version: string | undefined,
): boolean {
  if (requestPlane === "nats" || eventPlane === "nats") return true;
  if (eventPlane !== undefined || version === undefined) return false;
  return !/\d\.\d/.test(version) || versionRank(version) < versionRank("1.3.1");
}

export function planDiscovery(job: DynamoJob, node: number): Discovery {
  const { router, ports, "router-version": version } = job.settings;
  const url = (scheme: string, port: number): Word =>
    concat(`${scheme}://`, nodeAddress(node), ":", portWord(port));
  const hasNats = needsNats(
    router["request-plane"],
    router["event-plane"],
    version,
  );
  const env = Object.entries({
    DYN_DISCOVERY_BACKEND: "etcd",
    ETCD_ENDPOINTS: url("http", ports.etcd),
    DYN_REQUEST_PLANE: router["request-plane"],
    DYN_EVENT_PLANE: router["event-plane"],
    NATS_SERVER: hasNats ? url("nats", ports.nats) : undefined,
    // Else Dynamo takes the address of the default route, or all of them.
    DYN_TCP_RPC_HOST: OWN_ADDRESS,
    DYN_EVENT_PLANE_HOST: OWN_ADDRESS,
    DYN_SYSTEM_HOST: OWN_ADDRESS,
    DYN_SDK_DISABLE_ANSI_LOGGING: "1",
  }).flatMap(([name, value]) => (value ? fixed(name, value) : []));
  const payload = router["nats-max-payload-mb"] ?? 1;
  return {
    services: [planEtcd(job, node), ...(hasNats ? [planNats(job, node)] : [])],
    files: hasNats
      ? {
          "nats.conf": {
            max_payload: payload * MIB,
            max_pending: Math.max(payload, NATS_MAX_PENDING_MIB) * MIB,
          },
        }
      : {},
    env,
    preparations: [["dynamo_takes_answers_on", interfaceOf(job)]],
    unset: hasNats ? [] : [{ name: "NATS_SERVER" }],
  };
}

function planEtcd({ settings }: DynamoJob, node: number): Service {
  const { etcd: port, "etcd-peer": peerPort } = settings.ports;
  const clients = concat("http://", OWN_ADDRESS, ":", portWord(port));
  const peers = concat("http://127.0.0.1:", portWord(peerPort));
  const command: Command = {
    name: "etcd",
    argv: [
      ["etcd", "--data-dir", "data"],
      ["--listen-client-urls", clients, "--advertise-client-urls", clients],
      ["--listen-peer-urls", peers, "--initial-advertise-peer-urls", peers],
      ["--initial-cluster", concat("default=", peers)],
    ],
    env: variablesOf(settings.env),
    checks: [["has_program", "etcd"]],
    via: "in_scratch_folder",
  };
  return soleService(node, command, {
    ports: [
      onePort("etcd", "node", port),
      onePort("etcd-peer", "127.0.0.1", peerPort),
    ],
    ready: { address: "node", port, path: "/health" },
  });
}

function planNats({ settings }: DynamoJob, node: number): Service {
  const port = settings.ports.nats;
  const command: Command = {
    name: "nats",
    argv: [
      ["nats-server", "--config", [...RUN_DIR, "/nats.conf"]],
      ["--addr", OWN_ADDRESS, "--port", portWord(port)],
      ["--jetstream", "--store_dir", "data"],
    ],
    env: variablesOf(settings.env),
    checks: [["has_program", "nats-server"]],
    via: "in_scratch_folder",
  };
  return soleService(node, command, {
    ports: [onePort("nats", "node", port)],
    ready: { address: "node", port },
  });
}
