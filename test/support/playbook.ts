// Reads the vars / steps / verify format, and refuses any key that it does not have.
import { readFileSync } from "node:fs";
import { parse } from "yaml";
import * as z from "zod";

const step = z.strictObject({
  name: z.string(),
  sudo: z.boolean().optional(),
  shell: z.string().optional(),
  upload: z
    .strictObject({
      src: z.string(),
      dest: z.string(),
      mode: z.string(),
      owner: z.string().optional(),
    })
    .optional(),
  creates: z.string().optional(),
  when: z.string().optional(),
  changed_when: z.literal("false").optional(),
});

const playbook = z.strictObject({
  vars: z.record(z.string(), z.string()),
  steps: z.array(step),
  verify: z.array(step),
});

type Step = z.output<typeof step>;

/** Every step with its variables filled in. */
export function stepsOf(path: string): Step[] {
  const text = readFileSync(path, "utf8");
  const { vars, steps, verify } = playbook.parse(
    parse(text, { version: "1.1" }),
  );
  return JSON.parse(JSON.stringify([...steps, ...verify]), (_, value) =>
    typeof value === "string"
      ? value.replaceAll(/\{\{ (\w+) \}\}/g, (_, name) =>
          z.string().parse(vars[name]),
        )
      : value,
  );
}
