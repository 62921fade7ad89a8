// A run's settings as a flat list, so that the page can hold any runs against each other.
import { flagsOf } from "../diff/command.js";
import { groupsOf } from "../formats/stored/lists.js";
import {
  fieldsOf,
  isFields,
  itemsOf,
  recordsOf,
  type Fields,
} from "../formats/stored/values.js";
import { stackOf } from "../runs/planned.js";
import type { Run } from "../runs/runs.js";
import { expandedOf, placesOf, versionsOf } from "../runs/versions.js";

export function settingsOf(run: Run): Map<string, string> {
  const { plan } = run;
  const helpers = recordsOf(plan.services).filter(
    ({ gpus }) => itemsOf(gpus).length === 0,
  );
  const scopes: [string, unknown][] = [
    ["matrix", fieldsOf(plan.matrix).axes],
    [
      "job",
      {
        ...stackOf(run),
        model: plan.model,
        cluster: plan.cluster,
        nodes: plan.nodes,
      },
    ],
    ...recordsOf(plan.roles).map(({ role, ...shape }): [string, unknown] => [
      String(role),
      { ...shape, defaults: undefined },
    ]),
    ...programsOf(recordsOf(plan.processes), ({ role }) => String(role)),
    [
      "routing",
      {
        ...fieldsOf(plan.router),
        kind: undefined,
        endpoints: undefined,
        ports: undefined,
      },
    ],
    ...programsOf(helpers, ({ name }) => String(name).replace(/-\d+$/, "")),
    ["container", plan.container],
    ["version", versionsOf(run)],
    ["machine", placesOf(run)],
    ["variable", expandedOf(run)],
  ];
  return new Map(
    scopes.flatMap(([scope, fields]) => flattened(`${scope}: `, fields)),
  );
}

/** The first of each program stands for its copies, which differ in ports and ranks. */
function programsOf(
  all: readonly Fields[],
  nameOf: (program: Fields) => string,
): [string, unknown][] {
  return groupsOf(all, nameOf).map(([first]) => [
    nameOf(first),
    { ...flagsOf(first.argv), env: first.env },
  ]);
}

function flattened(prefix: string, fields: unknown): [string, string][] {
  return Object.entries(fieldsOf(fields)).flatMap(
    ([key, value]): [string, string][] => {
      if (isFields(value)) return flattened(`${prefix}${key}.`, value);
      if (value === undefined || value === null) return [];
      if (typeof value === "symbol") return [[prefix + key, "(set)"]];
      return [
        [
          prefix + key,
          typeof value === "string" ? value : JSON.stringify(value),
        ],
      ];
    },
  );
}
