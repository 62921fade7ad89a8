// Real Compose judges how `import compose` reads `.env`, variables and commands. It needs no engine for that.
import { spawnSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { readComposeStack } from "../../src/hosts/compose/stack.js";
import { interpolate, untraced } from "../../src/hosts/compose/interpolate.js";
import { folderDisk } from "../../src/recipe/disk.js";
import { tempProject } from "../support/project.js";
import { tool } from "./rig/tools.js";

const SEED = 1;
const joined = (part: fc.Arbitrary<string>, maxLength = 4) =>
  fc.array(part, { maxLength }).map((parts) => parts.join(""));
const anyOf = (...parts: string[]) => fc.constantFrom(...parts);

const name = anyOf("SET", "EMPTY", "UNSET", "SPACED");
const { reference } = fc.letrec<{ reference: string }>((tie) => ({
  reference: fc.oneof(
    { maxDepth: 2 },
    anyOf("a", "0.5", "$$", "$$SET", "-", "/"),
    name.map((key) => `$${key}.`),
    name.map((key) => `\${${key}}`),
    fc
      .tuple(name, anyOf(":-", "-", ":+", "+"), joined(tie("reference"), 2))
      .map(([key, operator, word]) => `\${${key}${operator}${word}}`),
  ),
}));
const DOTENV = "SET=v\nEMPTY=\nSPACED=x y\n";

/** Our reading and Compose's, of services that each have a `command` and an `environment`. */
function readings(services: object[], dotenv: string) {
  const named = services.map((s, n) => [`s${n}`, { image: "x", ...s }]);
  const dir = tempProject({
    "compose.yaml": { name: "t", services: Object.fromEntries(named) },
    ".env": dotenv,
  });
  const { stdout, stderr, status } = spawnSync(
    tool("docker-compose"),
    ["config", "--format", "json"],
    { cwd: dir, encoding: "utf8", env: {} },
  );
  expect(status, stderr).toBe(0);
  // `config` doubles every dollar again.
  const real = JSON.parse(stdout.replaceAll("$$", "$")).services;
  return readComposeStack(folderDisk(dir), "compose.yaml").services.map(
    (service, n) => ({
      given: JSON.stringify(services[n]),
      ours: {
        command: service.words("command", interpolate),
        value: untraced(service.environment().get("VALUE") ?? ""),
      },
      real: {
        command: real[service.name].command ?? [],
        value: real[service.name].environment?.VALUE ?? "",
      },
    }),
  );
}

function expectAgreement(all: ReturnType<typeof readings>, labels?: string[]) {
  for (const [n, { given, ours, real }] of all.entries()) {
    expect(ours, labels ? JSON.stringify(labels[n]) : given).toEqual(real);
  }
}

test("variables", () => {
  const values = fc.sample(joined(reference), { seed: SEED, numRuns: 300 });
  const services = values.map((VALUE) => ({ environment: { VALUE } }));
  expectAgreement(readings(services, DOTENV));
});

test("a command given as one string", () => {
  const inner = anyOf(
    "a",
    " ",
    "\\\\",
    "\\n",
    "{",
    ":",
    "#",
    "$SET.",
    ";",
    "2",
  );
  const part = fc.oneof(
    anyOf(" ", " ", "\n", "\t", "--f", "=", "\\ ", "\\\n", '\\"', "#", "\\t"),
    anyOf("${SPACED}", "${EMPTY}", "x", "8", " && ", ";", " 2>&1"),
    joined(fc.oneof(inner, anyOf('"'))).map((text) => `'${text}'`),
    joined(fc.oneof(inner, anyOf("'", '\\"'))).map((text) => `"${text}"`),
  );
  const lines = fc.sample(joined(part, 8), { seed: SEED, numRuns: 400 });
  const services = lines.map((line) => ({ command: `m ${line}` }));
  expectAgreement(readings(services, DOTENV));
});

test.each(["\n", "\r\n"])(".env with %j", (newline) => {
  const text = fc.oneof(reference, anyOf(" ", " #c", "#", "\t#", "=", "\\n"));
  const quoted = fc.oneof(text, anyOf("\\\\", "\\$", "\\t", "\nSET=no\n"));
  const value = fc.oneof(
    joined(text),
    joined(fc.oneof(quoted, anyOf("\\'", '"'))).map((v) => `'${v}' # c`),
    joined(fc.oneof(quoted, anyOf('\\"', "'"))).map((v) => `"${v}"`),
  );
  const line = fc.tuple(
    anyOf("", "export ", "  ", "# c\n", "\n", "BARE\n"),
    anyOf("=", " = ", ": "),
    value,
  );
  const lines = fc
    .sample(line, { seed: SEED, numRuns: 300 })
    .map(([before, sign, v], n) => `K${n}=old\n${before}K${n}${sign}${v}`);
  const dotenv = `\ufeff${DOTENV}${lines.join("\n")}`.replaceAll("\n", newline);
  const services = lines.map((_, n) => ({ environment: [`VALUE=$K${n}`] }));
  const all = readings(services, dotenv);
  // rigsmith reads every line end as LF, which only shows inside a value of several lines.
  for (const { real } of all) real.value = real.value.replaceAll("\r\n", "\n");
  expectAgreement(all, lines);
});
