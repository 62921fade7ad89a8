import { expect, test } from "vitest";
import { GPU_NAMES, gpuNamed } from "../../src/models/gpus.js";
import {
  leastLatencies,
  likelyAt,
  mostRate,
} from "../../src/models/speed/load.js";
import { peaksOf } from "../../src/models/speed/peaks.js";
import { planFiles, renderFiles } from "../support/project.js";
import { lengthsAt, ownCurves, poolFor } from "./curves.js";
import { MODELS } from "./support.js";

test("every GPU has its peaks", () => {
  expect(GPU_NAMES.filter((name) => !peaksOf(gpuNamed(name)!))).toEqual([]);
});

test.each(ownCurves())(
  "$model at $isl tokens: no measured point is ruled out, and the likely time is near",
  (curve) => {
    const shortest = lengthsAt(curve, 0.8);
    const least = leastLatencies(curve.pools, shortest);
    for (const { concurrency, requests, seconds, ttft, tpot } of curve.points) {
      expect(least.ttft).toBeLessThan(ttft);
      expect(least.tpot).toBeLessThan(tpot);
      expect(
        requests / mostRate(curve.pools, shortest, concurrency),
      ).toBeLessThan(seconds);
      const { rate } = likelyAt(
        curve.pools,
        lengthsAt(curve, 0.9),
        concurrency,
      );
      expect(Math.abs(Math.log(requests / rate / seconds))).toBeLessThan(
        Math.log(1.35),
      );
    }
    // A bound far below what was measured would rule nothing out.
    expect(least.tpot).toBeGreaterThan(0.65 * curve.points[0].tpot);
  },
);

test.each(Object.keys(MODELS))(
  "%s: the bound is below the likely time, and a wider engine is no slower",
  (name) => {
    const [one, wide] = [1, 4].map(
      (tp) => poolFor(MODELS[name]!, "b200", { tp, dp: 1 }).speed,
    );
    for (const { bound, likely } of [one!, wide!]) {
      expect(bound.step(1, 8000)).toBeGreaterThan(0);
      expect(bound.step(1, 8000)).toBeLessThan(likely.step(1, 8000));
      expect(bound.prefill(8000)).toBeLessThan(likely.prefill(8000));
    }
    expect(wide!.bound.step(1, 8000)).toBeLessThan(one!.bound.step(1, 8000));
  },
);

const project = (job: object) => ({
  "recipes/clusters/one.yaml": { "gpus-per-node": 1, gpu: "h200" },
  "recipes/m.json": JSON.stringify(MODELS["Qwen3-32B"]),
  "recipes/jobs/job.yaml": {
    cluster: "one",
    model: { name: "Qwen/Qwen3-32B", config: "../m.json" },
    router: { kind: "none" },
    aggregated: {},
    ...job,
  },
});
const said = (job: object) =>
  planFiles(project(job)).diagnostics.map(
    ({ code, message }) => `${code}: ${message}`,
  );
const LONG = { isl: 1024, osl: 8192, concurrency: [1] };

test("a job that outlasts a limit is told so", () => {
  expect(said({ benchmark: LONG, slurm: { "time-limit": "10m" } })).toEqual([
    expect.stringMatching(
      /^exceeds-time-limit: the job takes about 4\d min, and at the least 2\d min, but its time limit is 10m$/,
    ),
  ]);
  expect(said({ benchmark: LONG, timeouts: { benchmark: "30m" } })).toEqual([
    expect.stringMatching(
      /the point benchmark-c1 takes about \d+ min, but `timeouts.benchmark` is 30m$/,
    ),
  ]);
  expect(said({ benchmark: LONG, slurm: { "time-limit": "1h" } })).toEqual([]);
  expect(
    said({
      benchmark: { ...LONG, duration: "2m" },
      slurm: { "time-limit": "15m" },
    }),
  ).toEqual([]);
});

test("the README and the plan have each workload's time", () => {
  const benchmarks = {
    long: LONG,
    timed: { isl: 512, osl: 128, concurrency: [1, 8], duration: "5m" },
  };
  const files = renderFiles(project({ benchmarks }));
  expect(files.get("jobs/job/README.md")!.text).toMatch(
    /Estimated time:\*\* about \d+ min, or [\d.]+ GPU-hours?: \d min to boot, \d+ min for `long` and 10 min for `timed`/,
  );
  expect(
    Object.keys(
      JSON.parse(files.get("jobs/job/plan.json")!.text).estimatedSeconds,
    ),
  ).toEqual(["boot", "benchmark-long", "benchmark-timed"]);
});

test("a target is held against the layout, and against every layout", () => {
  const aiming = (slo: object, rest: object = {}, lengths: object = {}) =>
    said({
      benchmark: { isl: 8000, osl: 500, concurrency: [4], slo, ...lengths },
      ...rest,
    });
  expect(aiming({ ttft: "2s", tpot: "30ms" })).toEqual([]);
  expect(aiming({ tpot: "10ms" })).toEqual([
    expect.stringMatching(
      /^slow-layout: .*each token takes 14.\d ms, and `tpot` is 10 ms/,
    ),
  ]);
  expect(aiming({ tpot: "1ms" })).toEqual([
    expect.stringMatching(
      /^unreachable-slo: no layout on h200.*takes 1.\d+ ms/,
    ),
  ]);
  expect(aiming({ ttft: "10ms" })).toEqual([
    expect.stringMatching(/^unreachable-slo/),
  ]);
  expect(aiming({ e2e: "500ms" })).toEqual([
    expect.stringMatching(/^unreachable-slo/),
  ]);
  // Each of these can beat the plain bound.
  const withArgs = (args: object) => ({ aggregated: { args } });
  const draft = {
    method: "ngram",
    num_speculative_tokens: 3,
    prompt_lookup_max: 4,
  };
  expect(
    aiming({ tpot: "10ms" }, withArgs({ "speculative-config": draft })).join(),
  ).not.toMatch(/slow-layout/);
  expect(aiming({ tpot: "10ms" }, withArgs({ quantization: "fp8" }))).toEqual(
    [],
  );
  expect(
    aiming({ ttft: "100ms" }, {}, { "shared-prefix": 7500 }).join(),
  ).not.toMatch(/slow-layout/);
});
