// What added jobs run. The jobs of one recipe are said together, with each setting's values side by side.
import { markdownCode } from "../formats/markdown.js";
import { plural } from "../formats/plain.js";
import { distinct, groupsOf } from "../formats/stored/lists.js";
import {
  fieldsOf,
  isFields,
  recordsOf,
  textOf,
  type Fields,
} from "../formats/stored/values.js";
import { firstFew } from "./change.js";
import { flagsOf } from "./command.js";
import { bullets, type Unit } from "./unit.js";
import { BARE } from "./values.js";
import { outline } from "./workload.js";

/** The settings of each part of a job. One without a name stands for the part. */
type Parts = Map<string, Fields>;

export function addedBlocks(jobs: readonly Unit[]): string[] {
  const added = jobs.filter(({ state }) => state === "added");
  const sourceOf = ({ name, after }: Unit): string =>
    textOf(after?.source) ?? name;
  return groupsOf(added, sourceOf).flatMap((own) => {
    const all = own.map(({ after = {} }) => partsOf(after));
    const lines = distinct(all.flatMap((parts) => [...parts.keys()])).map(
      (part) =>
        partLine(
          part,
          all.map((parts) => parts.get(part)),
        ),
    );
    const title =
      own.length > 1
        ? `The ${plural(own.length, "job")} of ${markdownCode(sourceOf(own[0]))} run:`
        : `${markdownCode(own[0].name)} runs:`;
    return [title, bullets(lines)];
  });
}

function partsOf(plan: Fields): Parts {
  const { name, path } = fieldsOf(plan.model);
  const roles = groupsOf(recordsOf(plan.processes), ({ role }) => [role]);
  const parts: [string, unknown][] = [
    ["model", { "": name, at: path }],
    ["image", { "": fieldsOf(plan.container).image ?? "(none)" }],
    ["set-up script", plan.setupScript && { "": plan.setupScript }],
    ...roles.map(([{ role, argv }]): [string, Fields] => {
      const {
        command,
        "--host": _host,
        "--port": _port,
        ...flags
      } = flagsOf(argv);
      return [String(role), { "": command, ...flags }];
    }),
    ["benchmark", workloadOf(plan.benchmark)],
    ...recordsOf(plan.benchmarks).map((one): [string, unknown] => [
      `benchmarks.${String(one.name)}`,
      workloadOf(one),
    ]),
    ["eval", outline(plan.eval)],
    ["serve", plan.serve && { "": "until it is stopped" }],
  ];
  return new Map(
    parts.flatMap(([part, fields]) =>
      isFields(fields) ? [[part, fields]] : [],
    ),
  );
}

/** A built-in client's command only spells out the rest. */
function workloadOf(benchmark: unknown): unknown {
  const { client, argv } = fieldsOf(benchmark);
  return client === "command"
    ? { ...fieldsOf(outline(benchmark)), command: argv }
    : outline(benchmark);
}

function partLine(part: string, jobs: readonly (Fields | undefined)[]): string {
  const having = jobs.filter((fields) => fields !== undefined);
  const names = distinct(having.flatMap((fields) => Object.keys(fields)));
  const settings = names.flatMap((name) => {
    const values = distinct(having.map((fields) => valueText(fields[name])));
    if (values.every((value) => value === undefined)) return [];
    const shown = values.map((value) =>
      values.length > 1 ? (value ?? "(unset)") || "(set)" : (value ?? ""),
    );
    const text = values.length > 1 ? `{${firstFew(shown, 8)}}` : shown.join();
    return [name, text].filter(Boolean);
  });
  const some =
    having.length < jobs.length ? ` in ${having.length} of them` : "";
  return markdownCode(`${part}: ${settings.join(" ")}`) + some;
}

function valueText(value: unknown): string | undefined {
  if (value === BARE) return "";
  return value === undefined || typeof value === "string"
    ? value
    : JSON.stringify(value);
}
