import { fileURLToPath } from "node:url";
import { Argument, type Command } from "commander";
import { examples, projectDir } from "../terminal.js";

const KINDS = ["local", "slurm", "kubernetes", "host"] as const;

export function addInit(program: Command): void {
  program
    .command("init")
    .description("start a project, or add to one; overwrites no recipe")
    .addArgument(
      new Argument(
        "[WHAT...]",
        "a job for this machine, Slurm or Kubernetes, or a host of seats",
      )
        .choices(KINDS)
        .default(["slurm"], "slurm"),
    )
    .addHelpText(
      "after",
      examples("init local", "init slurm host", "-C deploy init host"),
    )
    .action(
      async (
        wanted: (typeof KINDS)[number][],
        _options: object,
        command: Command,
      ) => {
        const { dependencyOf, initProject } =
          await import("../../project/init/index.js");
        const dir = projectDir(command);
        // The bundle lies in dist/.
        const packageDir = fileURLToPath(new URL("..", import.meta.url));
        for (const { outcome, path } of initProject(dir, packageDir, wanted)) {
          console.log(`${outcome} ${path}`);
        }
        if (/^(?:file:\.\.|$)/.test(dependencyOf(dir) ?? "")) {
          console.log(
            "The workflow needs rigsmith as a dependency: install it from a git URL, or from the file that `npm pack` makes, and run init again.",
          );
        }
        console.log("Edit the recipes, then run: npm run generate");
      },
    );
}
