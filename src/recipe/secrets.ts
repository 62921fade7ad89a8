// Secrets that are written out in a recipe, a compose file or a stored plan. They are known by their name, or by their issuer's prefix.
import { Literal, type Path } from "./tree.js";

const SECRET_NAME =
  /(?:key|api[-_]?keys|token|secret|password|passwd|passphrase|credentials?|(?:^|[-_.])pass|[-_.](?:auth|pat|pwd))(?:[-_]?\d+|[-_](?:read|write|r[ow]))?$/i;
/** A model's tokens, and the keys of tables and of InfiniBand's partitions. */
const OTHER_SENSE =
  /(?:^|[-_.])(?:(?:per|first|as|adapter|[be]os|pad|unk|sep|cls|mask|stop|start|end)[-_]token|(?:routing|tracking|config|cache|utilization|input|output|sort|partition|public)[-_]key|monkey|ib[-_]pkey|(?:\w+[-_])?(?:fusion|forward|single|one|two)[-_]pass)(?:[-_]?\d+)?$/i;
/** A switch, a count, a way to log in, a placeholder, a tokenizer's mark such as `</s>` or `[PAD]`, or a file. */
const NO_SECRET =
  /^(?:|true|false|yes|no|on|off|null|none|empty|dummy|basic|bearer|simple|token|oauth2?|jwt|iam|m?tls|munge|-?\d{1,5}|<[/|]?[a-z_]{1,20}\|?>|\[[a-z]{3,4}\])$/i;
const FILE =
  /^[~.]*\/(?:[a-z\d_./-]+|[\w./-]+\.\w{1,5})$|^[\w./-]+\.(?:key|pem|json|txt)$/;
