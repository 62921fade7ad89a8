import { VLLM, type Dialect } from "./dialect.js";
import { own, type FlagSpec, type FlagSpecs } from "./spec.js";

/** What one spelling on a command line means. */
export interface Meaning {
  readonly name: string;
  readonly spec: FlagSpec;
  readonly negated: boolean;
}

/** The flags of one build of a program. */
export class Catalogue {
  /** For messages: `vLLM 0.26.0`. */
  readonly label: string;
  /** What any release knows. A name found there is no typo, though this build may lack it. */
  readonly everyRelease: () => Catalogue;
  readonly dialect: Dialect;
  readonly #widened = new WeakMap<FlagSpecs, Catalogue>();
  readonly #load: () => FlagSpecs;
  #specs: FlagSpecs | undefined;
  #meanings: Map<string, Meaning> | undefined;
  #stock: Catalogue | undefined;

  constructor(
    label: string,
    load: () => FlagSpecs,
    everyRelease: () => Catalogue,
    dialect = VLLM,
  ) {
    this.dialect = dialect;
    this.label = label;
    this.#load = load;
    this.everyRelease = everyRelease;
  }

  get specs(): FlagSpecs {
    return (this.#specs ??= this.#load());
  }

  /** For a stock image. If that is of this very release, no other flag can pass. */
  inImageOf(release: string | undefined): Catalogue {
    if (!release || !this.label.endsWith(` ${release}`)) return this;
    return (this.#stock ??= new Catalogue(
      this.label,
      () => this.specs,
      this.everyRelease,
      { ...this.dialect, isStock: true },
    ));
  }

  /** With the flags of a program that wraps this one. */
  with(more: FlagSpecs | undefined): Catalogue {
    if (!more) return this;
    const widened =
      this.#widened.get(more) ??
      new Catalogue(
        this.label,
        () => ({ ...more, ...this.specs }),
        () => this.everyRelease().with(more),
        this.dialect,
      );
    this.#widened.set(more, widened);
    return widened;
  }

  /** By spelling, with its dashes. */
  get meanings(): ReadonlyMap<string, Meaning> {
    return (this.#meanings ??= meaningsOf(this.specs));
  }

  /** The meaning of an exact spelling. */
  find(spelling: string): Meaning | undefined {
    // Nearly every spelling is `--name` or `--no-name`, which needs no table of all the others.
    const name = spelling.replace(/^--(?:no-)?/, "");
    const spec = own(this.specs, name);
    const negated = spec?.negations?.includes(spelling) ?? false;
    return spec && (negated || spelling === `--${name}`)
      ? { name, spec, negated }
      : this.meanings.get(spelling);
  }
}

function meaningsOf(specs: FlagSpecs): Map<string, Meaning> {
  const meanings = new Map<string, Meaning>();
  for (const [name, spec] of Object.entries(specs)) {
    for (const spelling of [`--${name}`, ...(spec.aliases ?? [])]) {
      meanings.set(spelling, { name, spec, negated: false });
    }
    for (const spelling of spec.negations ?? []) {
      meanings.set(spelling, { name, spec, negated: true });
    }
  }
  return meanings;
}
