import { commandsOf } from "../../services/service.js";
import { variablesOf } from "../../services/variable.js";
import { expanded, scriptVariable, variablesIn } from "../../services/word.js";
import { LIMITS } from "../../recipe/limits.js";
import {
  peakConcurrency,
  planWork,
  stepsOf,
} from "../../workloads/plan/work.js";
import type { Job } from "../load.js";
import { planContainer } from "./container.js";
import { placeEngines, type Layout } from "./placement.js";
import { hasWholeRoleSet } from "./shape.js";
import { planSlurm } from "./slurm.js";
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
  const layout = placeEngines(
    demands,
    gpusPerNode,
    job.settings["share-nodes"],
  );
  if (layout.nodes > LIMITS.nodes) return { ...sized, layout };
  return { ...sized, layout, plan: planJob(sized, layout, gpusPerNode) };
}

function planJob(
  { job, demands }: SizedJob,
  { nodes, placements }: Layout,
  gpusPerNode: number,
): JobPlan {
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
  const router = frontEnd.plan(job, { processes, coordinator, peak });
  const services = [
    ...router.processes.map((p) => p.service),
    ...router.services,
  ];

  const work = planWork(job, shapes, {
    ...engine.servedModel(roleOf(job, answering.shape)),
    modelName: model.name,
    modelPath,
    port: router.entry.port,
    url: `http://127.0.0.1:${router.entry.port}`,
  });

  const env = variablesOf(settings.env);
  const commands = commandsOf([...services, ...stepsOf(work)]);
  const variables = [env, ...commands.map((c) => c.env)].flat();
  const read = [
    ...new Set(variables.flatMap(({ value }) => variablesIn(value))),
  ];
  return {
    name: recipe.name,
    source: recipe.file.path,
    cluster: settings.cluster,
    gpusPerNode,
    nodes,
    coordinator,
    model: { name: model.name, path: modelPath },
    engine: engine.name,
    shapes,
    budgets: shapes.map((shape) =>
      engine.budget?.(job, roleOf(job, shape), shape),
    ),
    lacksForMemory: [
      ...(engine.budget && !job.gpu ? (["gpu"] as const) : []),
      ...(engine.budget && !job.modelConfig ? (["model.config"] as const) : []),
    ],
    services,
    router: { ...router, kind: frontEnd.kind, listen: settings.router.listen },
    work,
    env,
    bash: [engine.bash, frontEnd.bash, ...work.bash].filter(Boolean),
    // A router holds two sockets for each request, and may crash when it runs out.
    openFiles: 2 * peak + 256,
    timeouts: { ...timeouts, eval: timeouts.eval ?? timeouts.benchmark },
    networkInterface: settings.network?.interface,
    logsDir: typeof logsDir === "string" ? logsDir : expanded(logsDir.expand),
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
    container: planContainer(job, read),
  };
}

function roleOf(
  { roles }: Job,
  { role }: { role: string },
): Job["roles"][number] {
  const input = roles.find((given) => given.role === role);
  if (!input) throw new Error(`${role} was placed without being read`);
  return input;
}
