const BARE = /^(?:[\w/.:+%@-]+|-[\w/.:+%@=-]+)$/;
const KEYWORDS = new Set(["do", "done", "then", "else", "elif", "fi", "esac"]);
// Single quotes would hold most of these too, but ShellCheck takes them for mistakes there.
const NEEDS_ESCAPES = /^~|['$`\\\p{Cc}\u2018-\u201f\u2033\u2036]/u;
const ESCAPED = /['\\\p{Cc}\u2018-\u201f\u2033\u2036]/gu;
const SHORT_ESCAPES: Record<string, string> = {
  "'": "\\'",
  "\\": "\\\\",
  "\n": "\\n",
  "\t": "\\t",
};

/** One bash word, on one line, that expands to exactly `text`. */
export function bashWord(text: string): string {
  if (BARE.test(text) && !KEYWORDS.has(text)) return text;
  if (!NEEDS_ESCAPES.test(text)) return `'${text}'`;
  return `$'${text.replaceAll(ESCAPED, (c) => SHORT_ESCAPES[c] ?? hexBytes(c))}'`;
}

/** As `bashWord`, always in quotes: for the right side of an assignment. */
export function bashString(text: string): string {
  const word = bashWord(text);
  return word === text ? `'${text}'` : word;
}

export function bashCommand(argv: readonly string[]): string {
  return argv.map(bashWord).join(" ");
}

// Bytes, because what \u means depends on the locale.
function hexBytes(character: string): string {
  return Buffer.from(character).toString("hex").replaceAll(/../g, "\\x$&");
}
