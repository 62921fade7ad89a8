// What a run's record.json says that it ran on.
import { distinct, groupsOf } from "../formats/stored/lists.js";
import {
  fieldsOf,
  itemsOf,
  recordsOf,
  numberOf,
  textOf,
  type Fields,
} from "../formats/stored/values.js";
import type { Run } from "./runs.js";

export type Versions = Readonly<Record<string, string>>;

/** What tells a service from the others of its program. */
const COPY = /(?:-(?:prefill|decode|aggregated))?(?:-[\d.]+)?$/;

/** Envoy gives `commit/release/how it was built`. */
const BUILD = /^([\da-f]{7})[\da-f]{33}\/([^/]+)\/.*/;

/** Each once for the run, not for each process or node. Undefined for a run with no record. */
export function versionsOf(run: Run): Versions | undefined {
  if (!run.record.format) return undefined;
  const image = fieldsOf(run.record.image);
  return {
    ...programsOf(run),
    ...machinesOf(run),
    ...unplannedOf(run),
    ...inWords([
      ...recordsOf(run.record.nodes).map(
        ({ kernel }) => ["kernel", kernel] as const,
      ),
      ["image", image.name],
      ["image modified", image.modified],
      ["weights", run.status.modelDir],
    ]),
  };
}

export function programsOf({ record }: Run): Versions {
  return inWords(
    Object.entries(fieldsOf(record.versions)).map(([name, version]) => [
      name.replace(COPY, ""),
      textOf(version)?.replace(BUILD, "$2 ($1)"),
    ]),
  );
}

export function machinesOf({ record }: Run): Versions {
  return inWords(
    recordsOf(record.nodes).flatMap((node) => {
      const { gpus, driver, cpu, rdma } = node;
      const used = usedGpus(record, node);
      return [
        // Older records, and the ids of MIG slices, do not tell which were used.
        ...(used.length > 0 ? used : recordsOf(gpus)).map(
          ({ name }) => ["GPU", name] as const,
        ),
        ["driver", driver],
        ["CPU", cpu],
        ["RDMA", rdma && (itemsOf(rdma).length > 0 ? "yes" : "no")],
      ];
    }),
  );
}

/** Which machines these were, and which of their GPUs. Two of one kind can differ by a third. */
export function placesOf({ record }: Run): Versions {
  return inWords(
    recordsOf(record.nodes).flatMap((node) => [
      ["host", node.host] as const,
      ["CPU cores", numberOf(node.cpus)?.toString()] as const,
      ...usedGpus(record, node).map(
        ({ index, uuid }) =>
          [
            "GPUs used",
            [Number(index), textOf(uuid)?.slice(0, 12)].join(" ").trim(),
          ] as const,
      ),
    ]),
  );
}

function usedGpus(record: Fields, { node, gpus }: Fields): Fields[] {
  const given = recordsOf(Object.values(fieldsOf(record.services)))
    .filter((service) => service.node === node)
    .flatMap((service) => itemsOf(service.gpus));
  return recordsOf(gpus).filter(({ index, uuid }) =>
    given.some((id) => id === String(index) || id === uuid),
  );
}

/** What the variables that a recipe expands from the user's environment came to. */
export function expandedOf({ plan, record }: Run): Versions {
  const marks = itemsOf(plan.expanded).map((name) => `\${${String(name)}`);
  return inWords(
    recordsOf(plan.services).flatMap(({ name, env }) => {
      const actual = fieldsOf(
        fieldsOf(fieldsOf(record.services)[String(name)]).env,
      );
      return Object.entries(fieldsOf(env))
        .filter(([, planned]) =>
          marks.some((mark) => String(planned).includes(mark)),
        )
        .map(([key]) => [key, actual[key]] as const);
    }),
  );
}

/** The variables that the engines got from outside the recipe, each with its value. */
export function unplannedOf({ record }: Run): Versions {
  const owners = [record.nodes, Object.values(fieldsOf(record.services))];
  return inWords(
    recordsOf(owners.flat())
      .flatMap(({ differences }) => recordsOf(differences))
      .map(({ name, actual }) => [String(name), actual || "(empty)"]),
  );
}

function inWords(facts: readonly (readonly [string, unknown])[]): Versions {
  const known = facts.filter(([, value]) => textOf(value));
  return Object.fromEntries(
    groupsOf(known, ([name]) => name).map((alike) => [
      alike[0][0],
      distinct(alike.map(([, value]) => String(value)))
        .sort()
        .join(", "),
    ]),
  );
}
