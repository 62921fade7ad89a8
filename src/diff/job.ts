// What differs between two plans of one job.
import {
  fieldsOf,
  isFields,
  itemsOf,
  parseJson,
  recordsOf,
  textOf,
  type Fields,
} from "../formats/stored/values.js";
import { distinct } from "../formats/stored/lists.js";
import type { Change } from "./change.js";
import { compareArgv, compareProgram, withoutEchoes } from "./command.js";
import { compareRoles } from "./roles.js";
import { sizeOf } from "./size.js";
import {
  at,
  both,
  compareFields,
  compareMembers,
  compareValues,
  keyed,
  without,
  type Pair,
} from "./values.js";
import {
  FOR_THE_RUNNER,
  compareBenchmark,
  compareBenchmarks,
  outline,
} from "./workload.js";

export const SIZE = "size";

const SECTIONS: Record<string, (pair: Pair, jobs: Pair<string>) => Change[]> = {
  env: (pair) => compareFields("router and clients", pair, "env "),
  router: compareRouter,
  benchmark: (pair, jobs) => compareBenchmark("benchmark", pair, jobs),
  eval: (pair) => compareProgram("eval", without(pair, ...FOR_THE_RUNNER)),
  slurm: compareSlurm,
  container: (pair) => compareFields("container", pair),
};

/** Subjects that follow from another, and the one that they follow from. */
const ECHOES = new Map([
  ["sbatch.nodes", "nodes"],
  ["srun.nodes", "nodes"],
  ["--num-prompts", "prompts"],
  ["--result-filename", "result"],
]);

export function compareJob(name: string, stored: Pair): Change[] {
  // The first release's plans have neither these keys nor services.
  const plans = both(stored, (plan): Fields => ({
    engine: "vllm",
    ...plan,
    ...(plan.kubernetes ? unplaced(plan) : {}),
    router: { kind: "llm-d", ...fieldsOf(plan.router) },
  }));
  // `compare` may hold one job against another.
  const jobs = both(plans, (plan) => textOf(plan.name) ?? name);
  const sections = Object.entries(SECTIONS).flatMap(([key, compare]) => {
    const [before, after] = at(plans, key);
    return isFields(before) && isFields(after)
      ? compare([before, after], jobs)
      : compareValues("job", key, [outline(before), outline(after)]);
  });
  const clusters = both(at(plans, "kubernetes"), fieldsOf);
  const worded = [
    ...Object.keys(SECTIONS),
    "name",
    "matrix",
    "engine",
    "benchmarks",
    "nodes",
    "roles",
    "processes",
    "services",
    "expanded",
    "secrets",
    "entry",
    "profiler",
    "kubernetes",
    "estimatedSeconds",
  ];
  const changes = [
    // These two explain most of what follows them.
    ...compareValues("job", "engine", at(plans, "engine")),
    ...compareValues(
      "routing",
      "kind",
      both(at(plans, "router"), (router) => fieldsOf(router).kind),
    ),
    ...compareFields(SIZE, both(plans, sizeOf)),
    ...compareRoles(plans),
    ...sections,
    ...compareValues("kubernetes", "", at(clusters, "settings")),
    ...compareBenchmarks(at(plans, "benchmarks"), jobs),
    ...compareServices(plans),
    ...compareFields("job", without(plans, ...worded)),
  ];
  if (changes.length === 0 && plans.every(({ services }) => services)) {
    // Their ports, probes and order follow from the keys above, unless rigsmith itself has changed.
    const services = both(at(plans, "services"), (list) =>
      keyed(recordsOf(list), (service) => service.name),
    );
    return [
      ...compareMembers(services, (pair) => compareProgram("services", pair)),
      ...["entry", "profiler"].flatMap((key) =>
        compareFields(key, both(at(plans, key), fieldsOf)),
      ),
      ...compareValues("kubernetes", "objects", at(clusters, "objects")),
    ];
  }
  return withoutEchoes(changes, (a, b) => ECHOES.get(a.subject) === b.subject);
}

