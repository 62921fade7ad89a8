// Runs what the manual shows. A block that starts `# recipes/...` is a file, and a page's files are one project.
import { spawnSync } from "node:child_process";
import {
  cpSync,
  existsSync,
  mkdirSync,
  readFileSync,
  readdirSync,
  symlinkSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import {
  CLI,
  ROOT,
  rigsmith,
  tempProject,
  writeFiles,
} from "../support/project.js";
import { GIVEN } from "./given.js";

const PAGES = [
  "README.md",
  ...readdirSync(join(ROOT, "docs")).map((name) => `docs/${name}`),
].filter((path) => path.endsWith(".md"));
const { scripts } = JSON.parse(
  readFileSync(join(ROOT, "package.json"), "utf8"),
);

describe.each(PAGES)("%s", (page) => {
  const text = readFileSync(join(ROOT, page), "utf8");
  const blocks = [...text.matchAll(/^```(\w*)\n([^]*?)^```$/gm)].map(
    ([, language = "", body = ""]) => ({ language, body }),
  );
  const recipes = blocks.flatMap(({ body }) => {
    const path = /^# (recipes\/\S+)/.exec(body)?.[1];
    return path ? [[path, body]] : [];
  });
  const commands = blocks
    .filter(({ language }) => /^(sh|bash|console)$/.test(language))
    .flatMap(({ body }) =>
      [...body.matchAll(/^(?:\$ )?(?:npx )?(rigsmith .*)/gm)].map(
        ([, line = ""]) => line,
      ),
    );

  test("its links and npm scripts exist", () => {
    const links = [...text.matchAll(/\]\((?!\w+:|#)([^)#]+)/g)].map(
      ([, path = ""]) => path,
    );
    expect(
      links.filter((path) => !existsSync(join(ROOT, dirname(page), path))),
    ).toEqual([]);
    const named = [...text.matchAll(/npm run ([\w:]+)/g)].map(
      ([, name = ""]) => name,
    );
    expect(named.filter((name) => !(name in scripts))).toEqual([]);
  });

  if (recipes.length + commands.length === 0) return;

  test("its recipes generate, and its commands run", () => {
    const dir = tempProject();
    cpSync(join(ROOT, "recipes/clusters"), join(dir, "recipes/clusters"), {
      recursive: true,
    });
    writeFiles(dir, Object.fromEntries(recipes));
    mkdirSync(join(dir, "bin"));
    symlinkSync(CLI, join(dir, "bin/rigsmith"));
    const given = GIVEN[page]?.(dir) ?? {};
    expect(rigsmith(dir, ["generate"])).toMatchObject({
      status: 0,
      stderr: "",
    });

    const env = {
      ...process.env,
      ...given,
      PATH: `${dir}/bin:${given.PATH ?? process.env.PATH}`,
    };
    for (const command of commands) {
      const { status, stderr } = spawnSync(
        "bash",
        ["-c", command.replace("/shared/", "")],
        {
          cwd: dir,
          env,
          encoding: "utf8",
        },
      );
      expect(status, `${command}\n${stderr}`).toBe(0);
    }
  });
});
