import { own, type FlagSpec, type FlagSpecs } from "./spec.js";

/** What one spelling on a command line means. */
export interface Meaning {
  readonly name: string;
  readonly spec: FlagSpec;
  readonly negated: boolean;
}

/** The flags of one vLLM build. */
export class Catalogue {
  /** For messages: `vLLM 0.26.0`. */
  readonly label: string;
  /** What any release knows. A name found there is no typo, though this build may lack it. */
  readonly everyRelease: () => Catalogue;
  readonly #load: () => FlagSpecs;
  #specs: FlagSpecs | undefined;
  #meanings: Map<string, Meaning> | undefined;

  constructor(
    label: string,
    load: () => FlagSpecs,
    everyRelease: () => Catalogue,
  ) {
    this.label = label;
    this.#load = load;
    this.everyRelease = everyRelease;
  }

  get specs(): FlagSpecs {
    return (this.#specs ??= this.#load());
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
