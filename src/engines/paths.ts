// The files that an engine reads beside its weights, and the folder that it downloads to.
import { posix } from "node:path";
import type { Environment } from "./environment.js";
import { flagOf, readText, type Flag } from "./flags/flag.js";
import { jsonFlag } from "./flags/json-flag.js";

export interface NamedPath extends Pick<Flag, "path" | "focus"> {
  /** A flag's or a variable's. */
  readonly name: string;
  readonly file: string;
}

/** Those that move the Hub's cache, the strongest first. */
export const CACHES = ["HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "HF_HOME"];

/** Of both engines. Other flags with a path name a URL's, or what the engine writes. */
const READING =
  /^(?:tokenizer(?:-path)?|(?:chat|completion)-template|hf-config-path|(?:generation-)?config|log-config-file|spec-model|speculative-(?:draft-model-path|token-map)|lora-(?:modules|paths)|[a-z]+-parser-plugin|quantization-param-path|init-expert-location|ssl-(?:keyfile|certfile|ca-certs))$/;

/** The engines' own images have their chat templates and packages here. */
const IN_IMAGE = /^\/(?:vllm-workspace|sgl-workspace|usr)\//;

/** As against a name on the Hub. */
export function isLocalPath(text: string): boolean {
  return /^(?:[/~]|\.\.?(?:\/|$))/.test(text);
}

export function isUnder(folder: string, path: string): boolean {
  return posix.join(path, "/").startsWith(posix.join(folder, "/"));
}

/** Those that a container has only where they are mounted. */
export function filesRead(flags: readonly Flag[]): NamedPath[] {
  return flags.flatMap(({ name, value, refused, path, focus }) => {
    const texts =
      name === "speculative-config"
        ? [jsonFlag(flags, name)?.model]
        : READING.test(name) && !refused
          ? [value].flat()
          : [];
    return texts.flatMap((text) => {
      if (typeof text !== "string") return [];
      // An adapter is `name=path`, or JSON with a path.
      const adapter = /^[^={]+=(.*)|"(?:lora_)?path": *"([^"]*)"/.exec(text);
      const file =
        (name.startsWith("lora-") && (adapter?.[1] ?? adapter?.[2])) || text;
      return isLocalPath(file) && !IN_IMAGE.test(file)
        ? { name, file, path, focus }
        : [];
    });
  });
}

/** Undefined where the recipe leaves it to the default. */
export function downloadFolder(
  flags: readonly Flag[],
  environment: Environment,
): NamedPath | undefined {
  const flag = flagOf(flags, "download-dir");
  const file = readText(flag);
  if (flag && file) return { ...flag, file };
  return CACHES.flatMap((name) => {
    const set = environment.get(name);
    return set?.value ? { name, file: set.value, path: set.path } : [];
  })[0];
}
