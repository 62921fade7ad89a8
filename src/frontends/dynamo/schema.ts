import { ROLES } from "../../engines/role.js";
import * as field from "../../recipe/fields.js";
import { basePort, type SettingsOf } from "../../services/fields.js";
import type { RoutedJob } from "../frontend.js";
import { replicaKeys, type ReplicaSettings } from "../replicas/schema.js";

const router = {
  "request-plane": field
    .oneOf(["tcp", "nats"])
    .default("tcp")
    .describe("Dynamo: how requests reach its workers."),
  "event-plane": field
    .oneOf(["zmq", "nats"])
    .optional()
    .describe(
      "Dynamo: how its events travel. Default: the release's own, which before 1.3 is `nats`.",
    ),
  "nats-max-payload-mb": field
    .integer({ min: 1, max: 2047 })
    .optional()
    .describe("Dynamo: the largest message of NATS, in MiB. Default: 1."),
  "kv-events": field
    .oneOrMany(field.oneOf(ROLES))
    .optional()
    .describe(
      "Dynamo: the roles that publish what their caches hold, for `router-mode: kv`.",
    ),
};

const ports = {
  etcd: basePort(2379, "Where Dynamo's programs find each other."),
  "etcd-peer": basePort(2380, "etcd's second port, on loopback."),
  nats: basePort(4222, "NATS, where Dynamo needs it."),
  "kv-events": basePort(
    7500,
    "The first port of `router.kv-events`; an engine takes one for each data-parallel rank.",
  ),
};

export const keys = {
  job: replicaKeys.job,
  router: { ...replicaKeys.router, ...router },
  ports: { ...replicaKeys.ports, ...ports },
};

export type DynamoSettings = ReplicaSettings & {
  readonly router: SettingsOf<typeof router>;
  readonly ports: SettingsOf<typeof ports>;
};
export type DynamoJob = RoutedJob<DynamoSettings>;
