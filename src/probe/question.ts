// What is put to an engine, and what it answers. `python/main.py` is the other end.
import type { Flag } from "../engines/flags/index.js";
import type { Json, JsonMap } from "../formats/json.js";
import type { ModelConfig } from "../models/config.js";
import { gpuNamed, type Gpu } from "../models/gpus.js";
import type { Focus } from "../recipe/recipe.js";
import type { Path } from "../recipe/tree.js";
import { variablesIn, wordText, type Word } from "../services/word.js";

/** Stands for the folder that the probe makes of the model's `config.json`. */
export const MODEL = "<model>";

/** Pretended where the recipe names no GPU. */
export const USUAL_GPU = "h200";

export interface Question {
  /** `vllm`, or a Python module. */
  readonly program: string;
  readonly words: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  readonly gpu: JsonMap;
  readonly config: object | null;
  readonly modelPath: string;
  /** Why only the parser can be asked. */
  readonly limit: string | null;
  readonly suspects: readonly { name: string; start: number; end: number }[];
}

export interface Answer {
  readonly verdict: "taken" | "refused" | "unsure";
  /** The engine's words, or why there is no verdict. */
  readonly said?: string;
  /** The name of the suspect that those concern. */
  readonly blamed?: string | null;
  /** Of the engine. Absent where it did not load. */
  readonly version?: string;
  readonly wrapper?: string;
  readonly resolved?: Readonly<Record<string, Json>>;
}

/** A flag or a variable that the recipe sets. */
export interface Setting {
  readonly name: string;
  readonly path: Path;
  readonly focus?: Focus;
}

export interface Launch {
  readonly program: string;
  /** Each flag with its values. */
  readonly argv: readonly (readonly Word[])[];
  readonly env: readonly { name: string; value: Word }[];
  readonly flags: readonly Flag[];
  readonly variables: readonly Setting[];
  readonly gpu: Gpu | undefined;
  readonly gpuCount: number;
  readonly config: ModelConfig | undefined;
  readonly modelPath: string;
}

/** Flags and variables that need a value which only the run has are left out. */
export function questionOf(launch: Launch): Question {
  const { program, flags, variables, config, modelPath } = launch;
  const words = launch.argv
    .filter((flag) => flag.every(isKnown))
    .flatMap((flag) => flag.map(filledIn));
  const env = launch.env
    .filter(({ value }) => isKnown(value))
    .map(({ name, value }) => [name, filledIn(value)] as const);
  const named = launch.gpu?.computeCapability ? launch.gpu : undefined;
  const gpu = named ?? gpuNamed(USUAL_GPU);
  return {
    program,
    words,
    env: Object.fromEntries(env),
    gpu: {
      name: `NVIDIA ${gpu?.name.toUpperCase()}`,
      capacity: gpu?.capacity ?? 0,
      capability: gpu?.computeCapability ?? 0,
      count: launch.gpuCount,
    },
    config: config?.root ?? null,
    modelPath,
    limit:
      launch.gpu?.vendor === "amd" ? "only NVIDIA's GPUs are pretended" : null,
    suspects: [
      ...flags.flatMap(({ name, argv }) => {
        const start = words.indexOf(argv[0] ?? "\0");
        return start < 0 ? [] : { name, start, end: start + argv.length };
      }),
      ...variables.map(({ name }) => ({ name, start: 0, end: 0 })),
    ],
  };
}

/** The variables without which a flag was left out. */
export function unknownsOf({ argv }: Launch): string[] {
  return argv.flat().flatMap((word) => variablesIn(word, "needed"));
}

function isKnown(word: Word): boolean {
  return variablesIn(word, "needed").length === 0;
}

function filledIn(word: Word): string {
  if (typeof word === "string") return word;
  return word
    .map((part) => {
      if (typeof part === "string") return part;
      if ("node" in part) return "127.0.0.1";
      if (!("variable" in part)) return wordText([part]);
      if (part.variable === "MODEL_DIR") return MODEL;
      return part.shown ?? /^:?-(.*)/s.exec(part.fallback ?? "")?.[1] ?? "";
    })
    .join("");
}
