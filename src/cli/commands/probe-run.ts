import { plural } from "../../formats/plain.js";
import { describeChanges } from "../../probe/changes.js";
import { probe } from "../../probe/probe.js";
import { buildOf, type Finding } from "../../probe/report.js";
import { loadFrom } from "../../project/load.js";
import { subjectsOf } from "../../project/probe.js";
import { loadSelection } from "../../project/selection.js";
import { folderDisk } from "../../recipe/disk.js";
import { EXIT } from "../terminal.js";
import { printVerdict, statusOf } from "../verdict.js";
import type { ProbeOptions } from "./probe.js";

export async function runProbe(
  dir: string,
  names: readonly string[],
  options: ProbeOptions,
): Promise<number> {
  const disk = folderDisk(dir);
  const project =
    names.length > 0 ? loadSelection(disk, names) : loadFrom(disk);
  const rounds = await probe(
    subjectsOf(project),
    options.python ?? [],
    (python, count) => {
      if (process.stderr.isTTY)
        console.error(`Asking \`${python}\` about ${plural(count, "command")}`);
    },
  );
  const diagnostics = project.log.list();
  const findings = rounds.flat();
  if (options.json) {
    const commands = findings.map(rowOf);
    console.log(JSON.stringify({ commands, diagnostics }, null, 2));
  } else {
    const [first = [], ...others] = rounds;
    const changes = others.map((other) => describeChanges(first, other));
    printVerdict(dir, diagnostics, options, changes.join("") + count(findings));
  }

  const silent = rounds.find(
    (round) => round.length > 0 && round.every(({ version }) => !version),
  );
  if (!silent) return statusOf(diagnostics, options);
  console.error("rigsmith: error: no engine answered, so nothing was probed");
  return EXIT.errors;
}

function count(findings: readonly Finding[]): string {
  return [...new Set(findings.map(buildOf))]
    .map((build) => {
      const own = findings.filter((finding) => buildOf(finding) === build);
      const [taken, refused, unsure] = ["taken", "refused", "unsure"].map(
        (kind) => own.filter(({ verdict }) => verdict === kind).length,
      );
      return `${build}: ${taken} taken, ${refused} refused, ${unsure} not known.\n`;
    })
    .join("");
}

function rowOf(finding: Finding): object {
  const { subject, python, verdict, version, wrapper, resolved } = finding;
  return {
    ...(subject.job
      ? { job: subject.recipe.name, role: subject.name }
      : { host: subject.recipe.name, seat: subject.name }),
    python,
    engine: subject.engine,
    version: version ?? null,
    wrapper: wrapper ?? null,
    verdict,
    resolved: resolved ?? null,
  };
}
