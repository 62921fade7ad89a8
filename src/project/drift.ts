// How a serving job or a seat differs from the job that it comes from.
import { posix } from "node:path";
import type { Change } from "../diff/change.js";
import { compareArgv } from "../diff/command.js";
import { both, compareFields, without, type Pair } from "../diff/values.js";
import type { Drift } from "../engines/drift.js";
import { PLACING_VARIABLE, environmentOf } from "../engines/environment.js";
import { flagOf, type Setting } from "../engines/flags/index.js";
import { pullName } from "../engines/image.js";
import {
  defaultUtilization,
  isSince,
} from "../engines/vllm/memory/defaults.js";
import { distinct } from "../formats/stored/lists.js";
import { fieldsOf, type Fields } from "../formats/stored/values.js";
import { exactSize } from "../hosts/memory.js";
import type { HostPlan, SeatPlan } from "../hosts/plan/host.js";
import { shownValue } from "../hosts/plan/variables.js";
import { KV_FLAG, UTILIZATION_FLAG } from "../hosts/sizing-flags.js";
import { expandableOf } from "../recipe/environment.js";
import { layered } from "../services/variable.js";
import { flagName, wordText, type Word } from "../services/word.js";
import { stemOf } from "./load.js";
import type { NamedJobs, PlannedJob } from "./named-jobs.js";
import { engineFlags, imageOf, jobCache } from "./seat-job.js";

/** Undefined for a job that only measures, or that comes from none. */
export function jobDrift(
  served: PlannedJob,
  jobs: NamedJobs,
): Drift | undefined {
  const measured = originOf(served, jobs);
  if (!measured) return undefined;
  const pair = [measured, served] as const;
  const roles = distinct(pair.flatMap((s) => s.job.roles.map((r) => r.role)));
  return {
    job: measured.plan.name,
    changes: [
      ...compareFields("", both(pair, jobFields)),
      ...roles.flatMap((role) => roleChanges(role, pair)),
      ...routerChanges(pair),
    ],
  };
}

/** `serve.from`, else the nearest job with a benchmark among those that it extends. */
function originOf(
  { job: { recipe }, plan }: PlannedJob,
  jobs: NamedJobs,
): PlannedJob | undefined {
  if (recipe.has(["serve", "from"])) return jobs.at(recipe, ["serve", "from"]);
  if (!plan.work.serve || plan.work.benchmarks.length > 0) return undefined;
  for (const { place } of recipe.layers.toReversed()) {
    const { path } = place.file;
    if (posix.dirname(path) !== "recipes/jobs" || path === plan.source)
      continue;
    const found = jobs.named(stemOf(path));
    if (found?.plan.work.benchmarks.length) return found;
  }
  return undefined;
}

function jobFields(side: PlannedJob): Fields {
  const { job, plan } = side;
  return {
    ...siteFields(side),
    engine: plan.engine,
    router: plan.router.kind,
    "setup-script": job.setupScript?.path,
  };
}

function siteFields(side: PlannedJob): Fields {
  const image = imageOf(side);
  return {
    model: side.plan.model.path,
    image: pullName(image) ?? image,
    GPU: side.job.gpu?.name,
  };
}

/** By the recipes, since each target has its own flags for finding the engines. */
function routerChanges(pair: Pair<PlannedJob>): Change[] {
  if (pair[0].plan.router.kind !== pair[1].plan.router.kind) return [];
  const settings = both(pair, ({ job }): Fields => ({
    ...job.settings.router,
    version: job.settings["router-version"],
  }));
  const placing = ["listen", "admin-listen"];
  return [
    ...compareFields(
      "router",
      without(settings, "args", "extra-args", "env", ...placing),
    ),
    ...compareEngines(
      "router",
      both(pair, ({ job }) => ({
        argv: argvOf(job.routerFlags),
        env: fieldsOf(fieldsOf(job.settings.router).env),
      })),
    ),
  ];
}

function roleChanges(role: string, pair: Pair<PlannedJob>): Change[] {
  const [before, after] = both(pair, (side) => engineOf(side, role));
  const fields = both([before, after], (engine) => engine?.fields ?? {});
  return [
    ...compareFields(role, fields),
    ...(before && after ? compareEngines(role, [before, after]) : []),
  ];
}

interface EngineText {
  readonly argv: readonly string[];
  readonly env: Fields;
}

function compareEngines(scope: string, pair: Pair<EngineText>): Change[] {
  const [argv, env] = [both(pair, (e) => e.argv), both(pair, (e) => e.env)];
  return [...compareArgv(scope, argv), ...compareFields(scope, env, "env ")];
}

