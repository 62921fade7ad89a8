// What real Compose, ansible-lint and PyYAML make of the generated files. None of it needs an engine.
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { editDotenv } from "../../hosts/library.js";
import { trickyName, card, hostOf, outputOf } from "../../hosts/support.js";
import { trickyText } from "../../support/arbitrary.js";
import { ROOT, readTree, tempProject } from "../../support/project.js";
import { TOOL_PATH, tool } from "../rig/tools.js";

const EXAMPLE = `${ROOT}/out/hosts/gpu1`;

function run(cwd: string, program: string, ...args: string[]) {
  const env = {
    PATH: TOOL_PATH,
    HOME: cwd,
    LC_ALL: "C.UTF-8",
    DOCKER_HOST: `unix://${cwd}/none.sock`,
  };
  return spawnSync(program, args, { cwd, env, encoding: "utf8" });
}

/** A stack as Compose reads it, or undefined if it refuses. Its output doubles every dollar again. */
function composeConfig(dir: string) {
  const { status, stdout } = run(
    dir,
    tool("docker-compose"),
    "-p",
    "test",
    "config",
    "--format",
    "json",
  );
  return status === 0 ? JSON.parse(stdout.replaceAll("$$", "$")) : undefined;
}

test("Compose accepts every stack of the example, and each way to reach a GPU", () => {
  const kinds = ["reservation", "cdi", "none"].map((access) => {
    const seat = {
      "kv-cache": "1 GiB",
      bind: "127.0.0.1",
      "service-options": { ulimits: { memlock: -1 } },
    };
    return outputOf(
      hostOf([card(0, 9000)], { seat }, { "gpu-access": access }),
    )["stacks/main/compose.yaml"]!;
  });
  const files = [...Object.values(readTree(`${EXAMPLE}/stacks`)), ...kinds];
  expect(files).toHaveLength(6);
  for (const file of files) {
    const config = composeConfig(tempProject({ "compose.yaml": file }));
    expect(JSON.stringify(config?.services), file).toMatch(
      /"--kv-cache-memory-bytes","\d+"/,
    );
  }
});

test("ansible-lint accepts the Ansible form in its strictest profile", () => {
  const dir = tempProject(readTree(EXAMPLE));
  const { status, stdout, stderr } = run(
    dir,
    "ansible-lint",
    "--offline",
    "--profile",
    "production",
    "ansible.yaml",
  );
  expect(status, stdout + stderr).toBe(0);
  expect(stderr).toMatch(/ 0 warning/);
});

test("arbitrary text reaches Compose and PyYAML as typed", () => {
  const samples = fc.sample(fc.tuple(trickyText, trickyName), {
    seed: 17,
    numRuns: 200,
  });
  const seats = samples.map(([text, folder], index) => [
    `s${index}`,
    {
      "kv-cache": "1 MiB",
      model: { name: `m${text}`, path: `/${folder}` },
      args: { "chat-template": `x${text}` },
      env: {
        no: text,
        SECRET: { expand: `$ ${folder.replaceAll("$", "")} \${TOKEN}` },
      },
      "service-options": { labels: { note: text } },
    },
  ]);
  const compose = outputOf(
    hostOf([card(0, 900_000)], Object.fromEntries(seats)),
  )["stacks/main/compose.yaml"]!;
  const dir = tempProject({ "compose.yaml": compose, ".env": "TOKEN=t0ken\n" });

  const { services } = composeConfig(dir);
  for (const [index, [text, folder]] of samples.entries()) {
    expect(services[`vllm-s${index}`]).toMatchObject({
      command: expect.arrayContaining([`/${folder}`, `m${text}`, `x${text}`]),
      environment: {
        no: text,
        SECRET: `$ ${folder.replaceAll("$", "")} t0ken`,
      },
      volumes: [{ source: `/${folder}` }],
      labels: { note: text },
    });
  }
  const dump =
    "import json, yaml; print(json.dumps(yaml.safe_load(open('compose.yaml', encoding='utf-8'))))";
  expect(JSON.parse(run(dir, "/usr/bin/python3", "-c", dump).stdout)).toEqual(
    parse(compose),
  );
});

const key = fc.constantFrom(
  "PIN",
  "PIN",
  "UTIL",
  "PIN_2",
  "XPIN",
  "OTHER",
  "a.b-c",
);
const inner = fc
  .array(
    fc.constantFrom(
      "x",
      " ",
      "#",
      " #",
      "=",
      "é",
      "\n",
      "\nPIN=1\n",
      "\\\\",
      "\\'",
      '\\"',
      "$$",
      "\t",
    ),
    { maxLength: 4 },
  )
  .map((pieces) => pieces.join(""));
const value = fc.oneof(
  fc.constantFrom(
    "",
    "1",
    "0.52",
    "it's",
    'a"b',
    "1#c",
    "1 # c",
    "1\t# c",
    "# c",
    "a b",
    "PIN=1",
    "x\\",
  ),
  inner.map((text) => `'${text}'`),
  inner.map((text) => `"${text}"`),
  inner.map((text) => `"${text}'" # it's`),
  fc.constantFrom("'x' PIN=3", '"x"UTIL="4"'),
);
const assignment = fc
  .tuple(
    fc.constantFrom("", "", "export ", "  ", "\texport  "),
    key,
    fc.constantFrom("=", "=", " = ", ": ", "= "),
    value,
  )
  .map((parts) => parts.join(""));
const dotenv = fc
  .record({
    mark: fc.constantFrom("", "", "\ufeff"),
    lines: fc.array(
      fc.oneof(
        { arbitrary: assignment, weight: 4 },
        fc.constantFrom("", "# PIN=1", "  # it's", "PIN", "OTHER"),
      ),
      { maxLength: 6 },
    ),
    newline: fc.constantFrom("\n", "\r\n"),
    closed: fc.boolean(),
  })
  // Compose misreads a bare name that ends the file without a line break.
  .map(
    ({ mark, lines, newline, closed }) =>
      mark +
      lines.join(newline) +
      (lines.length > 0 && (closed || /^\w+$/.test(lines.at(-1)!))
        ? newline
        : ""),
  );

test("with Compose as the judge, the .env editor sets its keys and nothing else", () => {
  const dir = tempProject({
    "compose.yaml": "services: {s: {image: i, env_file: .env}}",
  });
  const file = `${dir}/.env`;
  const environment = () => {
    const config = composeConfig(dir);
    return config && { ...config.services.s.environment };
  };
  fc.assert(
    fc.property(dotenv, (text) => {
      writeFileSync(file, text);
      const before = environment();
      expect(before, "the sample must be one that Compose reads").toBeDefined();
      const edited = editDotenv(file, "PIN=90001", "UTIL=0.90002");
      expect(edited.stderr).toBe("");
      writeFileSync(file, edited.stdout);
      expect(environment()).toEqual({
        ...before,
        PIN: "90001",
        UTIL: "0.90002",
      });

      // Every byte but the values and the added lines is still there, in its place.
      const kept = edited.stdout
        .replace(
          /(\r?\n)?(^\ufeff?PIN=90001\r?\n)?(^UTIL=0\.90002\r?\n)?(?![^])/m,
          "",
        )
        .split(/0\.90002|90001/)
        .map((part) => part.replaceAll(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
      expect(text).toMatch(new RegExp(`^${kept.join("[^]*")}`));
      expect(editDotenv(file, "PIN=90001", "UTIL=0.90002").stdout).toBe(
        readFileSync(file, "utf8"),
      );
    }),
    { seed: 19, numRuns: 150, examples: [[""], ["\ufeff"], ["OTHER=1"]] },
  );
});
