// What differs between the engines of two plans, role by role.
import { distinct, groupsOf } from "../formats/stored/lists.js";
import { itemsOf, recordsOf, type Fields } from "../formats/stored/values.js";
import type { Change } from "./change.js";
import { compareProgram } from "./command.js";
import {
  at,
  both,
  compareFields,
  compareMembers,
  compareValues,
  without,
  type Pair,
} from "./values.js";

export function compareRoles(plans: Pair): Change[] {
  const all = plans.flatMap((p) => [p.roles, p.processes].flatMap(recordsOf));
  const roles = distinct(all.map(({ role }) => String(role)));
  const changes = roles.flatMap((role) => compareRole(role, plans));
  // A cluster's or a job's variable reaches every role, and is then said once whichever roles a job has.
  return groupsOf(changes, (c) => [c.subject, c.before, c.after]).flatMap(
    (alike) => {
      const isEverywhere = roles.every((role) =>
        alike.some((c) => c.scope === role),
      );
      return isEverywhere && alike[0].subject.startsWith("env ")
        ? { ...alike[0], scope: "engines" }
        : alike;
    },
  );
}

function compareRole(role: string, plans: Pair): Change[] {
  const own = (key: string): Pair<Fields[]> =>
    both(at(plans, key), (list) =>
      recordsOf(list).filter((r) => String(r.role) === role),
    );
  const processes = own("processes");
  const counts = both(processes, ({ length }) => length);
  const shapes = without(
    both(own("roles"), ([shape]) => shape ?? {}),
    "role",
  );
  if (counts.includes(0)) return compareWholeRole(role, shapes, processes);

  const programs = compareMembers(both(processes, byPlace), (pair) =>
    compareProgram(role, pair, plans[0].engine !== plans[1].engine),
  );
  const said = new Set(programs.map(({ subject }) => subject));
  const defaults = both(at(shapes, "defaults"), (names) =>
    itemsOf(names).filter((name) => !said.has(`env ${String(name)}`)),
  );
  return [
    ...compareFields(role, without(shapes, "gpus", "defaults")),
    ...compareValues(role, "GPUs in all", at(shapes, "gpus")),
    ...compareValues(role, "processes", counts),
    ...programs,
    ...compareValues(role, "env that the image may override:", defaults),
  ];
}

function compareWholeRole(
  scope: string,
  shapes: Pair,
  processes: Pair<Fields[]>,
): Change[] {
  const roles = both(without(shapes, "defaults"), (shape) =>
    Object.keys(shape).length > 0 ? shape : undefined,
  );
  const commands = both(processes, ([first]) =>
    first ? itemsOf(first.argv).join(" ") : undefined,
  );
  return [
    ...compareValues(scope, "role", roles),
    ...compareValues(scope, "command", commands),
  ];
}

/** Names change with the shape of an engine, so a process is known by its worker and its rank in it. */
function byPlace(processes: readonly Fields[]): Map<string, Fields> {
  return new Map(
    groupsOf(processes, ({ worker }) => [worker]).flatMap((engine) =>
      engine.map((process, rank): [string, Fields] => [
        `worker ${Number(process.worker)}${rank > 0 ? ` process ${rank}` : ""}`,
        process,
      ]),
    ),
  );
}
