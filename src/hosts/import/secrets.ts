import { treeAt } from "../../recipe/tree.js";
import { noteAt, type Note } from "./note.js";
import { isSecretName } from "../compose/secrets.js";
import { pairsOf, type Service } from "../compose/service.js";

/** Secrets that are written into a compose file, which `generate` copies to `out/`. */
export function secretNotes(service: Service): Note[] {
  const variables = service.layers.flatMap((layer) =>
    pairsOf(treeAt(layer, ["environment"])),
  );
  const flags = ["entrypoint", "command"]
    .flatMap((key) => service.words(key, (typed) => typed))
    .join(" ")
    .matchAll(/(--[\w-]+)[=\s]+(?!-)(\S+)/g);
  return [...variables, ...[...flags].map(([, name, value]) => [name, value])]
    .filter(
      ([name = "", value]) =>
        isSecretName(name) && value && !/^["']?\$/.test(value),
    )
    .map(([name]) =>
      noteAt(
        service.place,
        `${service.name}: ${name} looks like a secret, and \`generate\` copies this file to out/; move its value to .env`,
      ),
    );
}
