import type { Place } from "../../diagnostics/diagnostic.js";

/** Something for the user to know, at a line of a compose file. It never quotes the line, which may hold a secret. */
export interface Note {
  readonly file: string;
  readonly line: number;
  readonly text: string;
}

export function noteAt({ file, offset }: Place, text: string): Note {
  const line = file.text.slice(0, offset).split("\n").length;
  return { file: file.path, line, text };
}
