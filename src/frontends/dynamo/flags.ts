import type { Wrapper } from "../../engines/engine.js";
import { Releases, specsIn } from "../../engines/flags/index.js";
import frontend from "./catalogues/frontend-1.4.2.json?raw";
import sglang from "./catalogues/sglang-1.4.2.json?raw";
import vllm from "./catalogues/vllm-1.4.2.json?raw";

export const RELEASE = "1.4.2";

const SHARED_OWNED = {
  "discovery-backend": "remove it: the job starts etcd",
  "request-plane": "set `router.request-plane`",
  "event-plane": "set `router.event-plane`",
  namespace: "remove it: the job has an etcd of its own",
};

export const frontendFlags = {
  releases: new Releases("Dynamo's front end", [
    [RELEASE, () => specsIn(frontend)],
  ]),
  owned: {
    ...SHARED_OWNED,
    "http-host": "set `router.listen`",
    "http-port": "set `ports.router`",
  },
};

const BY_ROLE = "remove it: it follows from the role";

const WORKER_OWNED = {
  ...SHARED_OWNED,
  "disaggregation-mode": BY_ROLE,
  "is-prefill-worker": BY_ROLE,
  "is-decode-worker": BY_ROLE,
  endpoint: BY_ROLE,
  connector: "set `kv-transfer-config`",
};

export interface Worker extends Wrapper {
  /** The flags of the engine's own server that it does not have. */
  readonly lacks: readonly string[];
}

const CATALOGUES: Record<string, string> = { vllm, sglang };
const workers = new Map<string, Worker>();

/** What `dynamo.ENGINE` makes of an engine's flags. */
export function workerOf(engine: string): Worker {
  const worker = workers.get(engine) ?? {
    ...(JSON.parse(CATALOGUES[engine] ?? "") as Omit<Worker, "owned">),
    owned: WORKER_OWNED,
  };
  workers.set(engine, worker);
  return worker;
}

/** The variables that the plan sets, each with what to write instead. */
export const OWNED_VARIABLES: Readonly<Record<string, string>> = {
  ETCD_ENDPOINTS: "set `ports.etcd`",
  NATS_SERVER: "set `ports.nats`",
  DYN_DISCOVERY_BACKEND: SHARED_OWNED["discovery-backend"],
  DYN_REQUEST_PLANE: SHARED_OWNED["request-plane"],
  DYN_EVENT_PLANE: SHARED_OWNED["event-plane"],
  DYN_SYSTEM_PORT: "set the engine's own port under `ports`",
};
