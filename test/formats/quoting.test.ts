import { execFileSync } from "node:child_process";
import { format } from "prettier";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { bashCommand, bashString, bashWord } from "../../src/formats/bash.js";
import {
  markdownBlock,
  markdownCode,
  markdownTable,
} from "../../src/formats/markdown.js";
import { template } from "../../src/formats/template.js";
import { yamlText } from "../../src/formats/yaml.js";
import { someTexts } from "../support/arbitrary.js";
import { shellcheck } from "../support/shellcheck.js";

const texts = someTexts(1000);

describe("bash", () => {
  const script = [
    "#!/usr/bin/env bash",
    `words=(${bashCommand(texts)})`,
    `printf '%s\\0' "\${words[@]}"`,
    ...texts.map((text) => `text=${bashString(text)}; printf '%s\\0' "$text"`),
    ...texts.map((text) => `printf '%s\\0' ${bashWord(text)}`),
  ].join("\n");

  test.each(["C", "C.UTF-8"])(
    "reads every text back in the %s locale",
    (LC_ALL) => {
      const env = { ...process.env, LC_ALL };
      const output = execFileSync("bash", { input: script, env }).toString();
      expect(output.split("\0").slice(0, -1)).toEqual([
        ...texts,
        ...texts,
        ...texts,
      ]);
    },
  );

  test("gives ShellCheck nothing to find", () => {
    const few = texts.slice(0, 300);
    const text = `#!/usr/bin/env bash\nwords=(${bashCommand(few)})\necho "\${words[@]}" ${bashCommand(few)}\n`;
    expect(shellcheck([{ name: "words.sh", text }])).toEqual([]);
  });
});

describe("YAML", () => {
  const data = {
    list: texts,
    map: Object.fromEntries(texts.map((t) => [t, t])),
  };

  test.each(["1.1", "1.2"] as const)("reads back under %s", (version) => {
    expect(parse(yamlText(data), { version })).toEqual(data);
  });

  test.each(["=", "a\tb", "a\u007fb", "a\u0085b", "a\u2028b"])(
    "quotes %j, which Ansible would refuse or change",
    (text) => expect(yamlText(text)).toMatch(/^"[ -~]+"\n$/),
  );

  test("is left as it is by Prettier, in the recipes that rigsmith writes", async () => {
    const text = yamlText(data);
    expect(await format(text, { parser: "yaml" })).toBe(text);
  });

  test("has no anchors for a value used twice", () => {
    const shared = { a: 1 };
    expect(yamlText([shared, shared])).toBe("- a: 1\n- a: 1\n");
  });
});

describe("Markdown", () => {
  test("aligns a table for a fixed-width font", () => {
    expect(markdownTable(["name", "n"], [["漢😀", "100"]])).toBe(
      "| name | n   |\n| ---- | --- |\n| 漢😀 | 100 |",
    );
  });

  test("keeps text from ending its block", () => {
    expect(markdownBlock("text", "```")).toBe("````text\n```\n````");
  });

  test("keeps text from ending its code span, line or cell", () => {
    expect(markdownCode("a`b\n<i>")).toBe("``a`b\\n<i>``");
    expect(markdownTable(["x"], [["`a|b`"]])).toContain("| `a\\|b` |");
  });
});

test("a template refuses to print a missing value", () => {
  const greet = template<{ name?: string }>("<%= it.name %>\n");
  expect(greet({ name: "<b> & <%= 1 %>" })).toBe("<b> & <%= 1 %>\n");
  expect(() => greet({})).toThrow("undefined");
});
