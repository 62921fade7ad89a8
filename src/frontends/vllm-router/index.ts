import { Releases, specsIn } from "../../engines/flags/index.js";
import type { FrontEnd } from "../frontend.js";
import {
  native,
  ownedFlags,
  planNative,
  type NativeSettings,
} from "../native/index.js";
import v0117 from "./0.1.17.json?raw";
import { checkConnector, connectorFlags } from "./connector.js";

const NAME = "vllm-router";
const SPLIT_FLAG = "vllm-pd-disaggregation";

export const vllmRouter = {
  ...native,
  kind: "vllm-router" as const,
  engines: ["vllm"],
  flags: {
    releases: new Releases(NAME, [["0.1.17", () => specsIn(v0117)]]),
    owned: ownedFlags(SPLIT_FLAG),
  },
  plan(job, backends) {
    const program = { name: NAME, argv: [[NAME]] };
    return planNative(job, backends, program, SPLIT_FLAG, connectorFlags(job));
  },
  check: checkConnector,
} satisfies FrontEnd<NativeSettings>;
