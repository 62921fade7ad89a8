import { FILE_HEADERS_ONLY, createTwoFilesPatch } from "diff";
import type { Change } from "./compare.js";

/** A stale file in words, then as a unified diff from what is there to what should be. */
export function describeChange({ path, before, after }: Change): string {
  const name = `out/${path}`;
  if (!before) return `missing: ${name}\n`;
  if (!after) return `orphaned: ${name}\n`;

  const mode =
    before.mode === after.mode
      ? ""
      : `mode changed: ${name} is ${before.mode.toString(8)}, and should be ${after.mode.toString(8)}\n`;
  if (before.text === after.text) return mode;

  const patch = createTwoFilesPatch(
    `a/${name}`,
    `b/${name}`,
    before.text,
    after.text,
    undefined,
    undefined,
    { context: 3, maxEditLength: 2000, headerOptions: FILE_HEADERS_ONLY },
  );
  return `${mode}changed: ${name}\n${patch ?? "(too many differences to show)\n"}`;
}