/** The scheduler places pods, so the plan's numbers for them are in no object. */
function unplaced({ processes, services }: Fields): Fields {
  const anywhere = (list: unknown): Fields[] =>
    recordsOf(
      parseJson(JSON.stringify(list ?? []).replaceAll(/<node-\d+>/g, "<pod>")),
    ).map((program) => ({ ...program, node: undefined }));
  return {
    coordinator: undefined,
    processes: anywhere(processes),
    services: anywhere(services),
  };
}

/** Those that are no engine, program by program. The job's part of their environment is compared there. */
function compareServices(plans: Pair): Change[] {
  if (plans.some(({ services }) => services === undefined)) {
    const routers = both(plans, llmDCommands);
    return [
      ...compareArgv("epp", at(routers, "eppArgv")),
      ...compareArgv("pd-sidecar", at(routers, "sidecarFlags")),
    ];
  }
  const helpers = both(plans, ({ services, env }) =>
    recordsOf(services)
      .filter(({ gpus }) => itemsOf(gpus).length === 0)
      .map((service): Fields => ({
        ...service,
        env: beyond(service.env, env),
      })),
  );
  const programs = both(helpers, (list) => distinct(list.map(programOf)));
  return [
    ...compareValues("job", "services", programs),
    ...programs[1].flatMap((program) => {
      const members = both(helpers, (list) =>
        keyed(
          list.filter((service) => programOf(service) === program),
          ({ name }) => name,
        ),
      );
      // The ports and places of llm-d's programs are said under `router`.
      const said = LLM_D.has(program) ? ["node", "ports", "ready"] : [];
      return compareMembers(members, (pair) =>
        compareProgram(program, without(pair, "name", "after", ...said)),
      );
    }),
  ];
}

/** As the first release's plans have them. */
function llmDCommands({ router, services }: Fields): Fields {
  if (services === undefined) return fieldsOf(router);
  const argvOf = (program: string): unknown[] =>
    itemsOf(
      recordsOf(services).find((one) => programOf(one) === program)?.argv,
    );
  return {
    eppArgv: argvOf("epp"),
    // They follow the program and its two ports.
    sidecarFlags: argvOf("pd-sidecar").slice(3),
  };
}

const LLM_D = new Set(["epp", "pd-sidecar", "envoy"]);

/** The name of a service, less what tells it from its copies. */
function programOf({ name }: Fields): string {
  return String(name).replace(/(?:-decode)?-\d+$/, "");
}

function beyond(env: unknown, shared: unknown): Fields {
  return Object.fromEntries(
    Object.entries(fieldsOf(env)).filter(
      ([name, value]) => fieldsOf(shared)[name] !== value,
    ),
  );
}

function compareRouter(pair: Pair): Change[] {
  const scope = "routing";
  if (pair[0].kind !== pair[1].kind) return [];
  const endpoints = both(at(pair, "endpoints"), (list) =>
    keyed(recordsOf(list), ({ name }) => name),
  );
  const worded = ["endpoints", "eppConfig", "eppArgv", "sidecarFlags"];
  return [
    ...compareValues(scope, "", at(pair, "eppConfig")),
    ...compareValues(
      scope,
      "endpoints",
      both(endpoints, (e) => [...e.keys()]),
    ),
    ...compareMembers(endpoints, (p) => compareFields(scope, p, "endpoint ")),
    ...compareFields(scope, without(pair, ...worded)),
  ];
}

function compareSlurm(pair: Pair, jobs: Pair<string>): Change[] {
  const [before, after] = both(pair, ({ sbatch }) => fieldsOf(sbatch).time);
  const said = before === after ? [] : ["timeLimitSeconds"];
  return compareFields("slurm", without(pair, ...said)).filter(
    (change) => change.before !== jobs[0] || change.after !== jobs[1],
  );
}
