import { stringify, type ScalarTag, type Tags } from "yaml";
import { unicodeEscape } from "./plain.js";

const PLAIN = /^(?:[A-Za-z_/]|\.+\/|--?[A-Za-z])(?:[ -~]*[!-9;-~])?$/;
const ENDS_PLAIN = /: | #| {2}/;
// Words that a YAML 1.1 or 1.2 reader would not take as text.
const TYPED_WORD = /^(?:y|n|yes|no|on|off|true|false|null|e[-+]?\d+|[_\d]+)$/i;
const UNPRINTABLE = /[\p{Cc}\p{Zl}\p{Zp}\ufeff\ufffe\uffff]/gu;

/**
 * One line that YAML 1.1 and 1.2 readers take as exactly `text`. The library's own quoting
 * will not do: it leaves `=`, tabs, U+0085 and U+2028 bare, which Ansible refuses or changes.
 */
export function yamlString(text: string): string {
  if (PLAIN.test(text) && !ENDS_PLAIN.test(text) && !TYPED_WORD.test(text)) {
    return text;
  }
  if (text.includes('"') && text.search(UNPRINTABLE) < 0) {
    return `'${text.replaceAll("'", "''")}'`;
  }
  return JSON.stringify(text).replaceAll(UNPRINTABLE, unicodeEscape);
}

const stringTag: ScalarTag = {
  tag: "tag:yaml.org,2002:str",
  default: true,
  identify: (value) => typeof value === "string",
  resolve: (text) => text,
  stringify: ({ value }) => yamlString(String(value)),
};

/** Our own printable lines, the first not indented, which are written as they are under a `|`. */
export class YamlBlock {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

const blockTag: ScalarTag = {
  ...stringTag,
  identify: (value) => value instanceof YamlBlock,
  stringify: ({ value }, { indent }) =>
    ["|", ...(value as YamlBlock).text.trimEnd().split("\n")].join(
      `\n${indent}`,
    ),
};

/** Block-style YAML. Keys whose value is undefined are left out. */
export function yamlText(value: unknown, extraTags: Tags = []): string {
  return stringify(value, {
    aliasDuplicateObjects: false,
    customTags: (tags) => [...extraTags, blockTag, stringTag, ...tags],
  });
}
