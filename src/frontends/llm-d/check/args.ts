import { serviceCodes } from "../../../services/codes.js";
import { flagName } from "../../../services/word.js";
import type { LlmDJob } from "../schema.js";

/** The flags on which the router's other parts depend, each with what to write instead. */
const OWNED_FLAGS = {
  "epp-args": new Map([
    ["grpc-port", "set `ports.epp`"],
    ["grpc-health-port", "set `ports.epp-health`"],
    ["metrics-port", "set `ports.epp-metrics`"],
    ["config-file", "set `plugins` and `schedulingProfiles` in the job"],
  ]),
  "sidecar-args": new Map([
    ["port", "set `ports.sidecar`"],
    ["vllm-port", "set `ports.vllm`"],
    ["model-server-port", "set `ports.vllm`"],
  ]),
};

const FINDS_PODS = /^(?:pool-|endpoint-(?:selector|target-ports)$)/;

export function checkArgs({ recipe, settings, pods }: LlmDJob): void {
  for (const key of ["epp-args", "sidecar-args"] as const) {
    for (const [index, word] of settings.router[key].entries()) {
      const name = word.startsWith("--") ? flagName([word]) : "";
      const hint =
        pods && key === "epp-args" && FINDS_PODS.test(name)
          ? "remove it: EPP finds the job's pods by their labels"
          : OWNED_FLAGS[key].get(name);
      if (hint === undefined) continue;
      const message = `the plan sets the router's \`--${name}\``;
      recipe.report(
        serviceCodes["owned-setting"],
        ["router", key, index],
        message,
        hint,
      );
    }
  }
}
