import { Document } from "yaml";
import { yamlText } from "../../formats/yaml.js";
import { OVERRIDE_FILE } from "../compose/files.js";
import { Replacing } from "../plan/override-devices.js";
import type { StackPlan } from "../plan/stack.js";

/** By their path in the host's output. The first file is `compose.yaml` there, whatever the host calls it. */
export function stackFiles(
  { stack, compose, parts, override }: StackPlan,
  notice: string,
): Map<string, string> {
  const headed = (about: string, text: string): string =>
    `# ${notice}\n# ${about}\n\n${text}`;
  const folder = `stacks/${stack.name}`;
  const files = new Map([
    [
      `${folder}/compose.yaml`,
      typeof compose === "string"
        ? compose
        : headed(
            "The rollout sets the pins in .env; the defaults here are the same.",
            yamlText(compose),
          ),
    ],
  ]);
  for (const [name, text] of parts) files.set(`${folder}/parts/${name}`, text);
  if (override) {
    const about =
      "What the host file sets over the stack's own files. COMPOSE_FILE in .env names it.";
    files.set(
      `${folder}/${OVERRIDE_FILE}`,
      headed(about, overrideText(override)),
    );
  }
  return files;
}

/** With Compose's `!override` on each value that must not be merged, and `!reset` on each that goes. */
function overrideText(content: object): string {
  const document = new Document();
  const tagged = (value: unknown): unknown => {
    if (value instanceof Replacing) {
      const node = document.createNode(value.value, {
        aliasDuplicateObjects: false,
      });
      node.tag = value.value === null ? "!reset" : "!override";
      return node;
    }
    if (value instanceof Map)
      return new Map([...value].map(([key, item]) => [key, tagged(item)]));
    if (typeof value !== "object" || value === null || Array.isArray(value))
      return value;
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [key, tagged(item)]),
    );
  };
  return yamlText(tagged(content));
}
