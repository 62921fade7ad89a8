import type { Command } from "commander";
import { didYouMean } from "../../diagnostics/suggest.js";
import { visible } from "../../formats/plain.js";
import { CODE_GROUPS, allCodes } from "../../project/codes.js";
import { examples } from "../terminal.js";

export function addExplain(program: Command): void {
  program
    .command("explain")
    .description("give a diagnostic's cause, an example and its fix")
    .argument("[CODE]", "as in `error[CODE]`; without one, all are listed")
    .addHelpText("after", examples("explain overlap-back-end", "explain"))
    .action(async (typed: string | undefined, _, command: Command) => {
      if (typed === undefined) return console.log(listOfCodes());
      // It is often pasted with what stands around it.
      const id = (/\[(.*)\]/.exec(typed)?.[1] ?? typed)
        .trim()
        .toLowerCase()
        .replaceAll("_", "-");
      const code = allCodes().find((known) => known.id === id);
      if (!code) {
        const hint =
          didYouMean(
            id,
            allCodes().map((known) => known.id),
          ) ?? "`rigsmith explain` lists them";
        return command.error(
          `error: there is no code \`${visible(typed)}\`: ${hint}`,
        );
      }
      const { allowance, explanation } =
        await import("../../project/explain/explain.js");
      const allow = allowance(code);
      console.log(`${code.id}\n\n${explanation(code)}`);
      if (allow) console.log(`\nTo silence it in a recipe: ${allow}`);
    });
}

function listOfCodes(): string {
  const width = Math.max(...allCodes().map(({ id }) => id.length));
  return Object.entries(CODE_GROUPS)
    .map(([title, codes]) => {
      const rows = Object.values(codes).map(
        ({ id, severity, summary }) =>
          `  ${id.padEnd(width)}  ${severity.padEnd(7)}  ${summary}`,
      );
      return [title, ...rows].join("\n");
    })
    .join("\n\n");
}
