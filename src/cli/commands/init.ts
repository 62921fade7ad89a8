import { fileURLToPath } from "node:url";
import type { Command } from "commander";
import { examples, projectDir } from "../terminal.js";

export function addInit(program: Command): void {
  program
    .command("init")
    .description(
      "start a project with a commented cluster, job and host; overwrites nothing",
    )
    .addHelpText("after", examples("init", "-C deploy init"))
    .action(async (_options: object, command: Command) => {
      const { initProject } = await import("../../project/init.js");
      // The bundle lies in dist/.
      const packageDir = fileURLToPath(new URL("..", import.meta.url));
      for (const { outcome, path } of initProject(
        projectDir(command),
        packageDir,
      )) {
        console.log(`${outcome} ${path}`);
      }
      console.log("Edit the recipes, then run: npm run generate");
    });
}
