// The seam between a job's one address and the programs that measure it.
import type { ServedModel } from "../engines/engine.js";
import type { Recipe } from "../recipe/recipe.js";
import type { Path } from "../recipe/tree.js";
import type { Command } from "../services/service.js";
import type { Variable } from "../services/variable.js";
import type { FlagWords, Word } from "../services/word.js";
import type { BenchmarkSettings, EvalSettings } from "./schema.js";

/** The deployment as its clients see it. */
export interface Target extends ServedModel {
  readonly engine: string;
  /** The job's `router.kind`. */
  readonly router: string;
  readonly modelName: string;
  readonly modelPath: string;
  readonly port: Word;
  readonly url: Word;
}

/** A client's program, before the recipe's own flags. */
export interface Program extends Pick<Command, "via" | "checks"> {
  /** Under the recipe's own variables. */
  readonly env?: readonly Variable[];
  readonly words: FlagWords;
  /** A flag of the recipe replaces the one of its name. */
  readonly defaults: readonly FlagWords[];
}

export interface Load {
  readonly concurrency: number;
  readonly prompts: number;
  /** Whether the node counts the prompts, as the lines of the trace. */
  readonly isWholeTrace: boolean;
  /** Of the result's file, without `.json`. */
  readonly stem: string;
  /** No other point of the job has it, and other points do not change it. */
  readonly seed: number;
  /** Whether the job has the one workload of `benchmark`, and runs each point once. */
  readonly isPlain: boolean;
}

/** The keys of a workload that not every client can follow. */
export const OPTIONAL_KEYS = [
  "chat-template",
  "dataset",
  "request-rate",
  "shared-prefix",
  "prefixes",
] as const;

export type Evaluator = (
  settings: EvalSettings,
  concurrency: number,
  target: Target,
) => Program;

export interface Client {
  /** Whether a point fails if it leaves no result. */
  readonly writesResult: boolean;
  /** The others of `OPTIONAL_KEYS` are refused. */
  readonly takes?: readonly (typeof OPTIONAL_KEYS)[number][];
  /** The `osl` that it can ask of ShareGPT's conversations. */
  readonly sharegptAnswers?: {
    readonly least?: number;
    readonly most?: number;
  };
  readonly program: (settings: BenchmarkSettings, target: Target) => Program;
  readonly pointFlags: (settings: BenchmarkSettings, load: Load) => string[];
  /** Variables of one point. */
  readonly pointEnv?: (settings: BenchmarkSettings, load: Load) => Variable[];
  /** In place of lm-eval's own command. */
  readonly evaluator?: Evaluator;
  /** More variables for its steps. `evalConcurrency` is undefined without an evaluation. */
  readonly env?: (
    target: Target,
    evalConcurrency: number | undefined,
  ) => Record<string, string | number | undefined>;
  /** Variables of the scripts, which every program sees. */
  readonly exports?: (settings: BenchmarkSettings) => Variable[];
  /** The functions that its commands call on a node. */
  readonly bash?: string | readonly string[];
  /** `path` is the workload's, such as `benchmarks.short`. */
  readonly check: (
    recipe: Recipe,
    settings: BenchmarkSettings,
    path: Path,
  ) => void;
}
