// Dynamo's workers run the engines and register in etcd, where its front end finds them.
import { PYTHON_LIB } from "../../services/python.js";
import { ENVOY_PROGRAM } from "../envoy.js";
import type { FrontEnd } from "../frontend.js";
import { checkDynamo } from "./check.js";
import { frontendFlags, workerOf } from "./flags.js";
import { planDynamo } from "./plan/index.js";
import { keys, type DynamoSettings } from "./schema.js";
import envoy from "../*?folder";
import replicas from "../replicas/*?folder";
import lib from "./*?folder";
import probe from "./probe/*?folder";

export const dynamo = {
  kind: "dynamo" as const,
  engines: ["vllm", "sglang"],
  keys,
  flags: frontendFlags,
  wrapper: workerOf,
  probe,
  variables: ["DYN_*"],
  codes: {},
  lib: { ...PYTHON_LIB, ...envoy, ...replicas, ...lib },
  versions: "router_dynamo.version",
  programs: {
    envoy: ENVOY_PROGRAM,
    etcd: "etcd, for Dynamo.",
    "nats-server": "NATS, where Dynamo needs it.",
  },
  balances: true,
  refusal: ({ pods }) =>
    pods &&
    "Kubernetes would need Dynamo's operator, whose objects rigsmith does not write",
  plan: planDynamo,
  check: checkDynamo,
} satisfies FrontEnd<DynamoSettings>;
