import type { Call, Command, Service } from "../../services/service.js";
import { variablesOf, type Variable } from "../../services/variable.js";
import {
  OWN_ADDRESS,
  wordTextOn,
  type FlagWords,
  type Word,
} from "../../services/word.js";
import type { BenchmarkPlan, Point } from "../../workloads/plan/benchmark.js";
import type { JobPlan } from "../plan/types.js";
import type {
  StoredBenchmark,
  StoredJobPlan,
  StoredPoint,
  StoredWords,
} from "../stored-plan.js";

type Program = Pick<StoredJobPlan["services"][number], "argv" | "env">;

export function storedPlan(plan: JobPlan): StoredJobPlan {
  const { router, container, slurm, coordinator } = plan;
  const { eval: evaluation } = plan.work;
  const benchmarks = plan.work.benchmarks.map((own) =>
    storedBenchmark(coordinator, own),
  );
  const programs = programsOf(plan.services);
  const commandOf = (role: string): Command | undefined =>
    router.processes.find((process) => process.role === role)?.service.command;
  return {
    format: 1,
    name: plan.name,
    source: plan.source,
    matrix: plan.matrix,
    cluster: plan.cluster,
    model: plan.model,
    nodes: plan.nodes,
    gpusPerNode: plan.gpusPerNode,
    coordinator,
    engine: plan.engine,
    roles: plan.shapes.map(({ role, workers, tp, pp, dp, ...rest }) => ({
      role,
      workers,
      tp,
      pp,
      dp,
      expertParallel: rest.expertParallel,
      gpus: workers * rest.gpus,
      defaults:
        commandOf(role)?.env.flatMap((v) => (v.isDefault ? v.name : [])) ?? [],
    })),
    processes: router.processes.map(
      ({ name, role, worker, headless, ports, service }) => ({
        name,
        role,
        worker,
        node: service.node,
        gpus: service.gpus,
        headless,
        ports,
        ...(programs.get(service) as Program),
      }),
    ),
    services: [...programs].map(([service, program]) =>
      storedService(plan, service, program),
    ),
    fixedPorts: plan.fixedPorts.length > 0 ? plan.fixedPorts : undefined,
    env: envOf(coordinator, plan.env),
    expanded: plan.expanded.all,
    secrets: plan.expanded.secret,
    router: {
      kind: router.kind,
      listen: router.listen,
      ...router.record,
    } as StoredJobPlan["router"],
    entry: storedEntry(plan),
    profiler: plan.profiler,
    benchmark: benchmarks.find(({ name }) => name === undefined),
    benchmarks: benchmarks[0]?.name === undefined ? undefined : benchmarks,
    eval: evaluation && {
      tasks: evaluation.tasks,
      concurrency: evaluation.concurrency,
      minScore: evaluation.minScore,
      metric: evaluation.metric,
      argv: argvOf(coordinator, evaluation.command.argv),
      metadata: evaluation.metadata,
    },
    serve: plan.work.serve,
    timeoutSeconds: plan.timeouts,
    estimatedSeconds: estimatedSeconds(plan),
    gpuHourPrice: plan.gpuHourPrice,
    logsDir: wordTextOn(coordinator, plan.logsDir),
    cacheDir: plan.cacheDir && wordTextOn(coordinator, plan.cacheDir),
    networkInterface: plan.networkInterface,
    setupScript: plan.setup?.path,
    allowed: plan.allowed,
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
    ...(plan.kubernetes && storedKubernetes(plan.kubernetes)),
  };
}

function storedKubernetes({
  settings,
  image,
  objects,
}: NonNullable<JobPlan["kubernetes"]>): Partial<StoredJobPlan> {
  return {
    logsDir: "",
    slurm: { sbatch: {}, srun: {} },
    container: { runtime: "kubernetes", image, options: [], mounts: [] },
    kubernetes: {
      settings,
      objects: objects.map(({ kind, name, workload }) => ({
        kind,
        name,
        replicas: workload?.replicas,
        pods: workload?.digest,
      })),
    },
  };
}

function estimatedSeconds({
  time,
}: JobPlan): Record<string, number> | undefined {
  if (time.total === undefined) return undefined;
  const parts = time.workloads.map(
    ({ benchmark, likely }) =>
      [benchmark.command.name, Math.ceil(likely)] as const,
  );
  return { boot: Math.ceil(time.boot), ...Object.fromEntries(parts) };
}

