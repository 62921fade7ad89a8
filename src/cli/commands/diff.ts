import type { Command } from "commander";
import { inputPath } from "../arguments.js";
import { examples, projectDir } from "../terminal.js";

export function addDiff(program: Command): void {
  program
    .command("diff")
    .description("say in Markdown what a change to out/ means")
    .usage("OLD_OUT NEW_OUT | --base REF")
    .argument("[OLD_OUT]", "the out/ folder before the change")
    .argument("[NEW_OUT]", "the out/ folder after it")
    .option(
      "--base <REF>",
      "compare out/ at a git ref with the project as it is",
    )
    .addHelpText(
      "after",
      examples(
        "diff --base HEAD",
        'diff --base origin/main >> "$GITHUB_STEP_SUMMARY"',
        "diff ../before/out out",
      ),
    )
    .action(
      async (_old, _new, { base }: { base?: string }, command: Command) => {
        if (command.args.length !== (base === undefined ? 2 : 0)) {
          command.error("error: give OLD_OUT and NEW_OUT, or else --base REF");
        }
        const { diffBase, diffFolders } = await import("./diff-run.js");
        const [before = "", after = ""] = command.args.map((typed) =>
          inputPath(command, typed),
        );
        process.exitCode =
          base === undefined
            ? diffFolders(before, after)
            : diffBase(projectDir(command), base);
      },
    );
}
