import { Releases, specsIn } from "../../engines/flags/index.js";
import { pythonModule } from "../../services/python.js";
import type { FrontEnd } from "../frontend.js";
import {
  native,
  ownedFlags,
  planNative,
  type NativeSettings,
} from "../native/index.js";
import { releasedImage } from "../version.js";
import v032 from "./0.3.2.json?raw";

const NAME = "sglang-router";
const SPLIT_FLAG = "pd-disaggregation";

export const sglangRouter = {
  ...native,
  kind: "sglang-router" as const,
  engines: ["sglang"],
  flags: {
    releases: new Releases(NAME, [["0.3.2", () => specsIn(v032)]]),
    owned: ownedFlags(SPLIT_FLAG),
  },
  images: { [NAME]: releasedImage("lmsysorg/sgl-model-gateway", "0.3.2") },
  plan(job, backends) {
    const { words, check } = pythonModule("sglang_router.launch_router");
    return planNative(job, backends, {
      command: { name: NAME, argv: [words], checks: [check] },
      splitFlag: SPLIT_FLAG,
      defaults: [],
      annotation: "sglang.ai/bootstrap-port",
    });
  },
} satisfies FrontEnd<NativeSettings>;
