// Generating only some of a project's jobs and hosts.
import { diagnose, hasErrors } from "../diagnostics/diagnostic.js";
import { didYouMean } from "../diagnostics/suggest.js";
import { CANDIDATES } from "../jobs/load.js";
import { recipeCodes } from "../recipe/codes.js";
import type { Disk } from "../recipe/disk.js";
import { loadFrom, mayHold, stemOf, type Project } from "./load.js";

/**
 * Loads the jobs and hosts of these names. The name of a matrix's file stands for all of its points.
 * A job that has given way to its candidates is loaded only with `evenBases`.
 */
export function loadSelection(
  disk: Disk,
  names: readonly string[],
  { evenBases = false } = {},
): Project {
  const project = loadFrom(disk, undefined, (path) =>
    names.some(
      (name) =>
        mayHold(path, name) ||
        (!evenBases && stemOf(path) === name + CANDIDATES),
    ),
  );

  const namesOf = ({ recipe }: Project["jobs" | "hosts"][number]): string[] => [
    recipe.name,
    stemOf(recipe.file.path),
  ];
  const found = [...project.jobs, ...project.hosts].flatMap(namesOf);
  // A recipe too broken to load has been reported already.
  const unknown = hasErrors(project.log.list())
    ? []
    : names.filter((name) => !found.includes(name));
  for (const name of unknown) {
    const files = ["jobs", "hosts"].flatMap(
      (f) => disk.list(`recipes/${f}`) ?? [],
    );
    const stems = files.map(stemOf);
    const [message, hint] = [name, name + CANDIDATES].every((own) =>
      stems.includes(own),
    )
      ? [
          `\`${name}\` has no layout, and is only the base of its candidates`,
          `use \`${name}${CANDIDATES}\``,
        ]
      : [
          `there is no job or host \`${name}\``,
          didYouMean(name, new Set([...found, ...stems])),
        ];
    project.log.add(
      diagnose(recipeCodes["unknown-name"], "recipes", message, hint),
    );
  }

  const isChosen = (item: Parameters<typeof namesOf>[0]): boolean =>
    namesOf(item).some((name) => names.includes(name));
  return {
    ...project,
    jobs: project.jobs.filter(isChosen),
    hosts: project.hosts.filter(isChosen),
  };
}
