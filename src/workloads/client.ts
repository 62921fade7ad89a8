// The seam between a job's one address and the programs that measure it.
import type { ServedModel } from "../engines/engine.js";
import type { Recipe } from "../recipe/recipe.js";
import type { Path } from "../recipe/tree.js";
import type { Command, Library } from "../services/service.js";
import type { Variable } from "../services/variable.js";
import type { FlagWords, Word } from "../services/word.js";
import { variesRate } from "./load-schema.js";
import type { BenchmarkSettings, EvalSettings } from "./schema.js";

/** The deployment as its clients see it. */
export interface Endpoint extends ServedModel {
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

/** A number, or in a search's point the placeholder that the runner fills. */
type Count = number | string;

export interface Load {
  /** Undefined for a rate with no cap. */
  readonly concurrency: Count | undefined;
  /** Undefined unless the point has a rate of its own. */
  readonly rate: Count | undefined;
  readonly prompts: Count;
  readonly promptsPerPrefix: Count;
  /** Whether the node counts the prompts, as the lines of the trace. */
  readonly isWholeTrace: boolean;
  /** Of the result's file, without `.json`. */
  readonly stem: string;
  /** No other point of the job has it, and other points do not change it. */
  readonly seed: Count;
  /** Unmeasured requests before it. */
  readonly warmups: Count;
}

/** The keys of a workload that not every client can follow. */
export const OPTIONAL_KEYS = [
  "chat-template",
  "dataset",
  "request-rate",
  "shared-prefix",
  "prefixes",
  "duration",
  "precision",
] as const;

export function usesKey(
  settings: BenchmarkSettings,
  key: (typeof OPTIONAL_KEYS)[number],
): boolean {
  return !!settings[key] || (key === "request-rate" && variesRate(settings));
}

export type Evaluator = (
  settings: EvalSettings,
  concurrency: number,
  endpoint: Endpoint,
) => Program;

export interface Client {
  /** The others of `OPTIONAL_KEYS` are refused. */
  readonly takes?: readonly (typeof OPTIONAL_KEYS)[number][];
  /** Of the data sets that it reads, unless it reads any. */
  readonly formats?: readonly NonNullable<
    BenchmarkSettings["dataset"]
  >["format"][];
  /** The `osl` that it can ask of ShareGPT's conversations. */
  readonly sharegptAnswers?: {
    readonly least?: number;
    readonly most?: number;
  };
  readonly program: (
    settings: BenchmarkSettings,
    endpoint: Endpoint,
  ) => Program;
  readonly pointFlags: (settings: BenchmarkSettings, load: Load) => string[];
  /** Variables of one point. */
  readonly pointEnv?: (settings: BenchmarkSettings, load: Load) => Variable[];
  /** In place of lm-eval's own command. */
  readonly evaluator?: Evaluator;
  /** More variables for its steps. `evalConcurrency` is undefined without an evaluation. */
  readonly env?: (
    endpoint: Endpoint,
    evalConcurrency: number | undefined,
  ) => Record<string, string | number | undefined>;
  /** Variables of the scripts, which every program sees. */
  readonly exports?: (settings: BenchmarkSettings) => Variable[];
  /** It must have `client_NAME.py`, which reads its result. */
  readonly lib: Library;
  /** `path` is the workload's, such as `benchmarks.short`. */
  readonly check: (
    recipe: Recipe,
    settings: BenchmarkSettings,
    path: Path,
  ) => void;
}
