import type { Code } from "../../diagnostics/diagnostic.js";

/** Something to report about a flag, before it has a place. */
export interface Fault {
  readonly code: Code;
  readonly message: string;
  readonly hint?: string | undefined;
  /** The word to point at, where it is not the whole value. */
  readonly word?: string;
}
