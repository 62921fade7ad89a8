import type { Wrapper } from "../../engines/engine.js";
import { Releases, specsIn } from "../../engines/flags/index.js";
import { closestTo } from "../../engines/flags/releases.js";
import frontend14 from "./catalogues/frontend-1.4.2.json?raw";
import frontend16 from "./catalogues/frontend-1.6.1.json?raw";
import sglang14 from "./catalogues/sglang-1.4.2.json?raw";
import sglang16 from "./catalogues/sglang-1.6.1.json?raw";
import vllm14 from "./catalogues/vllm-1.4.2.json?raw";
import vllm16 from "./catalogues/vllm-1.6.1.json?raw";

/** For a recipe that names none. */
export const RELEASE = "1.4.2";

const SHARED_OWNED = {
  "discovery-backend": "remove it: the job starts etcd",
  "request-plane": "set `router.request-plane`",
  "event-plane": "set `router.event-plane`",
  namespace: "remove it: the job has an etcd of its own",
};

export const frontendFlags = {
  releases: new Releases("Dynamo's front end", [
    [RELEASE, () => specsIn(frontend14)],
    ["1.6.1", () => specsIn(frontend16)],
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
  /** The release whose parser was read. */
  readonly version: string;
  /** The flags of the engine's own server that it does not have. */
  readonly lacks: readonly string[];
}

const CATALOGUES = new Map<string, Record<string, string>>([
  [RELEASE, { vllm: vllm14, sglang: sglang14 }],
  ["1.6.1", { vllm: vllm16, sglang: sglang16 }],
]);
const workers = new Map<string, Worker>();

/** What `dynamo.ENGINE` makes of an engine's flags, in the release closest to `version`. */
export function workerOf(engine: string, version = RELEASE): Worker {
  const text = closestTo(version, CATALOGUES)[engine] ?? "";
  const worker = workers.get(text) ?? {
    ...(JSON.parse(text) as Omit<Worker, "owned">),
    owned: WORKER_OWNED,
  };
  workers.set(text, worker);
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
