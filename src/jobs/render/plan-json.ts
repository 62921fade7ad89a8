import type { JobPlan, RolePlan, Variable } from "../plan/types.js";
import { nodeAddress, wordText, type FlagWords } from "../plan/word.js";
import type { StoredJobPlan } from "../stored-plan.js";

export function storedPlan(plan: JobPlan): StoredJobPlan {
  const { router, benchmark, container, slurm } = plan;
  return {
    format: 1,
    name: plan.name,
    source: plan.source,
    cluster: plan.cluster,
    model: plan.model,
    nodes: plan.nodes,
    gpusPerNode: plan.gpusPerNode,
    coordinator: plan.coordinator,
    roles: plan.roles.map(({ role, workers, tp, pp, dp, ...rest }) => ({
      role,
      workers,
      tp,
      pp,
      dp,
      expertParallel: rest.expertParallel,
      gpus: workers * rest.gpus,
      defaults: rest.env.filter((v) => v.isDefault).map((v) => v.name),
    })),
    processes: plan.roles.flatMap((role) => processesOf(plan, role)),
    env: envOf(plan.env),
    router: {
      listen: router.listen,
      adminListen: router.adminListen,
      ports: router.ports,
      circuitBreaker: router.circuitBreaker,
      endpoints: router.endpoints.map(({ name, node, port, role }) => ({
        name,
        address: wordText(nodeAddress(node)),
        port,
        role,
      })),
      sidecarFlags: router.sidecarFlags,
      eppArgv: router.eppArgv,
      eppConfig: router.eppConfig as StoredJobPlan["router"]["eppConfig"],
    },
    benchmark: benchmark && {
      client: benchmark.client,
      isl: benchmark.isl,
      osl: benchmark.osl,
      randomRangeRatio: benchmark.randomRangeRatio,
      argv: argvOf(benchmark.command),
      points: benchmark.points.map(({ flags, ...point }) => ({
        ...point,
        argv: flags,
      })),
    },
    eval: plan.eval && {
      tasks: plan.eval.tasks,
      concurrency: plan.eval.concurrency,
      argv: argvOf(plan.eval.command),
    },
    serve: plan.serve,
    timeoutSeconds: plan.timeouts,
    logsDir: wordText(plan.logsDir),
    networkInterface: plan.networkInterface,
    setupScript: plan.setupScript?.path,
    slurm: {
      timeLimitSeconds: slurm.timeLimitSeconds,
      sbatch: Object.fromEntries(slurm.sbatch),
      srun: Object.fromEntries(slurm.srun),
    },
    container: container && {
      runtime: container.runtime,
      image: container.image,
      options: container.options,
      mounts: container.mounts,
    },
  };
}

function processesOf(
  plan: JobPlan,
  role: RolePlan,
): StoredJobPlan["processes"] {
  const argv = ["vllm", "serve", plan.model.path, ...argvOf(role.flags)];
  const env = envOf(role.env);
  return plan.processes
    .filter((process) => process.role === role.role)
    .map(({ name, worker, node, gpus, headless, ports, ...own }) => ({
      name,
      role: role.role,
      worker,
      node,
      gpus,
      headless,
      ports,
      argv: argv.concat(argvOf(own.flags)),
      env: { ...env, ...envOf(own.env) },
    }));
}

function argvOf(flags: readonly FlagWords[]): string[] {
  const argv: string[] = [];
  for (const flag of flags) for (const word of flag) argv.push(wordText(word));
  return argv;
}

function envOf(variables: readonly Variable[]): Record<string, string> {
  return Object.fromEntries(variables.map((v) => [v.name, wordText(v.value)]));
}
