// `services`: the user's own helpers.
import * as z from "zod";
import { environment } from "../../recipe/environment.js";
import * as field from "../../recipe/fields.js";
import { ROLES } from "../../engines/role.js";
import { commandWord } from "../../services/fields.js";

const helper = z.strictObject({
  command: z
    .union([z.array(commandWord).min(1), field.text])
    .describe("A list of words, or one text for bash to run."),
  where: field
    .oneOf(["coordinator", "every-node", ...ROLES])
    .default("coordinator")
    .describe("Its node, or the role on each of whose nodes one runs."),
  ready: z
    .strictObject({
      port: field.port.describe("Must open on the node's own address."),
      path: field
        .matching(/^\/[\w./%~+-]*$/, "a path such as `/health`")
        .optional()
        .describe("Must answer there with success."),
    })
    .optional()
    .describe("The engines start only once this passes."),
  ports: field
    .oneOrMany(field.port)
    .optional()
    .describe("Those that it binds, beside that of `ready`."),
  env: environment.optional().describe("Its environment, over the job's."),
  files: field
    .mapOf(field.json, field.NAME_RULE)
    .optional()
    .describe(
      "Text, or a map for JSON, by name. Each is written to `services/` in the run's folder before the engines start.",
    ),
});

export const helpersSchema = field.mapOf(helper, {
  pattern: /^[A-Za-z][\w-]{0,39}$/,
  form: "up to 40 letters, digits, `_` and `-`, starting with a letter",
});

export type Helper = z.output<typeof helper>;

/** `${services.NAME.host}`, or with `address` its host and port. */
export const ADDRESS = /\$\{services\.([\w-]*)\.?([\w-]*)\}/g;

/** The first is the one of its address. */
export function portsOf({ ready, ports = [] }: Helper): number[] {
  return [...new Set([...ports, ...(ready ? [ready.port] : [])])];
}
