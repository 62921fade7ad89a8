// Dynamo's workers run the engines and register in etcd, where its front end finds them.
import { PYTHON_BASH } from "../../services/python.js";
import { ENVOY_BASH, ENVOY_PROGRAM } from "../envoy.js";
import type { FrontEnd } from "../frontend.js";
import replicaBash from "../replicas/node.sh?raw";
import { checkDynamo } from "./check.js";
import { frontendFlags, workerOf } from "./flags.js";
import bash from "./node.sh?raw";
import { planDynamo } from "./plan/index.js";
import { keys, type DynamoSettings } from "./schema.js";

export const dynamo = {
  kind: "dynamo" as const,
  engines: ["vllm", "sglang"],
  keys,
  flags: frontendFlags,
  wrapper: workerOf,
  variables: ["DYN_*"],
  codes: {},
  bash: [PYTHON_BASH, ENVOY_BASH, replicaBash, bash],
  programs: {
    envoy: ENVOY_PROGRAM,
    etcd: "etcd, for Dynamo.",
    "nats-server": "NATS, where Dynamo needs it.",
  },
  balances: true,
  plan: planDynamo,
  check: checkDynamo,
} satisfies FrontEnd<DynamoSettings>;