const FROM_VARIABLE = /\$[{(]|^\$+[A-Za-z_]\w*$/;
const DEFAULT = /\$\{(\w{1,80}):?-([^${}]+)\}/g;

const NAME = String.raw`(?<![\w.-])(?<name>[\w.-]{1,80})`;
const VALUE = String.raw`(?<value>"[^"\n]*"|'[^'\n]*'|[^\s"';&]+)`;
/** Inside a longer text: an assignment, a flag, a JSON value, a mistyped pair, a URL's password or token, a header, an issued token. */
const INNER = [
  `(?<!\\$\\{)${NAME}=(?=${VALUE})`,
  String.raw`(?=--)${NAME}[\s\\]{1,40}(?!-)(?=${VALUE})`,
  String.raw`${NAME}["']\s{0,9}:\s{0,9}(?=["'])${VALUE}`,
  // With no plain space after the colon, YAML reads a pair as one word.
  String.raw`${NAME}:[^\S \t\r\n]\s{0,9}(?=${VALUE})`,
  String.raw`(?<!\S)(?<name>[A-Z][A-Z\d_]{0,79}):(?=${VALUE})`,
  String.raw`://[^\s/:@]{0,99}:(?<value>[^\s/@]{1,999})@`,
  String.raw`https?://(?<value>[\w-]{16,999})@`,
  String.raw`(?:\bBearer|[Aa]uthorization["' :=]{1,4}\w{5,6})(?: |%20)(?<value>[^\s"']{8,})`,
  String.raw`(?<![^\s"',])(?<name>[Xx]-[\w-]{1,80}|[Aa]pi-[Kk]ey): ?(?=${VALUE})`,
  String.raw`(?<![\w-])(?<value>(?:hf_|gh[pousr]_)[A-Za-z\d]{30,}|(?:sk-|nvapi-|github_pat_)[\w-]{32,}|glpat-[\w-]{20,})`,
].map((source) => new RegExp(source, "g"));
const YAML_PAIR = new RegExp(
  String.raw`${NAME}["']?[ \t]{0,9}:[ \t]{0,9}(?=["']?(?<value>[^\s"',{}[\]|>&*][^\s"',}\]]*))`,
  "g",
);
const WORTH_READING =
  /key|token|secret|pass|auth|credential|pwd|pat(?![a-z])|@|Bearer|hf_|gh._|sk-|nvapi-/i;

export const HIDDEN = "<hidden>";

export interface Secret {
  readonly path: Path;
  /** Its flag or variable, where it has one. */
  readonly name: string | undefined;
  readonly value: string;
}

export function isSecretName(name: string): boolean {
  return SECRET_NAME.test(name) && !OTHER_SENSE.test(name);
}

/** The variable that should hold a flag's secret. */
export function variableFor(name = "SECRET"): string {
  return name
    .replace(/^-+|^.*\./, "")
    .replaceAll("-", "_")
    .toUpperCase();
}

function isPlainlyNoSecret(value: string): boolean {
  return NO_SECRET.test(value) || FILE.test(value);
}

export function secretsIn(data: unknown): Secret[] {
  const found: Secret[] = [];
  withoutSecrets(data, (secret) => (found.push(secret), HIDDEN));
  return found;
}

/** Errs towards too many, as the text need not be valid YAML. */
export function secretsInYaml(text: string): string[] {
  return innerSecrets(text, [...INNER, YAML_PAIR]).map(({ value }) => value);
}

/** A copy of JSON-like data that is fit to be shown. A `${NAME}` gives nothing away, and stays. */
export function withoutSecrets<Data>(
  data: Data,
  hide: (secret: Secret) => string = () => HIDDEN,
): Data {
  const visit = (item: unknown, path: Path, name?: string): unknown => {
    if (Array.isArray(item)) {
      const flags = secretFlags(item);
      return item.map((one, at) =>
        visit(one, [...path, at], flags[at] ?? name),
      );
    }
    if (item && typeof item === "object" && !(item instanceof Literal)) {
      return Object.fromEntries(
        Object.entries(item).map(([key, one]) => [
          visit(key, path),
          // The `key` of a label selector names a label.
          visit(
            one,
            [...path, key],
            key === "key" && "operator" in item
              ? undefined
              : nameBelow(key, name),
          ),
        ]),
      );
    }
    const text = item instanceof Literal ? item.text : String(item);
    const named = name === undefined || item === undefined ? [] : written(text);
    const found =
      named.length > 0
        ? named.map((value) => ({ name, value }))
        : innerSecrets(text, INNER);
    return found.length === 0
      ? item
      : found.reduce(
          (rest, secret) =>
            rest.split(secret.value).join(hide({ ...secret, path })),
          text,
        );
  };
  return visit(data, []) as Data;
}

function nameBelow(key: string, above?: string): string | undefined {
  if (key === "expand") return above;
  // Under `allow`, the key is a code and its value a reason.
  return isSecretName(key) && key !== "needs-api-key" ? key : undefined;
}

/** For each word of a command, the secret flag whose value it is. */
function secretFlags(words: readonly unknown[]): (string | undefined)[] {
  let flag: string | undefined;
  return words.map((word) => {
    if (typeof word === "string" && /^(?:--[a-z]|-[a-z]{1,4}$)/i.test(word)) {
      flag = /^[\w.-]+$/.test(word) && isSecretName(word) ? word : undefined;
      return undefined;
    }
    const own = flag;
    // `--api-key` takes all the words up to the next flag.
    if (!/^--api.key$/.test(flag ?? "")) flag = undefined;
    return own;
  });
}

/** What a secret's value spells out: all of it, or the defaults of its variables. */
function written(value: string): string[] {
  const parts = FROM_VARIABLE.test(value)
    ? [...value.matchAll(DEFAULT)].map(([, , fallback = ""]) => fallback)
    : [value];
  return parts.filter((part) => !isPlainlyNoSecret(part.trim()));
}

function innerSecrets(
  text: string,
  patterns: readonly RegExp[],
): Omit<Secret, "path">[] {
  if (!WORTH_READING.test(text)) return [];
  const defaults = [...text.matchAll(DEFAULT)].map(([, name, value]) => ({
    name,
    value,
  }));
  return patterns
    .flatMap((pattern) => [...text.matchAll(pattern)])
    .map(({ groups }) => ({ name: groups?.name, value: groups?.value }))
    .concat(defaults)
    .filter(({ name }) => name === undefined || isSecretName(name))
    .flatMap(({ name, value = "" }) =>
      written(value.replace(/^(["'])(.*)\1$/, "$2")).map((part) => ({
        name,
        value: part,
      })),
    );
}
