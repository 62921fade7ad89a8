// What `probe` makes of answers, and of their absence. test/engines/probe.test.ts asks the real engines.
import { chmodSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { rigsmith, tempProject } from "../support/project.js";

const JOB = `cluster: c
vllm-version: "0.26"
model: { name: org/m, path: /models/m }
benchmark: { isl: 128, osl: 16, concurrency: [512] }
aggregated:
  enable-expert-parallel: false
  args:
    seed: 1
`;

function project(cluster = "gpu: h200", more = {}) {
  return tempProject({
    "recipes/clusters/c.yaml": `gpus-per-node: 1\n${cluster}`,
    "recipes/jobs/j.yaml": JOB,
    ...more,
  });
}

/** A `--python` that gives this answer to the first question, after a login banner. */
function answering(answer: object) {
  const line = JSON.stringify({ id: 0, version: "0.26.0", ...answer });
  return `echo Welcome; echo 'rigsmith-probe ${line}'; cat >/dev/null`;
}

const taking = (cap: number, version = "0.26.0") =>
  answering({
    verdict: "taken",
    version,
    resolved: { "scheduler_config.max_num_seqs": cap, same: 1 },
  });

const probe = (dir: string, python: string, ...more: string[]) =>
  rigsmith(dir, ["probe", "--python", python, ...more]);

test.each([
  ["python3 -S", "it has no package `vllm`"],
  ["no-such-python", "command not found"],
  ["true", "does it pass its standard input on?"],
])("`%s` has no engine, which is no pass", (python, cause) => {
  const { status, stderr } = probe(project(), python);
  expect(stderr).toContain(cause);
  expect(stderr).toContain("warning[probe-unsure]");
  expect(stderr).toContain("nothing was probed");
  expect(status).toBe(1);
});

test("a refusal stands at its flag", () => {
  const refusal = {
    verdict: "refused",
    said: "Not on this GPU",
    blamed: "seed",
  };
  const named = probe(project(), answering(refusal));
  expect(named.stderr).toMatch(
    /j.yaml:8:\d+: error\[engine-refuses\]: vLLM 0.26.0 refuses `aggregated`: Not on this GPU/,
  );
  expect(named.status).toBe(1);

  const unnamed = probe(project(""), answering(refusal));
  expect(unnamed.stderr).toMatch(/probe-unsure.*an H200 was pretended/);
  expect(unnamed.status).toBe(0);
});

test("a cap that the engine chose is held against the sweep", () => {
  const { stderr, status } = probe(project(), taking(256), "--strict");
  expect(stderr).toMatch(/queued-benchmark.*at most 256 requests/);
  expect(status).toBe(1);
  expect(probe(project(), taking(1024), "--strict").status).toBe(0);
});

test("a second Python shows what it changes", () => {
  const newer = ["--python", taking(2048, "0.36.0")];
  expect(probe(project(), taking(1024), ...newer).stdout).toContain(
    "j aggregated, from vLLM 0.26.0 to vLLM 0.36.0:\n  scheduler_config.max_num_seqs: 1024 -> 2048\n\n",
  );
  expect(probe(project(), taking(1024, "0.36.0")).stderr).toContain(
    "warning[other-build]",
  );
});

test("by default one container, with no GPU or network, serves all jobs of an image", () => {
  const dir = project("container: { runtime: docker, image: acme/engine:1 }", {
    "recipes/jobs/k.yaml": JOB.replace("seed: 1", "seed: 2"),
    "bin/docker": '#!/bin/sh\necho "$@" >>calls',
  });
  chmodSync(`${dir}/bin/docker`, 0o755);
  rigsmith(dir, ["probe"], { PATH: `${dir}/bin:${process.env.PATH}` });
  expect(readFileSync(`${dir}/calls`, "utf8")).toBe(
    "run --rm -i --network none --env NVIDIA_VISIBLE_DEVICES=void --entrypoint python3 acme/engine:1 -\n",
  );
});
