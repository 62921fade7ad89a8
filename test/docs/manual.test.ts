// Runs what the manual shows. A page's recipes are one project.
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
import { WALK_THROUGHS, readPage } from "./page.js";

const PAGES = [
  "README.md",
  "CONTRIBUTING.md",
  "CHANGELOG.md",
  ...readdirSync(join(ROOT, "docs"), { recursive: true, encoding: "utf8" }).map(
    (name) => `docs/${name}`,
  ),
].filter((path) => path.endsWith(".md"));
const { scripts } = JSON.parse(
  readFileSync(join(ROOT, "package.json"), "utf8"),
);

/** As GitHub makes them of headings. */
const anchorsOf = (page: string) =>
  [...readPage(page).text.matchAll(/^#+ (.*)/gm)].map(([, heading = ""]) =>
    heading
      .toLowerCase()
      .replaceAll(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

describe.each(PAGES)("%s", (page) => {
  const { text, blocks } = readPage(page);
  const recipes = blocks.flatMap(({ file, body }) =>
    file ? [[file, body]] : [],
  );
  const commands = blocks
    .filter(({ language }) => /^(sh|bash|console)$/.test(language))
    .flatMap(({ body }) =>
      [...body.matchAll(/^(?:\$ )?(?:npx )?(rigsmith .*)/gm)].map(
        ([, line = ""]) => line,
      ),
    );

  test("its links and npm scripts exist", () => {
    const links = [...text.matchAll(/\]\((?!\w+:)([^)#]*)#?([^)]*)\)/g)];
    const broken = links.filter(([, path, anchor]) => {
      const target = path ? join(dirname(page), path) : page;
      if (!existsSync(join(ROOT, target))) return true;
      return anchor && !anchorsOf(target).includes(anchor);
    });
    expect(broken.map(([link]) => link)).toEqual([]);
    const named = [...text.matchAll(/npm run ([\w:]+)/g)].map(
      ([, name = ""]) => name,
    );
    expect(named.filter((name) => !(name in scripts))).toEqual([]);
  });

  if (WALK_THROUGHS.includes(page)) return;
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

test.each([
  "docs/guides/first-benchmark.md",
  "docs/guides/slurm-sweep.md",
  "docs/guides/sharing-gpus.md",
])("%s opens with lines of the steps that CI follows", (page) => {
  const [opening, ...steps] = readPage(page).blocks.map(({ body }) =>
    body.split("\n"),
  );
  expect(steps.flat()).toEqual(expect.arrayContaining(opening!));
});

test.each(["README.md", "docs/guides/cheapest-deployment.md"])(
  "the answer in %s is that of a run on a GPU",
  (page) => {
    const { body } = readPage(page).blocks.find((block) =>
      block.body.includes("--rate 100"),
    )!;
    const { stdout } = rigsmith(ROOT, [
      "choose",
      "test/fixtures/h100/chat",
      "--rate=100",
    ]);
    expect(stdout).toContain(body.replace(/^.*\n/, "").replace("...\n", ""));
  },
);
