import { cpSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { until } from "../../support/processes.js";
import { ROOT } from "../../support/project.js";
import { LoopbackJob } from "./loopback.js";

const NAMES = readdirSync(join(ROOT, "out/jobs")).filter((name) =>
  existsSync(join(ROOT, "out/jobs", name, "job.slurm")),
);

/** An example, with only its ports, paths and load changed to suit a test. */
async function example(name: string) {
  const job = await LoopbackJob.create();
  const recipes = join(job.dir, "recipes");
  cpSync(join(ROOT, "recipes"), recipes, { recursive: true });
  const { source, benchmark } = JSON.parse(
    readFileSync(join(ROOT, "out/jobs", name, "plan.json"), "utf8"),
  );
  const recipe = parse(readFileSync(join(ROOT, source), "utf8"));
  job.write(
    source,
    stringify({
      ...recipe,
      ports: job.ports,
      container: null,
      network: null,
      "logs-dir": job.logs,
      model: { ...recipe.model, path: job.model },
      benchmark: benchmark && { ...recipe.benchmark, concurrency: [1] },
    }),
  );
  await job.rigsmith("generate", name);
  job.name = name;
  return job;
}

test.each(NAMES)("%s starts exactly the services of its plan", async (name) => {
  const job = await example(name);
  const batch = await job.startBatch({ HF_TOKEN: "hush" });
  if (job.plan.serve) {
    await until(
      () => batch.output(),
      () => batch.output().includes("serving at"),
    );
    batch.kill();
  }
  const { output } = await batch.done;
  expect(job.status.state, output).toBe(
    job.plan.serve ? "CANCELLED" : "COMPLETED",
  );
  job.expectPlannedServices();
});

test.each(NAMES)("%s has a server.sh of at most 220 lines", (name) => {
  const text = readFileSync(join(ROOT, "out/jobs", name, "server.sh"), "utf8");
  expect(text.trimEnd().split("\n").length).toBeLessThanOrEqual(220);
});
