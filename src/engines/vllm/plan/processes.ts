import { splitCommon } from "../../../services/common.js";
import type { Command } from "../../../services/service.js";
import { modelDir, wordText } from "../../../services/word.js";
import { workloadsOf } from "../../../services/workload.js";
import type {
  Deployment,
  EngineProcess,
  EngineShape,
  Placement,
  RoleInput,
} from "../../engine.js";
import { flagOf } from "../../flags/index.js";
import { isNewerThan } from "../../version.js";
import type { VllmSettings } from "../schema.js";
import { isHeadless, processFlags, roleFlags } from "./command-line.js";
import { processEnvironment, roleEnvironment } from "./environment.js";
import { assignPorts, boundPorts } from "./ports.js";

export function planProcesses(
  job: Deployment<VllmSettings>,
  input: RoleInput,
  shape: EngineShape,
  placements: readonly Placement[],
): EngineProcess[] {
  const { role } = input;
  const { model, ports: bases } = job.settings;
  const ported = placements.map((placement) => ({
    placement,
    ports: assignPorts(placement, input, bases),
  }));
  const { env, unset } = roleEnvironment(job, input, shape);
  const flags = splitCommon(
    ported.map(({ placement, ports }) =>
      processFlags(placement, ports, input.flags),
    ),
    (flag) => flag.map(wordText).join(" "),
  );
  const variables = splitCommon(
    ported.map(({ ports }) => processEnvironment(ports, env)),
    ({ name, value }) => `${name}=${wordText(value)}`,
  );
  // A flag can bring a configuration that the model's folder does not hold.
  const needsExperts =
    shape.expertParallel &&
    !input.flags.some(({ name }) => /^hf-(?:overrides|config-path)/.test(name));
  const command: Command = {
    name: role,
    argv: [
      ["vllm", "serve", modelDir(model.path ?? model.name)],
      ...flags.common,
      ...roleFlags(shape, input.settings, model.name, input.flags),
      ...profilerFlags(job, input),
      ...drainFlags(job, input),
    ],
    env: [...env, ...variables.common],
    unset,
    checks: needsExperts ? [["check", "experts.check", role]] : [],
  };

  let servers = 0;
  return ported.map(({ placement, ports }, index): EngineProcess => {
    const { worker, part, node, gpus } = placement;
    const headless = isHeadless(placement);
    const name = headless
      ? `${role}-${servers - 1}.${part}`
      : `${role}-${servers++}`;
    return {
      name,
      role,
      worker,
      headless,
      ports,
      service: {
        name: `vllm-${name}`,
        node,
        command,
        flags: flags.own[index] ?? [],
        env: variables.own[index] ?? [],
        gpus,
        ports: boundPorts(placement, input, ports),
        ready: headless
          ? undefined
          : { address: "node", port: ports.http, path: "/health" },
        after: [],
      },
    };
  });
}

/** By default, vLLM aborts its requests on SIGTERM. Releases before 0.20 may lack the flag. */
function drainFlags(
  { pods, engineVersion = "latest" }: Deployment,
  { flags }: RoleInput,
): string[][] {
  const name = "shutdown-timeout";
  return pods && isNewerThan(engineVersion, "0.19") && !flagOf(flags, name)
    ? [[`--${name}`, `${pods.drainSeconds}`]]
    : [];
}

/** The profiler costs nothing until it is started. Stacks and the API server would multiply a trace's size. */
function profilerFlags(
  { recipe, settings }: Deployment,
  { flags }: RoleInput,
): string[][] {
  const isWanted = workloadsOf(recipe, settings).some(
    (w) => w.settings.profile,
  );
  if (!isWanted || flags.some(({ name }) => name === "profiler-config"))
    return [];
  const config = {
    profiler: "torch",
    torch_profiler_dir: "profile",
    torch_profiler_with_stack: false,
    ignore_frontend: true,
  };
  return [["--profiler-config", JSON.stringify(config)]];
}
