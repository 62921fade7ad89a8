import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { rigsmith, tempProject, writeFiles } from "../support/project.js";
import { Slurm } from "../system/rig/slurm.js";
import { follow } from "../system/walk-throughs/follow.js";
import { CPU_ENV, ENGINES, MODELS, TINY_ARGS, VLLM_BIN } from "./engine-job.js";

const PAGE = "docs/guides/cheapest-deployment.md";
const PRICE = 3.5;

const CPU_FLAGS = Object.entries(TINY_ARGS).map(([name, value]) =>
  value === true ? `--${name}` : `--${name}=${value}`,
);
/** The real vLLM, with the flags that a processor needs, so that the page's recipe needs none. */
const ON_CPU = `#!/bin/bash
[[ $1 != serve ]] || set -- "$@" ${CPU_FLAGS.join(" ")}
exec ${VLLM_BIN}/vllm "$@"
`;

test("from a question to the cheapest deployment that answers it", async () => {
  const slurm = await Slurm.start(2, 8);
  onTestFinished(() => slurm.stop());
  const dir = tempProject();
  const logs = join(dir, "logs");
  writeFiles(dir, {
    "bench/recipes/clusters/example.yaml": JSON.stringify({
      "gpus-per-node": 8,
      gpu: "h200",
      "gpu-hour-price": PRICE,
      slurm: { partition: "batch", "time-limit": "15m" },
      "logs-dir": logs,
      env: CPU_ENV,
    }),
    "bench/recipes/clusters/production.yaml": JSON.stringify({
      "gpus-per-node": 8,
      gpu: "h200",
      container: { image: "vllm/vllm-openai:v0.26.0" },
      kubernetes: { "model-volume": { claim: "models", mount: MODELS.dense } },
    }),
  });
  writeFileSync(join(dir, "vllm"), ON_CPU, { mode: 0o755 });
  const project = await follow(PAGE, {
    machine: slurm.login,
    dir,
    env: { PATH: `${dir}:${ENGINES.vllm.path}:${slurm.login.env.PATH}` },
    here: {
      "/shared/models/my-model": MODELS.dense,
      "/shared/benchmark-logs": logs,
      // This bounds the test's time, however busy the machine is.
      "request-rate: search":
        "request-rate: { search: { within: 50% } }\n  duration: 12s\n  warmups-per-concurrency: 0",
    },
  });

  const json = (...args: string[]) =>
    JSON.parse(rigsmith(project, [...args, logs, "--json"]).stdout);
  const runs = json("status");
  const rows = json("choose", "--rate=40");
  expect(rows).toHaveLength(2);
  for (const row of rows) {
    const [search] = runs.find(({ job }: any) => job === row.job).searches;
    expect(search.state).toBe("finished");
    // A lighter load may have been the surer one.
    expect(row.requestRate).toBeLessThanOrEqual(search.answer);
    expect(row.attainment).toBeGreaterThanOrEqual(0.9);
    expect(row.replicas).toBe(Math.ceil(40 / row.requestRate));
    expect(row.costPerHour).toBe(row.gpus * PRICE);
  }
  expect(rows[0].gpus).toBeLessThanOrEqual(rows[1].gpus);

  expect(rigsmith(project, ["generate"]).status).toBe(0);
  expect(
    readFileSync(
      join(project, "out/jobs/chat-service/kubernetes.yaml"),
      "utf8",
    ),
  ).toContain(`replicas: ${rows[0].replicas}\n`);
});
