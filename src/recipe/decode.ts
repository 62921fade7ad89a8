import { refuse, type SourceFile } from "../diagnostics/diagnostic.js";
import { recipeCodes } from "./codes.js";

export interface TextFile extends SourceFile {
  /** With its byte order mark and line ends, for a file that is passed on as it is. */
  readonly verbatim: string;
}

/** Reads UTF-8 or UTF-16, with any line ends. Throws on other bytes, which it would have to guess at. */
export function decodeFile(path: string, bytes: Uint8Array): TextFile {
  const encoding = encodingOf(bytes);
  let verbatim: string;
  try {
    const options = { fatal: true, ignoreBOM: encoding === "utf-8" };
    verbatim = new TextDecoder(encoding, options).decode(bytes);
  } catch {
    const text = normalised(new TextDecoder(encoding).decode(bytes));
    const offset = Math.max(0, text.indexOf("\ufffd"));
    refuse(
      recipeCodes["bad-encoding"],
      { file: { path, text }, offset, length: 1 },
      `this character is not valid ${encoding.toUpperCase()}`,
      "save the file as UTF-8",
    );
  }
  return { path, text: normalised(verbatim), verbatim };
}

// Without a byte order mark, UTF-16 shows in the zero byte of its first character.
export function encodingOf([first, second]: Uint8Array): string {
  if ((first === 0xff && second === 0xfe) || second === 0) return "utf-16le";
  if ((first === 0xfe && second === 0xff) || first === 0) return "utf-16be";
  return "utf-8";
}

function normalised(text: string): string {
  return text.replace(/^\ufeff+/, "").replaceAll(/\r+\n|\r/g, "\n");
}
