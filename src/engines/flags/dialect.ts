/** Whose flags a catalogue lists, and how that program reads them. */
export interface Dialect {
  /** For messages. */
  readonly program: string;
  /** The fix for a flag that only the user's build has. */
  readonly addYourBuild: string;
  /** Python's own argparse: no dotted keys, and no `--no-` form but those listed. */
  readonly isPlain?: boolean;
  /** The JSON flag whose own keys may have `-` for `_`. */
  readonly hyphensIn?: string;
  /** The recipe names a version that has no catalogue, so what looks like a typo may be real. */
  readonly isOtherVersion?: boolean;
  /** The program is exactly the catalogue's release, so it refuses any other flag. */
  readonly isStock?: boolean;
}

export const VLLM: Dialect = {
  program: "vLLM",
  hyphensIn: "--speculative-config",
  addYourBuild:
    "if your build has it, allow this warning, or add the build's `vllm serve` flags with `rigsmith import vllm-help`",
};
