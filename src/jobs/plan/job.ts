import { recipeCodes } from "../../recipe/codes.js";
import { LIMITS } from "../../recipe/limits.js";
import { grouped } from "../../formats/plain.js";
import { flagOf } from "../../engines/vllm/flags/index.js";
import { checkJob } from "../check/index.js";
import type { Job } from "../load.js";
import { checkBenchmark } from "./benchmark.js";
import { checkContainer, planContainer } from "./container.js";
import { variablesOf } from "./environment.js";
import { planEppConfig } from "./epp-config.js";
import { KV_EVENTS } from "./kv-events.js";
import { placeEngines } from "./placement.js";
import { assignPorts, checkPorts } from "./ports.js";
import { planRole, transfersKv } from "./processes.js";
import {
  checkLayout,
  checkRoleSet,
  readRoles,
  type RoleInput,
} from "./roles.js";
import { checkRouter, planRouter } from "./router.js";
import { checkGpuRequest, checkSlurm, planSlurm } from "./slurm.js";
import type { JobPlan } from "./types.js";
import { expanded } from "./word.js";
import { checkWorkload, planWorkload } from "./workload.js";

const DEFAULT_LOGS_DIR = { expand: "${HOME}/benchmark-logs" };

type Engines = Pick<
  JobPlan,
  "gpusPerNode" | "nodes" | "coordinator" | "roles" | "processes"
>;

/** Makes every decision about each job, and reports every mistake. Jobs that cannot be placed are left out. */
export function planJobs(jobs: readonly Job[]): JobPlan[] {
  const sized: [Job, RoleInput[]][] = [];
  let nodes = 0;
  for (const job of jobs) {
    const inputs = readRoles(job);
    sized.push([job, inputs]);
    for (const { demand } of inputs) nodes += demand?.nodes ?? 0;
    if (nodes > LIMITS.projectNodes) {
      job.recipe.report(
        recipeCodes["over-limit"],
        [],
        `the project's jobs go past the limit of ${grouped(LIMITS.projectNodes)} nodes in all`,
        "split it into several projects",
      );
      return [];
    }
  }
  return sized.flatMap(([job, inputs]) => planJob(job, inputs) ?? []);
}

function planJob(job: Job, inputs: RoleInput[]): JobPlan | undefined {
  const { recipe, settings } = job;
  const eppConfig = planEppConfig(settings);
  checkWorkload(job);
  checkBenchmark(job);
  checkSlurm(job);
  checkContainer(job);
  checkRouter(job);
  checkJob(job, inputs, eppConfig);

  const engines = checkRoleSet(job, inputs) && planEngines(job, inputs);
  if (!engines) return undefined;

  const { roles, processes, nodes, gpusPerNode } = engines;
  const workload = planWorkload(job, roles, inputs.at(-1)?.flags ?? []);
  const peak = Math.max(
    workload.eval?.concurrency ?? 1,
    ...(settings.benchmark?.concurrency ?? []),
  );
  const env = variablesOf(settings.env);
  const { model, timeouts, "logs-dir": logsDir = DEFAULT_LOGS_DIR } = settings;
  return {
    name: recipe.name,
    source: recipe.file.path,
    cluster: settings.cluster,
    model: { name: model.name, path: model.path ?? model.name },
    ...engines,
    ...workload,
    env,
    router: planRouter(settings, processes, eppConfig, peak),
    timeouts: { ...timeouts, eval: timeouts.eval ?? timeouts.benchmark },
    networkInterface: settings.network?.interface,
    logsDir: typeof logsDir === "string" ? logsDir : expanded(logsDir.expand),
    setupScript: job.setupScript,
    slurm: planSlurm(job, nodes, gpusPerNode, processes),
    container: planContainer(job, [...env, ...roles.flatMap((r) => r.env)]),
  };
}

function planEngines(job: Job, inputs: RoleInput[]): Engines | undefined {
  const { recipe, settings, gpusPerNode } = job;
  const demands = inputs.flatMap(({ demand }) => demand ?? []);
  if (gpusPerNode === undefined || demands.length < inputs.length)
    return undefined;

  const layout = placeEngines(demands, gpusPerNode, settings["share-nodes"]);
  if (!checkLayout(job, demands, layout, gpusPerNode)) return undefined;

  const withKv = new Set(inputs.filter(transfersKv).map(({ role }) => role));
  const placements = assignPorts(layout.placements, settings.ports, withKv);
  const coordinator =
    placements.find((p) => p.shape.role !== "prefill")?.node ?? 0;
  const kvEvents = new Map(
    inputs.map(({ role, flags }) => [role, flagOf(flags, KV_EVENTS)]),
  );
  checkPorts(recipe, placements, settings.ports, coordinator, kvEvents);
  checkGpuRequest(job, placements);

  const planned = inputs.flatMap((input) => {
    const own = placements.filter(({ shape }) => shape.role === input.role);
    return input.demand ? planRole(job, input, input.demand.shape, own) : [];
  });
  return {
    gpusPerNode,
    nodes: layout.nodes,
    coordinator,
    roles: planned.map(({ role }) => role),
    processes: planned.flatMap(({ processes }) => processes),
  };
}