function storedEntry({ router, coordinator }: JobPlan): StoredJobPlan["entry"] {
  const { service, port } = router.entry;
  const isRouted = router.services.some(({ name }) => name === service);
  const spelt = (calls: readonly Call[] = []): string[][] =>
    calls.map((call) => argvOf(coordinator, [call]));
  return {
    service,
    port,
    program: isRouted ? "router" : service,
    readiness: spelt(router.readiness),
    proofs: spelt(router.proofs),
    versions: router.versions,
    prefillsSome: router.prefillsSome || undefined,
    hidesEngines: router.hidesEngines || undefined,
  };
}

function storedBenchmark(
  node: number,
  {
    name,
    settings,
    command,
    points,
    search,
    profile,
    wholeTrace,
  }: BenchmarkPlan,
): StoredBenchmark {
  const words = (point: Point<unknown>): StoredWords => ({
    name: point.name,
    result: point.result,
    argv: argvOf(node, point.flags),
    env: point.env.length > 0 ? envOf(node, point.env) : undefined,
  });
  const stored = (point: Point): StoredPoint => {
    const { name: own, ...rest } = words(point);
    // The small step keeps 0.95 × 20 from rounding up to 20.
    const least = Math.ceil(point.prompts * settings["min-completed"] - 1e-9);
    return {
      name: own,
      concurrency: point.concurrency,
      requestRate: point.rate,
      repeat: point.repeat,
      prompts: point.prompts,
      minCompleted: Math.max(0, least),
      ...rest,
    };
  };
  return {
    name,
    client: settings.client,
    isl: settings.isl,
    osl: settings.osl,
    randomRangeRatio: settings["random-range-ratio"],
    repeats: settings.repeats > 1 ? settings.repeats : undefined,
    chatTemplate: settings["chat-template"] || undefined,
    dataset: settings.dataset,
    wholeTrace: wholeTrace !== undefined || undefined,
    requestRate: settings["request-rate"],
    sharedPrefix: settings["shared-prefix"],
    prefixes: settings.prefixes,
    durationSeconds: settings.duration,
    precision: settings.precision,
    slo: settings.slo,
    minCompletedShare: settings["min-completed"],
    command: command.name,
    argv: argvOf(node, command.argv),
    env: settings.env && envOf(node, variablesOf(settings.env)),
    points: points.map(stored),
    search: search && {
      ...search,
      point: { ...words(search.point), concurrency: settings.concurrency[0] },
    },
    profile: profile && stored(profile),
  };
}

function storedService(
  { services }: JobPlan,
  { name, node, gpus, ports, ready, after }: Service,
  program: Program,
): StoredJobPlan["services"][number] {
  const text = (address: string): string =>
    address === "node" ? wordTextOn(node, OWN_ADDRESS) : address;
  return {
    name,
    node,
    ...program,
    gpus,
    ports: ports.flatMap(({ address, number, count }) =>
      Array.from(
        { length: count },
        (_, step) => `${text(address)}:${number + step}`,
      ),
    ),
    ready:
      ready &&
      `${ready.path ? "http" : "tcp"}://${text(ready.address)}:${ready.port}${ready.path ?? ""}`,
    after: after.flatMap((command) =>
      services.flatMap((s) => (s.command.name === command ? s.name : [])),
    ),
  };
}

// A command is spelt once, but for the variables that hold each service's own address.
function programsOf(services: readonly Service[]): Map<Service, Program> {
  const programs = new Map<Service, Program>();
  const spelt = new Map<Command, Program & { local: Variable[] }>();
  for (const service of services) {
    const { node, command, flags, env } = service;
    const shared = spelt.get(command) ?? {
      argv: argvOf(node, command.argv),
      env: envOf(node, command.env),
      local: command.env.filter(({ value }) => hasOwnAddress(value)),
    };
    if (!spelt.has(command) && !command.argv.flat().some(hasOwnAddress))
      spelt.set(command, shared);
    programs.set(service, {
      argv: shared.argv.concat(argvOf(node, flags)),
      env: { ...shared.env, ...envOf(node, shared.local.concat(env)) },
    });
  }
  return programs;
}

function hasOwnAddress(word: Word): boolean {
  return (
    typeof word !== "string" && wordTextOn(0, word) !== wordTextOn(1, word)
  );
}

function argvOf(node: number, flags: readonly FlagWords[]): string[] {
  const argv: string[] = [];
  for (const flag of flags)
    for (const word of flag) argv.push(wordTextOn(node, word));
  return argv;
}

function envOf(
  node: number,
  variables: readonly Variable[],
): Record<string, string> {
  return Object.fromEntries(
    variables.map((v) => [v.name, wordTextOn(node, v.value)]),
  );
}
