import type { Command } from "commander";
import { hasErrors } from "../../diagnostics/diagnostic.js";
import type { ImportOptions } from "../../jobs/import/import.js";
import { listed, plural } from "../../formats/plain.js";
import { FRONT_ENDS } from "../../frontends/index.js";
import { badValue } from "../../recipe/scalars.js";
import { inputPath, optionValue, recipeName } from "../arguments.js";
import {
  EXIT,
  examples,
  printDiagnostics,
  projectDir,
  tally,
} from "../terminal.js";

const ROUTERS = ["keep", ...FRONT_ENDS.map(({ kind }) => kind)];

const router = optionValue((typed) =>
  ROUTERS.includes(typed)
    ? typed
    : badValue(`must be ${listed(ROUTERS, "or")}`),
);

export function addImportSrtSlurm(parent: Command): void {
  parent
    .command("srt-slurm")
    .description("write a job for each of srt-slurm's vLLM and SGLang recipes")
    .argument("<FILE...>", "recipes for nodes of one size")
    .requiredOption(
      "--cluster <NAME>",
      "names recipes/clusters/NAME.yaml, which is written if absent",
      recipeName,
    )
    .option(
      "--router <KIND>",
      "`keep` for the recipe's own front end, or a `router.kind` (default: llm-d for vLLM, keep for SGLang)",
      router,
    )
    .option("--force", "replace jobs of the same names")
    .addHelpText(
      "after",
      examples(
        "import srt-slurm old/gb200/*.yaml --cluster gb200 --router keep",
      ),
    )
    .action(importFiles);
}

async function importFiles(
  typed: string[],
  options: ImportOptions,
  command: Command,
): Promise<void> {
  const { importSrtSlurm } = await import("../../jobs/import/import.js");
  const sources = [...new Set(typed.map((path) => inputPath(command, path)))];
  const { written, imported, refusals, findings } = importSrtSlurm(
    projectDir(command),
    sources,
    options,
  );
  for (const { path, notes } of written) {
    console.log([`Wrote ${path}`, ...notes].join("\n  "));
  }
  const errors = [...refusals, ...findings.filter((d) => hasErrors([d]))];
  printDiagnostics(errors);
  const verdict =
    findings.length > 0
      ? ` The new jobs have ${tally(findings)}: \`rigsmith validate\` lists them.`
      : "";
  console.log(
    `Imported ${imported} of ${plural(sources.length, "recipe")}.${verdict}`,
  );
  process.exitCode = errors.length > 0 ? EXIT.errors : EXIT.fine;
}
