import type { Command } from "commander";
import { inputPath } from "../arguments.js";
import { examples } from "../terminal.js";
import type { StatusOptions } from "./status-run.js";

export function addStatus(program: Command): void {
  program
    .command("status")
    .description("show where each run stands, and why one failed")
    .argument("<DIR...>", "folders to search for runs, at any depth")
    .option("--json", "print an array, a row per run")
    .option("--watch", "keep showing it, until no run is queued or running")
    .addHelpText(
      "after",
      examples(
        "status /shared/benchmark-logs",
        "status logs/mid-curve --watch",
      ),
    )
    .action(
      async (dirs: string[], options: StatusOptions, command: Command) => {
        const { status } = await import("./status-run.js");
        await status(
          dirs.map((dir) => inputPath(command, dir)),
          options,
        );
      },
    );
}
