// Each fixture is a small project with a mistake, and the .txt beside it is what rigsmith says of it.
// A line `#: PATH` starts a file; text before the first such line is recipes/jobs/job.yaml.
// A fixture whose name starts with `warn-` must only warn. `npm test -- -u` rewrites the .txt files.
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { hasErrors } from "../src/diagnostics/diagnostic.js";
import { formatText } from "../src/diagnostics/format.js";
import { ROOT, planFiles } from "./support/project.js";

const FOLDER = join(ROOT, "test/fixtures/mistakes");

/** What every fixture may build on. */
const GIVEN = {
  "recipes/clusters/four.yaml": "gpus-per-node: 4\n",
  "recipes/base.yaml": `cluster: four
model: { name: org/model, path: /models/model }
prefill: { nodes: 1 }
decode: { nodes: 1 }
benchmark: { isl: 1024, osl: 128, concurrency: [8] }
`,
};

function filesOf(fixture: string) {
  const [job = "", ...rest] = fixture.split(/^#: (.+)\n/m);
  const files: Record<string, string> = { ...GIVEN };
  if (job.trim()) files["recipes/jobs/job.yaml"] = job;
  for (let i = 0; i < rest.length; i += 2) files[rest[i]!] = rest[i + 1]!;
  return files;
}

const fixtures = readdirSync(FOLDER).filter((name) => name.endsWith(".yaml"));

test.each(fixtures)("%s", async (name) => {
  const fixture = readFileSync(join(FOLDER, name), "utf8");
  const { diagnostics } = planFiles(filesOf(fixture));

  expect(diagnostics).not.toEqual([]);
  expect(hasErrors(diagnostics)).toBe(!name.startsWith("warn-"));
  await expect(formatText(diagnostics)).toMatchFileSnapshot(
    join(FOLDER, name.replace(/yaml$/, "txt")),
  );
});
