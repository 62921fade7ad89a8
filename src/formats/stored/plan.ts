import { sum } from "./lists.js";
import {
  fieldsOf,
  isFields,
  itemsOf,
  recordsOf,
  type Fields,
} from "./values.js";

const FORMAT = 1;

/** Why a parsed `plan.json` cannot be used, if it cannot. `list` is the key that its kind of plan must have. */
export function planFault(
  plan: unknown,
  list: "processes" | "seats",
): string | undefined {
  if (plan === undefined) return "it is not valid JSON";
  if (isFields(plan) && Number(plan.format) > FORMAT) {
    return `it has format ${Number(plan.format)}, and this rigsmith reads format ${FORMAT}`;
  }
  return isFields(plan) && Array.isArray(plan[list])
    ? undefined
    : `it has no list of ${list}`;
}

/** The GPUs that a job's engines use: all of them, or those of one role. */
export function plannedGpus(plan: Fields, role?: string): number {
  return sum(
    recordsOf(plan.processes)
      .filter((process) => role === undefined || process.role === role)
      .map(({ gpus }) => itemsOf(gpus).length),
  );
}

/** They say where a router listens, or follow from the workload. */
const NOT_ROUTING = [
  "listen",
  "adminListen",
  "ports",
  "endpoints",
  "circuitBreaker",
];
const LISTENING = /^--(?:[a-z-]+-)?(?:host|port)(?:=|$)/;

/** What stands before and beside the engines: the router's settings, and each such program. */
export function routingOf({ router, services }: Fields): {
  settings: Fields;
  programs: Map<string, Fields>;
} {
  const settings = Object.entries(fieldsOf(router)).filter(
    ([key]) => !NOT_ROUTING.includes(key),
  );
  const programs = recordsOf(services)
    .filter(({ gpus }) => itemsOf(gpus).length === 0)
    .map(({ name, argv, env }): [string, Fields] => {
      const words = itemsOf(argv).map(String);
      const isListening = (word: string, at: number): boolean =>
        LISTENING.test(word) ||
        (!word.startsWith("-") && LISTENING.test(words[at - 1] ?? ""));
      return [
        String(name),
        { argv: words.filter((word, at) => !isListening(word, at)), env },
      ];
    });
  return {
    settings: Object.fromEntries(settings),
    programs: new Map(programs),
  };
}
