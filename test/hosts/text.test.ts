import { spawnSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { topLevelFiles } from "../../src/project/top-level.js";
import { trickyText } from "../support/arbitrary.js";
import { ROOT, planFiles, renderFiles } from "../support/project.js";
import { shellcheck } from "../support/shellcheck.js";
import { trickyName, card, hostOf, outputOf } from "./support.js";

const CARDS = [card(0, 50_000)];

test("folders and file names reach bash as typed", () => {
  const scripts = fc
    .sample(fc.tuple(trickyName, trickyName), { seed: 5, numRuns: 60 })
    .map(([folder, file]) => {
      const script = outputOf(
        hostOf(CARDS, { chat: {} }, { dir: `/opt/${folder}`, file }),
      )["apply.sh"]!;
      const probe = 'describe_host; use_seat chat; printf %s "$COMPOSE_PATH"\n';
      const input = script.replace(/main "\$@"\n$/, () => probe);
      expect(
        spawnSync("bash", ["--norc"], {
          input,
          encoding: "utf8",
          cwd: `${ROOT}/out/hosts/gpu1`,
        }).stdout,
      ).toBe(`/opt/${folder}/${file}`);
      return /^ {2}stack main [^\n]*/m.exec(script)?.[0];
    });
  expect(
    shellcheck([
      { name: "stacks", text: `#!/bin/bash\n${scripts.join("\n")}\n` },
    ]),
  ).toEqual([]);
});

test("flags, environment values and paths reach a YAML 1.1 reader as typed", () => {
  fc.assert(
    fc.property(trickyText, trickyName, (text, folder) => {
      const seat = {
        model: { path: `/${folder}` },
        args: { "chat-template": `x${text}` },
        env: { on: text },
      };
      const { "apply.sh": _, ...files } = outputOf({
        ...hostOf(CARDS, { no: seat }),
        address: folder.replaceAll(/\s/g, ""),
      });
      const escaped = files["stacks/main/compose.yaml"]!;
      const { command, environment } = parse(escaped, { version: "1.1" })
        .services["vllm-no"];
      const unescaped = (value: string) => value.replaceAll("$$", "$");
      expect(command.map(unescaped)).toEqual(
        expect.arrayContaining([`/${folder}`, `x${text}`]),
      );
      expect(unescaped(environment.on)).toBe(text);
      expect(JSON.parse(files["plan.json"]!).seats[0].env).toEqual({
        on: text,
      });
    }),
    { seed: 11, numRuns: 40 },
  );
});

test("a name is refused, or else stays inside its host's folder", () => {
  const names = fc.oneof(
    trickyText,
    fc.constantFrom(".", "..", "a/b", "/etc", "constructor", "a..", "-rf"),
  );
  const outcomes = fc.sample(names, { seed: 13, numRuns: 150 }).map((name) => {
    const host = hostOf(CARDS, { [name]: { stack: name } });
    const files = {
      "recipes/hosts/h.yaml": {
        ...host,
        stacks: { [name]: { dir: "/opt/x" } },
      },
    };
    const refused = planFiles(files).diagnostics.some(
      ({ severity }) => severity === "error",
    );
    const paths = refused ? [] : [...renderFiles(files).keys()];
    expect(
      paths.filter(
        (path) =>
          !topLevelFiles().has(path) &&
          !/^hosts\/h\/(lib\/(runner\/)?|stacks\/\w[\w.-]*\/)?[\w-]+\.\w+$/.test(
            path,
          ),
      ),
    ).toEqual([]);
    return refused;
  });
  expect(new Set(outcomes)).toEqual(new Set([true, false]));
});
