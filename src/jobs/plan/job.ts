import { poolsOf } from "../../engines/speed.js";
import type { FrontEndPlan } from "../../frontends/frontend.js";
import { commandsOf, type Port, type Service } from "../../services/service.js";
import { variablesOf } from "../../services/variable.js";
import {
  concat,
  expanded,
  portWord,
  scriptVariable,
  type Word,
} from "../../services/word.js";
import { LIMITS } from "../../recipe/limits.js";
import {
  peakConcurrency,
  planWork,
  stepsOf,
} from "../../workloads/plan/work.js";
import { fillAddresses, planHelpers, withHelpers } from "../helpers/plan.js";
import type { Job } from "../load.js";
import { TARGETS } from "../targets/index.js";
import { planContainer } from "./container.js";
import { expandFlags, variablesRead } from "./expansion.js";
import type { Layout } from "./placement.js";
import { hasWholeRoleSet } from "./shape.js";
import { planSlurm } from "./slurm.js";
import { planTime } from "./time.js";
import type { Draft, JobPlan, SizedJob } from "./types.js";

const DEFAULT_LOGS_DIR = { expand: "${HOME}/benchmark-logs" };

/** Makes every decision that the job's faults leave possible, and reports nothing. */
export function draftJob(sized: SizedJob): Draft {
  const { job, demands } = sized;
  const { gpusPerNode } = job;
  const fitting = demands.filter(({ obstacle }) => !obstacle);
  if (
    gpusPerNode === undefined ||
    fitting.length < job.roles.length ||
    !hasWholeRoleSet(job)
  ) {
    return sized;
  }
  const target = TARGETS[job.target];
  const layout = target.place(job, demands, gpusPerNode);
  if (layout.nodes > LIMITS.nodes) return { ...sized, layout };
  const plan = planJob(sized, layout, gpusPerNode);
  return { ...sized, layout, plan: target.complete?.(job, plan) ?? plan };
}

function planJob(
  { job: unplaced, demands }: SizedJob,
  layout: Layout,
  gpusPerNode: number,
): JobPlan {
  const { nodes, placements } = layout;
  const job = { ...unplaced, isOnOneNode: nodes === 1 && !unplaced.pods };
  const { recipe, settings, engine, frontEnd } = job;
  const { model, timeouts, "logs-dir": logsDir = DEFAULT_LOGS_DIR } = settings;
  const modelPath = model.path ?? model.name;
  const shapes = demands.map(({ shape }) => shape);
  const processes = shapes.flatMap((shape) => {
    const own = placements.filter((placement) => placement.shape === shape);
    return engine.plan(job, roleOf(job, shape), shape, own);
  });

  const answering = placements.find(({ shape }) => shape.role !== "prefill");
  if (!answering)
    throw new Error("a job was planned without an engine that answers");
  const coordinator = answering.node;
  const peak = peakConcurrency(settings);
  const helpers = planHelpers(job, layout, coordinator);
  const routed = frontEnd.plan(job, {
    nodes,
    processes,
    placements,
    coordinator,
    peak,
    discovery: TARGETS[job.target].discovery?.(job, layout),
  });
  const router = helpers ? withHelpers(routed, helpers) : routed;
  const services = inStartingOrder(router, helpers?.services ?? []);

  const work = planWork(job, shapes, {
    ...engine.servedModel(roleOf(job, answering.shape)),
    engine: settings.engine,
    router: settings.router.kind,
    engineVersion: job.engineVersion,
    modelName: model.name,
    modelPath,
    port: portWord(router.entry.port),
    url: concat("http://127.0.0.1:", portWord(router.entry.port)),
  });

  const env = variablesOf(settings.env).map(
    (v) => helpers?.fillVariable(v) ?? v,
  );
  const commands = commandsOf([...services, ...stepsOf(work)]);
  commands.forEach(expandFlags);
  if (helpers) fillAddresses(commands, commandsOf(services), helpers);
  const read = variablesRead(env, commands);
  const budgets = shapes.map((shape) =>
    engine.budget?.(job, roleOf(job, shape), shape),
  );
  return {
    name: recipe.name,
    source: recipe.file.path,
    matrix: recipe.matrix,
    cluster: settings.cluster,
    target: job.target,
    gpusPerNode,
    nodes,
    coordinator,
    model: { name: model.name, path: modelPath },
    engine: engine.name,
    shapes,
    budgets,
    time: planTime(work, poolsOf(job, shapes, budgets)),
    gpuHourPrice: settings["gpu-hour-price"],
    lacksForMemory: [
      ...(engine.budget && !job.gpu ? (["gpu"] as const) : []),
      ...(engine.budget && !job.modelConfig ? (["model.config"] as const) : []),
    ],
    services,
    fixedPorts: fixedPorts(job, services, router.entry),
    router: {
      ...router,
      kind: frontEnd.kind,
      versions: frontEnd.versions,
      listen: settings.router.listen,
    },
    work,
    profiler: engine.profiler,
    env,
    lib: { ...engine.lib, ...frontEnd.lib, ...helpers?.lib, ...work.lib },
    // A router holds two sockets for each request, and may crash when it runs out.
    openFiles: 2 * peak + 256,
    timeouts: { ...timeouts, eval: timeouts.eval ?? timeouts.benchmark },
    networkInterface: settings.network?.interface,
    logsDir: folderWord(logsDir),
    cacheDir: settings["cache-dir"] && folderWord(settings["cache-dir"]),
    setup: job.setupScript && {
      ...job.setupScript,
      command: {
        name: "setup",
        argv: [[[scriptVariable("BASH", "bash")], "setup.sh"]],
        env,
      },
    },
    expanded: read,
    allowed: recipe.reasons(),
    slurm: planSlurm(job, nodes, gpusPerNode, placements),
    container: planContainer(job, read.all, commandsOf(services)),
  };
}

function folderWord(folder: string | { expand: string }): Word {
  return typeof folder === "string" ? folder : expanded(folder.expand);
}

/** Those that a recipe's own text names, and the one that a server's callers were told. */
function fixedPorts(
  { recipe, settings }: Job,
  services: readonly Service[],
  entry: FrontEndPlan["entry"],
): number[] {
  const isCalled = ({ name, number }: Port): boolean =>
    settings.serve !== undefined &&
    number === entry.port &&
    (recipe.has(["ports", name]) || settings.router.listen === "0.0.0.0");
  const numbers = services
    .flatMap(({ ports }) => ports)
    .filter((port) => port.origin !== undefined || isCalled(port))
    .flatMap(({ number, count }) =>
      Array.from({ length: count }, (_, step) => number + step),
    );
  return [...new Set(numbers)];
}

/** A node starts its services in turn, so those that its engines wait for come first. */
function inStartingOrder(
  { processes, services }: FrontEndPlan,
  helpers: readonly Service[],
): Service[] {
  const engines = processes.map(({ service }) => service);
  const isAwaited = ({ command }: Service): boolean =>
    engines[0]?.after.includes(command.name) ?? false;
  return [
    ...helpers,
    ...services.filter(isAwaited),
    ...engines,
    ...services.filter((service) => !isAwaited(service)),
  ];
}

function roleOf(
  { roles }: Job,
  { role }: { role: string },
): Job["roles"][number] {
  const input = roles.find((given) => given.role === role);
  if (!input) throw new Error(`${role} was placed without being read`);
  return input;
}
