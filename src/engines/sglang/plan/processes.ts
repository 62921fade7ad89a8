import { splitCommon } from "../../../services/common.js";
import { pythonModule } from "../../../services/python.js";
import type { Command } from "../../../services/service.js";
import { fixed, type Variable } from "../../../services/variable.js";
import { OWN_ADDRESS, modelDir, wordText } from "../../../services/word.js";
import type {
  Deployment,
  EngineProcess,
  EngineShape,
  Placement,
  RoleInput,
} from "../../engine.js";
import {
  interfaceOf,
  layeredEnvironment,
  transferDevices,
} from "../../environment.js";
import { flagOf } from "../../flags/index.js";
import type { SglangSettings } from "../schema.js";
import { processFlags, roleFlags, spreadsExperts } from "./command-line.js";
import { assignPorts, boundPorts } from "./ports.js";

export function planProcesses(
  job: Deployment<SglangSettings>,
  input: RoleInput,
  shape: EngineShape,
  placements: readonly Placement[],
): EngineProcess[] {
  const { role } = input;
  const { model, ports: bases } = job.settings;
  const ported = placements.map((placement) => ({
    placement,
    ports: assignPorts(placement, bases),
  }));
  const flags = splitCommon(
    ported.map(({ placement, ports }) => processFlags(placement, ports)),
    (flag) => flag.map(wordText).join(" "),
  );
  const server = pythonModule("sglang.launch_server");
  // A flag can bring a configuration that the model's folder does not hold.
  const needsExperts =
    spreadsExperts(shape) && !flagOf(input.flags, "json-model-override-args");
  const command: Command = {
    name: role,
    argv: [
      server.words,
      ["--model-path", modelDir(model.path ?? model.name)],
      ...flags.common,
      ...roleFlags(shape, model.name, input.flags, job.engineVersion),
    ],
    env: environmentOf(job, input, shape),
    checks: [
      server.check,
      ...(needsExperts ? [["check", "experts.check", role]] : []),
    ],
  };

  return ported.map(({ placement, ports }, index): EngineProcess => {
    const { worker, part, node, gpus } = placement;
    const headless = part > 0;
    const name = `${role}-${worker}${headless ? `.${part}` : ""}`;
    return {
      name,
      role,
      worker,
      headless,
      ports,
      service: {
        name: `sglang-${name}`,
        node,
        command,
        flags: flags.own[index] ?? [],
        env: [],
        gpus,
        ports: boundPorts(placement, input, ports),
        // A follower's `/health` says nothing of the engine, but its ranks count their own transfers.
        ready: {
          address: "node",
          port: ports.http,
          path: headless ? "/metrics" : "/health",
        },
        after: [],
      },
    };
  });
}

function environmentOf(
  job: Deployment,
  input: RoleInput,
  { span }: EngineShape,
): Variable[] {
  const nic = interfaceOf(job);
  // SGLang's own 300 s also fail requests that only queue. No request outlasts its step.
  const { benchmark, eval: evaluation = 0 } = job.settings.timeouts;
  const handOver = `${Math.ceil(Math.max(300, benchmark, evaluation))}`;
  const defaults = {
    PYTHONUNBUFFERED: "1",
    // Else each probe writes a token, which would load the engine and hide a stall.
    SGLANG_ENABLE_HEALTH_ENDPOINT_GENERATION: "0",
    GLOO_SOCKET_IFNAME: nic,
    NCCL_SOCKET_IFNAME: nic,
    ...(input.role !== "aggregated" && {
      SGLANG_DISAGGREGATION_BOOTSTRAP_TIMEOUT: handOver,
      SGLANG_DISAGGREGATION_WAITING_TIMEOUT: handOver,
      ...transferDevices(job),
    }),
    ...(span > 1 && { NVSHMEM_BOOTSTRAP_UID_SOCK_IFNAME: nic }),
  };
  // Else SGLang takes the address of the default route, which other nodes may not reach.
  const planned = [fixed("SGLANG_HOST_IP", OWN_ADDRESS)];
  return [...layeredEnvironment(job, input, defaults, planned).values()];
}
