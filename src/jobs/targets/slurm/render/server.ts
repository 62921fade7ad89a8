// The job's services and steps, as the text of server.sh.
import { bashCommand } from "../../../../formats/bash.js";
import { splitCommon } from "../../../../services/common.js";
import {
  commandsOf,
  type Call,
  type Command,
  type Port,
  type Service,
} from "../../../../services/service.js";
import { stepsOf } from "../../../../workloads/plan/work.js";
import type { JobPlan } from "../../../plan/types.js";
import {
  arrayBash,
  columns,
  filled,
  flagBash,
  functionBash,
  keptName,
  variableBash,
} from "./bash-words.js";
import { stepComment } from "./steps.js";

/** What the table, the steps and the engines may take of the 220 lines that a reviewer reads whole. */
const ENGINE_LINES = 105;

/** What the other services may take before the engines must give way. */
const HELPER_LINES = 20;

const TABLE_HEAD = "# node name command gpus ports ready after own".split(" ");

/** All that grows with the number of services. */
export function serviceTable({ services }: JobPlan): string {
  const rows = services.map((service) => [
    "service",
    `${service.node}`,
    service.name,
    service.command.name,
    ...[
      service.gpus.join(),
      portsCell(service.ports),
      readyCell(service),
      service.after.join(),
    ].map((cell) => cell || "-"),
    [...service.env.map(variableBash), ...service.flags.map(flagBash)].join(
      " ",
    ),
  ]);
  return [
    "# A service runs its command with its own variables and flags, once those of the commands in `after`\n" +
      "# are ready. `node:` is its node's address. Port N is at ${port[N]}, which is N unless another job has that.\n" +
      functionBash("services", columns([TABLE_HEAD, ...rows])),
    ...commandsOf(services).flatMap(({ name, preparations }) =>
      hookBash(`${name}::prepare`, preparations),
    ),
  ].join("\n\n");
}

function portsCell(ports: readonly Port[]): string {
  return ports
    .filter(({ count }) => count > 0)
    .map(({ address, number, count }) => {
      const range = count > 1 ? `${number}-${number + count - 1}` : `${number}`;
      return address === "0.0.0.0" ? range : `${address}:${range}`;
    })
    .join();
}

function readyCell({ ready }: Service): string {
  return ready ? `${ready.address}:${ready.port}${ready.path ?? ""}` : "";
}

export function serverView(plan: JobPlan, tableLines: number): object {
  const { router, work, setup } = plan;
  const engines = commandsOf(router.processes.map(({ service }) => service));
  const helpers = [
    ...commandsOf(plan.services).filter((c) => !engines.includes(c)),
    ...(setup ? [setup.command] : []),
  ];
  const clients = commandsOf(stepsOf(work));
  const steps = stepComment(plan);
  const ofOthers = commandsBash("job_env", [...helpers, ...clients], 0);
  const helperLines = ofOthers.functions
    .slice(0, helpers.length)
    .join("\n\n")
    .split("\n").length;
  const room =
    ENGINE_LINES -
    tableLines -
    steps.split("\n").length -
    Math.max(0, helperLines - HELPER_LINES);
  const ofEngines = commandsBash("engine_env", engines, room);
  return {
    openFiles: plan.openFiles,
    expanded: bashCommand(plan.expanded.needed.map(keptName)),
    exports: work.exports
      .map(
        ({ name, value }) =>
          `[[ -n \${${name}-} ]] || ${name}=${flagBash([value])}\nexport ${name}\n`,
      )
      .join(""),
    serviceCommands: [
      ...ofEngines.functions,
      ...ofOthers.functions.slice(0, helpers.length),
      functionBash("shared_env", [ofEngines.shared, ofOthers.shared]),
    ].join("\n\n"),
    stepCommandNames: clients.map(({ name }) => name).join(" "),
    engineCommandNames: engines.map(({ name }) => name).join(" "),
    steps: [steps, ...ofOthers.functions.slice(helpers.length)].join("\n\n"),
  };
}

/**
 * A function for each command, and the array `name` of the variables that all of them have.
 * Each flag and variable has a line of its own if `room` lines will do; else lines are filled.
 */
function commandsBash(
  name: string,
  commands: readonly Command[],
  room: number,
): { shared: string; functions: string[] } {
  const { common, own } = splitCommon(commands.map(envWords), (word) => word);
  const items = [common, ...own, ...commands.map(({ argv }) => argv)];
  const isDense = items.reduce((sum, { length }) => sum + length, 0) > room;
  const array = (items: readonly string[]): string =>
    arrayBash(isDense ? filled(items) : items, "  ");
  return {
    shared: `${name}=${array(common)}`,
    functions: commands.map((command, index) =>
      [
        functionBash(`${command.name}::command`, [
          `argv=${array(command.argv.map(flagBash))}`,
          `env=${array([`"\${${name}[@]}"`, ...(own[index] ?? [])])}`,
          ...(command.via ? [`via=${command.via}`] : []),
        ]),
        ...hookBash(`${command.name}::check`, command.checks),
      ].join("\n"),
    ),
  };
}

function envWords({ env, unset = [] }: Command): string[] {
  return [
    ...unset.map(({ name, ifSet }) =>
      ifSet ? `\${${ifSet}:+"--unset=${name}"}` : `--unset=${name}`,
    ),
    ...env.map(variableBash),
  ];
}

function hookBash(name: string, calls: readonly Call[] = []): string[] {
  return calls.length > 0 ? [functionBash(name, calls.map(flagBash))] : [];
}
