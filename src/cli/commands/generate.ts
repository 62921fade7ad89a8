import { join } from "node:path";
import { Option, type Command } from "commander";
import {
  diagnose,
  hasErrors,
  type Diagnostic,
} from "../../diagnostics/diagnostic.js";
import { outputCodes } from "../../output/codes.js";
import { compareOut, type Change } from "../../output/compare.js";
import { folderOf, type FileMap } from "../../output/files.js";
import { MANIFEST } from "../../output/manifest.js";
import { writeChanges } from "../../output/write.js";
import { loadFrom } from "../../project/load.js";
import { planProject, type ProjectPlan } from "../../project/plan.js";
import { renderProject } from "../../project/render.js";
import { loadSelection } from "../../project/selection.js";
import { folderDisk, type Disk } from "../../recipe/disk.js";
import { listed, plural } from "../../formats/plain.js";
import {
  EXIT,
  examples,
  printDiagnostics,
  projectDir,
  tally,
} from "../terminal.js";

const SOME_JOBS = 30;
const MANY_JOBS = 300;

interface Options {
  check?: boolean;
  watch?: boolean;
}

export function addGenerate(program: Command): void {
  program
    .command("generate")
    .description("write out/ from recipes/")
    .argument("[NAME...]", "only these jobs and hosts")
    .option("--check", "write nothing; show what is stale, and exit 1 if any")
    .addOption(
      new Option(
        "--watch",
        "generate again whenever a recipe changes",
      ).conflicts("check"),
    )
    .addHelpText(
      "after",
      examples(
        "generate",
        "generate --check",
        "generate --watch mid-curve gpu1",
      ),
    )
    .action(async (names: string[], options: Options, command: Command) => {
      const dir = projectDir(command);
      const run = (disk: Disk): Promise<number> =>
        generate(dir, disk, names, options);
      if (options.watch) (await import("../watch.js")).watch(dir, run);
      else process.exitCode = await run(folderDisk(dir));
    });
}

async function generate(
  dir: string,
  disk: Disk,
  names: string[],
  { check }: Options,
): Promise<number> {
  await tuneV8(disk.list("recipes/jobs")?.length ?? 0);
  const plan = planProject(
    names.length > 0 ? loadSelection(disk, names) : loadFrom(disk),
  );
  printDiagnostics(plan.diagnostics);
  if (hasErrors(plan.diagnostics)) {
    console.error(`${tally(plan.diagnostics)}. out/ was left as it was.`);
    return EXIT.errors;
  }

  const outDir = join(dir, "out");
  const files = renderProject(plan);
  const folders = new Set(
    names.length > 0 ? [...files.keys()].map(folderOf) : [],
  );
  const changes = compareOut(
    outDir,
    files,
    (path) => names.length === 0 || folders.has(folderOf(path)),
  );
  if (check && changes.length > 0) {
    const { describeChange } = await import("../../output/patch.js");
    // The record follows from the other files.
    const stale =
      changes.length > 1
        ? changes.filter(({ path }) => path !== MANIFEST)
        : changes;
    process.stdout.write(stale.map(describeChange).join(""));
    console.error(
      `out/ is stale in ${plural(stale.length, "file")}. Run: npm run generate`,
    );
    return EXIT.errors;
  }
  printDiagnostics(changes.filter(({ isEdited }) => isEdited).map(editWarning));
  writeChanges(outDir, changes);
  if (changes.length > 0) noteUncheckedMemory(plan);
  console.log(closingLine(plan, files, changes));
  const first = [...files.keys()].find((path) => path.endsWith("/README.md"));
  if (first && !check) console.log(`Start with ${join("out", first)}.`);
  return EXIT.fine;
}

function editWarning({ path, after }: Change): Diagnostic {
  return diagnose(
    outputCodes["edited-file"],
    `out/${path}`,
    `out/${path} was edited by hand, and is now ${after ? "replaced" : "removed"}`,
    "make the change in its recipe; if the edit was committed, git still has it",
  );
}

function noteUncheckedMemory({ jobs }: ProjectPlan): void {
  const lacking = jobs.filter(
    ({ lacksForMemory }) => lacksForMemory.length > 0,
  );
  const keys = Object.entries({
    gpu: "`gpu` on the cluster",
    "model.config": "`model.config`, which `rigsmith import model` writes",
  }).filter(([key]) =>
    lacking.some(({ lacksForMemory }) =>
      lacksForMemory.some((lacked) => lacked === key),
    ),
  );
  if (keys.length === 0) return;
  console.log(
    `note: to check that the weights and the KV cache of ${plural(lacking.length, "job")} fit, set ${listed(keys.map(([, text]) => text))}.`,
  );
}

// Setting a flag slows later imports, so small projects do without.
async function tuneV8(jobFiles: number): Promise<void> {
  if (jobFiles < SOME_JOBS) return;
  const { setFlagsFromString } = await import("node:v8");
  if (jobFiles <= MANY_JOBS) {
    // The run is over before the optimiser has paid for itself.
    setFlagsFromString("--no-opt");
    return;
  }
  // A long run gains by the optimiser, but not by its inlining.
  setFlagsFromString("--no-turbo-inlining");
  // By default the heap grows fourfold between collections.
  setFlagsFromString("--heap-growing-percent=30");
}

function closingLine(
  { jobs, hosts }: ProjectPlan,
  files: FileMap,
  changes: readonly Change[],
): string {
  const own = changes.filter(({ path }) => path !== MANIFEST);
  const written = own.filter(({ after }) => after).length;
  const removed = own.length - written;
  const scope = listed([
    plural(jobs.length, "job"),
    plural(hosts.length, "host"),
  ]);
  if (own.length === 0)
    return `out/ is up to date: ${plural(files.size, "file")} for ${scope}.`;
  const rest = [
    removed > 0 && `${removed} removed`,
    written < files.size && `${files.size - written} unchanged`,
  ].filter(Boolean);
  const others = rest.length > 0 ? ` (${rest.join(", ")})` : "";
  return `Wrote ${plural(written, "file")} to out/ for ${scope}${others}.`;
}
