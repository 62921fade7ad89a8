// Secrets that are written out in a recipe or a compose file. They are known by the name of their flag or variable.

const SECRET = "(?:key|token|secret|password|passwd)";
const SECRET_NAME = new RegExp(`${SECRET}$`, "i");
/** Inside a longer word: a JSON value, a flag of a nested command, or a URL's password. */
const INNER_SECRET = new RegExp(
  String.raw`(?<=${SECRET}"\s{0,9}:\s{0,9}")[^"]+|(?<=--[\w-]{0,40}${SECRET}[=\s]{1,9})[^\s=-]\S*|(?<=://[^\s/:@]{0,99}:)[^\s/@]+(?=@)`,
  "gi",
);
const MARK = /^(?:<[/|]?[a-z_]{1,20}\|?>|\[[A-Z]{3,4}\])$/;
const HIDDEN = "<hidden>";

export function isSecretName(name: string): boolean {
  return SECRET_NAME.test(name);
}

/** A switch, or a tokenizer's mark such as `</s>`, `<|end|>` or `[PAD]`: no secret, whatever its name. */
export function isPlainlyNoSecret(value: string): boolean {
  return /^(?:true|false)$/i.test(value) || MARK.test(value);
}

/** A command's words, fit to be shown. A bare `${NAME}` gives nothing away, and stays. */
export function withoutSecrets(words: readonly string[]): string[] {
  const hide = (value: string): string =>
    /^(?:\$\{\w+\})?$/.test(value) ? value : HIDDEN;
  // `--api-key` takes all the words up to the next flag.
  let isSecret = false;
  return words.map((word) => {
    const [, name = "", value] = /^([\w.-]+)(?:=(.*))?$/s.exec(word) ?? [];
    const isFlag = /^(?:--[a-z]|-[a-z]{1,4}$)/i.test(name);
    if (isFlag) isSecret = value === undefined && isSecretName(name);
    else if (isSecret) return hide(word);
    if (value !== undefined && isSecretName(name)) {
      return `${name}=${hide(value)}`;
    }
    return word.replaceAll(INNER_SECRET, hide);
  });
}
