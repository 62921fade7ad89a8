// The guide to upgrading, up to the run. Only one vLLM is installed, so a variable changes a default of the "new" one.
import { chmodSync, cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { GIVEN } from "../docs/given.js";
import { readPage } from "../docs/page.js";
import { rigsmith, tempProject, writeFiles } from "../support/project.js";
import { VLLM_BIN, offlinePython } from "./engine-job.js";

test("two builds are probed, and the new release's job is reviewed", () => {
  const { file, body } = readPage("README.md").blocks.find((one) => one.file)!;
  const recipe = (version: string) => ({
    [file!]: `${body}container: { runtime: docker, image: vllm/vllm-openai:v${version} }\n`,
  });
  const python = offlinePython(`${VLLM_BIN}/python`);
  const builds = {
    "old/bin/python": `#!/bin/sh\n${python} "$@"\n`,
    "new/bin/python": `#!/bin/sh\nVLLM_USE_BREAKABLE_CUDAGRAPH=1 ${python} "$@"\n`,
  };
  const dir = tempProject({ ...recipe("0.26.0"), ...builds });
  GIVEN["README.md"]!(dir);
  for (const path of Object.keys(builds)) chmodSync(join(dir, path), 0o755);

  const [opening] = readPage("docs/guides/upgrading.md").blocks;
  const [, command] = /^\$ rigsmith (.*)/.exec(opening!.body)!;
  const probed = rigsmith(dir, command!.split(" "));
  expect(probed.stdout, probed.stderr).toContain(
    'compilation_config.mode: "VLLM_COMPILE" -> "NONE"',
  );
  expect(probed.stdout).toContain("2 taken, 0 refused, 0 not known");
  expect(probed.status).toBe(0);

  expect(rigsmith(dir, ["generate"]).status).toBe(0);
  cpSync(join(dir, "out"), join(dir, "before"), { recursive: true });
  writeFiles(dir, recipe("0.36.0"));
  expect(rigsmith(dir, ["generate"]).status).toBe(0);
  expect(rigsmith(dir, ["diff", "before", "out"]).stdout).toMatch(
    /0\.26.*0\.36/,
  );
});
