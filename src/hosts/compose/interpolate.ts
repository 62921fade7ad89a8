// Compose's `${NAME:-default}`, and a way to remember which variable a value came from.

export type Variables = ReadonlyMap<string, string>;

/** Shapes what one variable contributes. */
type Wrap = (name: string, value: string) => string;

const REFERENCE = /\$(?:(\$)|([A-Za-z_]\w*)|\{([A-Za-z_]\w*)(\}|:?[-+?]))/g;

/** What Compose would refuse, such as an unset `${NAME:?}`, is left empty or as typed. */
export function interpolate(
  text: string,
  variables: Variables,
  wrap: Wrap = (_, value) => value,
): string {
  let [result, done] = ["", 0];
  for (const match of text.matchAll(REFERENCE)) {
    if (match.index < done) continue;
    const [all, dollar, bare, braced, operator = "}"] = match;
    const start = match.index + all.length;
    const end = operator === "}" ? start - 1 : closingBrace(text, start);
    if (end < 0) break;
    const name = bare ?? braced ?? "";
    const value = variables.get(name);
    // A script's variable may be empty but for the marks of its trace.
    const shown = operator === ":+" ? value && untraced(value) : value;
    const isSet = operator.startsWith(":") ? !!shown : value !== undefined;
    const word = text.slice(start, end);
    result += text.slice(done, match.index);
    done = end + 1;
    if (dollar) result += "$";
    else if (operator.endsWith("+")) {
      result += isSet ? interpolate(word, variables, wrap) : "";
    } else if (operator.endsWith("-") && !isSet) {
      result += wrap(name, interpolate(word, variables));
    } else result += wrap(name, value ?? "");
  }
  return result + text.slice(done);
}

function closingBrace(text: string, start: number): number {
  let depth = 1;
  for (let at = start; at < text.length && depth < 64; at += 1) {
    if (text[at] === "{") depth += 1;
    else if (text[at] === "}" && --depth === 0) return at;
  }
  return -1;
}

// Private-use characters pass through the splitting of a command as part of a word.
const TRACE = /\ue000(\w+)\ue001([^\ue002]*)\ue002/g;

/** As `interpolate`, with marks around each value that stays within a word. */
export function interpolateTraced(text: string, variables: Variables): string {
  return interpolate(text, variables, (name, value) =>
    /^[\w.,:/@+-]*$/.test(value) ? `\ue000${name}\ue001${value}\ue002` : value,
  );
}

export function untraced(traced: string): string {
  return traced.replaceAll(TRACE, "$2");
}

/** With each variable's new value, else as a reference whose default is the traced value. */
export function filledIn(traced: string, values: Variables): string {
  return traced.replaceAll(
    TRACE,
    (_, name: string, value: string) =>
      values.get(name) ?? `\${${name}${value && `:-${value}`}}`,
  );
}

/** The variable that gave the whole of a value. */
export function variableOf(traced: string): string | undefined {
  const [first] = traced.matchAll(TRACE);
  return first?.[0] === traced ? first[1] : undefined;
}
