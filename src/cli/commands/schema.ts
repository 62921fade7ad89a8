import { Argument, type Command } from "commander";
import type { RecipeKind } from "../../project/json-schema.js";
import { jsonText } from "../../formats/json.js";
import { examples } from "../terminal.js";

const KINDS: RecipeKind[] = ["cluster", "job", "host", "observed"];

export function addSchema(program: Command): void {
  program
    .command("schema")
    .description("print the JSON Schema of a kind of recipe, for editors")
    .addArgument(new Argument("<KIND>", "the kind of recipe").choices(KINDS))
    .addHelpText("after", examples("schema job > job.schema.json"))
    .action(async (kind: RecipeKind) => {
      const { editorSchema } = await import("../../project/json-schema.js");
      process.stdout.write(jsonText(editorSchema(kind)));
    });
}
