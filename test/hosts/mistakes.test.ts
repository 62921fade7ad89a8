// A fixture's name starts with the one code that it must give. NAME.seen is its observed file, and NAME.job its job.
import { readFileSync, readdirSync, existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { hostCodes } from "../../src/hosts/codes.js";
import {
  ROOT,
  planFiles,
  readTree,
  rigsmith,
  tempProject,
  writeFiles,
} from "../support/project.js";

const FIXTURES = join(ROOT, "test/fixtures/hosts");
const HOST = "recipes/hosts/h.yaml";
const SOUND = {
  ...Object.fromEntries(
    Object.entries(readTree(`${FIXTURES}/project`)).map(([name, text]) => [
      `recipes/${name}`,
      text,
    ]),
  ),
  [HOST]: "extends: ../base.yaml\n",
};
const NAMES = readdirSync(`${FIXTURES}/mistakes`)
  .filter((file) => file.endsWith(".yaml"))
  .map((file) => file.replace(/\.yaml$/, ""));
const codeOf = (name: string) => name.replace(/\..*/, "");

test("the host that the fixtures extend is sound", () => {
  expect(planFiles(SOUND).diagnostics).toEqual([]);
});

test("every code of hosts has a fixture", () => {
  expect(NAMES.map(codeOf)).toEqual(
    expect.arrayContaining(Object.keys(hostCodes)),
  );
});

test.each(NAMES)("%s", async (name) => {
  const fixture = `${FIXTURES}/mistakes/${name}`;
  const dir = tempProject(SOUND);
  writeFiles(dir, { [HOST]: readFileSync(`${fixture}.yaml`) });
  if (existsSync(`${fixture}.seen`)) {
    writeFiles(dir, {
      "recipes/observed/h.yaml": readFileSync(`${fixture}.seen`),
    });
  }
  if (existsSync(`${fixture}.job`)) {
    writeFiles(dir, {
      "recipes/clusters/c.yaml": "gpus-per-node: 2\nallow: [idle-gpus]",
      "recipes/jobs/j.yaml": readFileSync(`${fixture}.job`),
    });
  }

  const { status, stderr } = rigsmith(dir, ["generate"]);
  const labels = [
    ...stderr.matchAll(/^\S+:\d+:\d+: (error|warning)\[(.*?)\]/gm),
  ];
  expect(new Set(labels.map((label) => label[2]))).toEqual(
    new Set([codeOf(name)]),
  );
  const isError = labels[0]?.[1] === "error";
  expect({ status, wrote: existsSync(`${dir}/out`) }).toEqual({
    status: isError ? 1 : 0,
    wrote: !isError,
  });
  // What follows the last empty line is the command's own tally.
  await expect(
    stderr.slice(0, stderr.lastIndexOf("\n\n") + 1),
  ).toMatchFileSnapshot(`${fixture}.txt`);
});

test("all mistakes of a host come in one run", () => {
  const host = `extends: ../base.yaml
seats:
  chat: {kv-cache: 20 GiB, colour: red, args: {max-model-lenn: 1}}
  coder: {port: 8001, ready-timeout: 5}
  speech: {gpus: [2]}`;
  expect(
    planFiles({ ...SOUND, [HOST]: host })
      .diagnostics.map(({ code }) => code)
      .sort(),
  ).toEqual([
    "ambiguous-value",
    "gpu-keep-clear",
    "gpu-overbooked",
    "misspelt-flag",
    "port-in-use",
    "unknown-key",
  ]);
});

test("a warning can be allowed by its code", () => {
  const host = `${readFileSync(`${FIXTURES}/mistakes/unpinned-seat.yaml`, "utf8")}allow: unpinned-seat\n`;
  expect(planFiles({ ...SOUND, [HOST]: host }).diagnostics).toEqual([]);
});