/** A role's first process, less its addresses and ports. */
function engineOf(
  { job, plan }: PlannedJob,
  role: string,
): (EngineText & { fields: Fields }) | undefined {
  const shape = plan.shapes.find((own) => own.role === role);
  const { service } = plan.router.processes.find((p) => p.role === role) ?? {};
  if (!shape || !service) return undefined;
  const flags = [...service.command.argv, ...service.flags].filter(
    (flag) =>
      wordText(flag[0] ?? "").startsWith("-") &&
      !["host", "model-path"].includes(flagName(flag)) &&
      !flag.some(isPlace),
  );
  // Those that the plan sets follow from where it runs.
  const stated = environmentOf(job.recipe, [], [role]);
  const variables = layered(service.command.env, service.env).filter(
    ({ name, value }) =>
      (stated.has(name) || !PLACING_VARIABLE.test(name)) && !isPlace(value),
  );
  return {
    fields: {
      "engines in a copy": shape.workers / (job.settings.serve?.replicas ?? 1),
      "nodes of an engine": shape.span,
    },
    argv: flags.flat().map(wordText),
    env: Object.fromEntries(variables.map((v) => [v.name, wordText(v.value)])),
  };
}

function isPlace(word: Word): boolean {
  return [word]
    .flat()
    .some((part) => typeof part !== "string" && !("variable" in part));
}

/** By seat, of those that have a `job`. */
export function hostDrift(
  { host, seats }: HostPlan,
  jobs: NamedJobs,
): Map<string, Drift> {
  return new Map(
    seats.flatMap((plan) => {
      const { name, settings, state, gpus } = plan.seat;
      const job = state !== "retired" && settings.job;
      const measured = job && jobs.named(job);
      if (!measured) return [];
      const gpu = host.gpus.find(({ index }) => index === gpus[0]);
      const isAlike = !gpu?.type && gpu?.memory === measured.job.gpu?.memory;
      const gpuName = isAlike
        ? measured.job.gpu?.name
        : (plan.seat.gpu?.name ?? exactSize(gpu?.memory ?? 0));
      const changes = seatChanges(measured, plan, gpuName);
      return [[name, { job, changes }] as const];
    }),
  );
}

function seatChanges(
  measured: PlannedJob,
  { seat, command, kvBytes, utilization }: SeatPlan,
  gpu: string | undefined,
): Change[] {
  const { job, plan } = measured;
  const { model, image = seat.own?.image, env = {} } = seat.settings;
  const flags = engineFlags(measured);
  const engine = engineOf(measured, "aggregated");
  const had = jobCache(measured);
  const share =
    Number(flagOf(flags, UTILIZATION_FLAG)?.value) ||
    defaultUtilization(job.engineVersion, isSince("0.34", job.engineVersion));
  const unpinned = (at: number): string => `unpinned, at utilization ${at}`;
  const isSized = had && (kvBytes || flagOf(flags, KV_FLAG));
  const before = {
    ...siteFields(measured),
    engines: engine?.fields["engines in a copy"],
    mounts: plan.container?.mounts.join(", ") || undefined,
    "KV cache": isSized ? exactSize(had) : unpinned(share),
  };
  const after = {
    model: model?.path ?? model?.name,
    image,
    GPU: job.gpu && gpu,
    engines: 1,
    mounts: before.mounts && seat.settings.volumes?.map(shownValue).join(", "),
    "KV cache": kvBytes ? exactSize(kvBytes) : unpinned(utilization),
  };
  const { flags: own, tp } = command.engine;
  const implied = [
    { name: "served-model-name", value: model?.name ?? model?.path ?? "" },
    { name: "tensor-parallel-size", value: `${tp}` },
  ].filter(({ name }) => !flagOf(own, name));
  const variables = Object.entries(env);
  return [
    ...compareFields("", [before, after]),
    ...compareEngines("", [
      { argv: argvOf(flags), env: engine?.env ?? {} },
      {
        argv: argvOf([...implied, ...own]),
        env: Object.fromEntries(variables.map(([n, v]) => [n, shownValue(v)])),
      },
    ]),
  ];
}

/** In one spelling, and without those that place and size a seat. */
function argvOf(flags: readonly Setting[]): string[] {
  const left = [KV_FLAG, UTILIZATION_FLAG, "model", "host", "port"];
  return flags
    .filter(({ name }) => !left.includes(name))
    .flatMap(({ name, value }) =>
      typeof value === "boolean"
        ? `--${value ? "" : "no-"}${name}`
        : [
            `--${name}`,
            ...[value].flat().map((text) => shownValue(expandableOf(text))),
          ],
    );
}
