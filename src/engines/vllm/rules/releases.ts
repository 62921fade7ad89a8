// The releases whose source the rules and tables were read from, each by its minor number.
import { versionRank } from "../../version.js";

const READ = [11, 14, 17, 20, 23, 26, 29, 32, 35];
export const NEWEST = `0.${READ.at(-1)}`;
const WITHOUT_A_VERSION = [26, 35];

/** The releases that stand for a version: itself, or the two that it lies between. */
export function releasesFor(version: string | undefined): number[] {
  if (version === undefined) return WITHOUT_A_VERSION;
  const minor = Math.floor(versionRank(version) / 1000);
  const below = READ.findLast((release) => release <= minor);
  if (below === undefined) return [];
  const above = READ.find((release) => release >= minor) ?? below;
  return above === below ? [below] : [below, above];
}

/** A value at each release where it changes. Null is where it is gone. */
type History<Value> = Readonly<Record<string, Value | null>>;

/** A file of `tables/`, which stays text until a recipe needs it. */
export class Table<Value> {
  readonly #text: string;
  #histories: Map<string, History<Value>> | undefined;

  constructor(text: string) {
    this.#text = text;
  }

  at(release: number, name: string): Value | undefined {
    const changes = Object.entries(this.#read().get(name) ?? {});
    const last = changes.findLast(([since]) => Number(since) <= release);
    return last?.[1] ?? undefined;
  }

  names(release: number): string[] {
    const all = [...this.#read().keys()];
    return all.filter((name) => this.at(release, name) !== undefined);
  }

  /** The first release that has an entry. */
  arrivalOf(name: string): number | undefined {
    const [first] = Object.keys(this.#read().get(name) ?? {});
    return first === undefined ? undefined : Number(first);
  }

  #read(): Map<string, History<Value>> {
    return (this.#histories ??= new Map(
      Object.entries(JSON.parse(this.#text) as Record<string, History<Value>>),
    ));
  }
}
