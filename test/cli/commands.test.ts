import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { ROOT, readTree, rigsmith, tempProject } from "../support/project.js";

describe("usage", () => {
  const commandsUnder = (path: string[]): string[][] => {
    const help = rigsmith(ROOT, [...path, "--help"]).stdout;
    expect(help, path.join(" ")).toContain("Examples:\n  $ rigsmith");
    const names = help.split("Options:")[1]?.match(/^ {2}[a-z][\w-]+/gm) ?? [];
    const below = names
      .map((name) => name.trim())
      .filter((name) => name !== "help");
    return [path, ...below.flatMap((name) => commandsUnder([...path, name]))];
  };

  test("every command's help has examples", () => {
    expect(commandsUnder([])).toContainEqual(["import", "vllm-help"]);
  });

  test("--version is the package's", () => {
    const { version } = JSON.parse(
      readFileSync(join(ROOT, "package.json"), "utf8"),
    );
    expect(rigsmith(ROOT, ["--version"]).stdout).toBe(`${version}\n`);
  });

  test.each([
    "",
    "genrate",
    "generate --chek",
    "generate --check --watch",
    "validate --format xml",
    "import",
  ])("`rigsmith %s` exits 2", (line) => {
    expect(
      rigsmith(tempProject(), line.split(" ").filter(Boolean)),
    ).toMatchObject({ status: 2, stdout: "" });
  });
});

describe("validate", () => {
  const BROKEN = {
    "sub/recipes/clusters/c.yaml": "# é\ngpus-per-node: 100%\n",
  };
  const validate = (format: string, env = {}) =>
    rigsmith(
      tempProject(BROKEN),
      ["-C", "sub", "validate", "--format", format],
      env,
    );

  test("prints text on standard error, in colour only where wanted", () => {
    const { status, stderr } = validate("text");
    expect(status).toBe(1);
    expect(stderr.split("\n").slice(0, 3)).toEqual([
      "recipes/clusters/c.yaml:2:16: error[wrong-type]: `gpus-per-node` must be a number, but is `100%`",
      " 2 | gpus-per-node: 100%",
      "   |                ^^^^",
    ]);
    expect(
      validate("text", { FORCE_COLOR: "1", NO_COLOR: "" }).stderr,
    ).toContain("\u001b[31m");
    expect(
      validate("text", { FORCE_COLOR: "1", NO_COLOR: "1" }).stderr,
    ).not.toContain("\u001b[");
  });

  test("--strict fails on a warning that is not allowed", () => {
    const statuses = (allow: string[]) => {
      const dir = tempProject({
        "recipes/clusters/c.yaml": { "gpus-per-node": 1 },
        "recipes/jobs/j.yaml": {
          cluster: "c",
          model: { name: "a/b" },
          "engine-version": "nightly",
          aggregated: {},
          serve: {},
          allow,
        },
      });
      return [[], ["--strict"]].map(
        (more) => rigsmith(dir, ["validate", ...more]).status,
      );
    };
    expect(statuses([])).toEqual([0, 1]);
    expect(statuses(["unknown-version"])).toEqual([0, 0]);
  });

  test("prints JSON", () => {
    expect(JSON.parse(validate("json").stdout)).toMatchObject([
      {
        severity: "error",
        code: "wrong-type",
        file: "recipes/clusters/c.yaml",
        line: 2,
        column: 16,
      },
    ]);
  });

  test("prints annotations, with paths from where it runs", () => {
    expect(validate("github").stdout).toMatch(
      /^::error file=sub\/recipes\/clusters\/c.yaml,line=2,col=16,title=wrong-type::.*`100%25`%0A.*\n$/,
    );
  });
});

describe("init", () => {
  test("starts a project that generates at once, without a warning", () => {
    const dir = join(tempProject(), "new");
    expect(rigsmith(ROOT, ["-C", dir, "init", "slurm", "host"]).status).toBe(0);
    expect(rigsmith(dir, ["generate"])).toMatchObject({
      status: 0,
      stderr: "",
    });

    const files = readTree(dir);
    expect(JSON.parse(files["package.json"]!).scripts.generate).toBe(
      "rigsmith generate",
    );
    expect(files[".github/workflows/rigsmith.yaml"]).toMatch(
      /diff --base[^]*generate --check/,
    );
    for (const kind of ["cluster", "job", "host"]) {
      const [, schema = ""] =
        /\$schema=(.*)/.exec(files[`recipes/${kind}s/example.yaml`]!) ?? [];
      expect(existsSync(join(dir, `recipes/${kind}s`, schema)), schema).toBe(
        true,
      );
    }
  });

  /** Runs init where `sinfo` and `nvidia-smi` print these, or are absent. */
  function started(args: string[], answers: Record<string, string> = {}) {
    const [dir, bin] = [tempProject(), tempProject()];
    for (const [name, text] of Object.entries(answers))
      writeFileSync(join(bin, name), `#!/bin/sh\necho '${text}'\n`, {
        mode: 0o755,
      });
    rigsmith(dir, ["init", ...args], { PATH: bin });
    const { status, stderr } = rigsmith(dir, ["generate"]);
    expect([status, stderr]).toEqual([0, ""]);
    return readTree(join(dir, "recipes"));
  }

  test.each([
    [[], "clusters/example.yaml jobs/example.yaml"],
    [["local"], "clusters/local.yaml jobs/local.yaml"],
    [["host"], "hosts/example.yaml"],
  ])("with %j makes only %s", (args, paths) => {
    expect(Object.keys(started(args)).join(" ")).toBe(paths);
  });

  test.each([
    ["cpu* (null)\nno gpu:h200:4(S:0-1),shard:8", "no", 4, "h200"],
    ["old gpu:2\nmain* nic:1,gpu:8", "main", 8, undefined],
  ])("takes the partition from sinfo's %j", (sinfo, partition, count, gpu) => {
    const cluster = parse(
      started(["slurm"], { sinfo })["clusters/example.yaml"]!,
      { version: "1.1" },
    );
    expect([
      cluster.slurm.partition,
      cluster["gpus-per-node"],
      cluster.gpu,
    ]).toEqual([partition, count, gpu]);
  });

  test("takes the cards from nvidia-smi", () => {
    const files = started(["local", "host"], {
      "nvidia-smi": "0, NVIDIA L4, 23034, 469\n1, NVIDIA L4, 23034, 469",
    });
    expect(parse(files["clusters/local.yaml"]!)).toMatchObject({
      "gpus-per-node": 2,
      gpu: "l4",
    });
    expect(parse(files["hosts/example.yaml"]!).gpus).toMatchObject([
      { index: 0, type: "l4", memory: "23034 MiB" },
      { index: 1, reserved: "469 MiB" },
    ]);
  });

  test("overwrites nothing, and a second run changes nothing", () => {
    const dir = tempProject({
      "package.json": '{\n\t"scripts": {\n\t\t"test": "mine"\n\t}\n}\n',
      ".gitattributes": "*.png binary",
      "recipes/jobs/example.yaml": "mine",
    });
    rigsmith(dir, ["init"]);
    const files = readTree(dir);
    expect(files).toMatchObject({
      "package.json":
        '{\n\t"scripts": {\n\t\t"test": "mine",\n\t\t"generate": "rigsmith generate"\n\t}\n}\n',
      ".gitattributes": expect.stringMatching(
        /^\*\.png binary\n#.*\nout\/\*\* -text\n$/,
      ),
      "recipes/jobs/example.yaml": "mine",
    });
    rigsmith(dir, ["init"]);
    expect(readTree(dir)).toEqual(files);
  });
});
