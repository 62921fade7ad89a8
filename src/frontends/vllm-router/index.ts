import { Releases, specsIn } from "../../engines/flags/index.js";
import type { FrontEnd } from "../frontend.js";
import {
  native,
  ownedFlags,
  planNative,
  type NativeSettings,
} from "../native/index.js";
import { releasedImage } from "../version.js";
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
  images: { [NAME]: releasedImage("vllm/vllm-router", "0.1.17") },
  plan(job, backends) {
    return planNative(job, backends, {
      command: { name: NAME, argv: [[NAME]] },
      splitFlag: SPLIT_FLAG,
      defaults: connectorFlags(job),
      annotation: "vllm.ai/bootstrap-port",
    });
  },
  check: checkConnector,
} satisfies FrontEnd<NativeSettings>;
