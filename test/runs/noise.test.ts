import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { comparePoint } from "../../src/runs/compare/judge.js";
import { MAIN_FIGURES } from "../../src/runs/figures.js";
import { joinRepeats } from "../../src/runs/repeats.js";
import { ROOT, type Files } from "../support/project.js";
import { gate, json, record, recordedRun } from "./support.js";

const FIXTURES = join(ROOT, "test/fixtures/h200");
const REPEATS: any[] = JSON.parse(
  readFileSync(join(FIXTURES, "repeats.json"), "utf8"),
);

/** Every time is `by` times as long. */
function slowed(figures: any, by: number) {
  const factorOf = (key: string) =>
    /throughput/.test(key)
      ? 1 / by
      : /_(ttft|tpot|itl|e2el)|duration/.test(key)
        ? by
        : 1;
  return Object.fromEntries(
    Object.entries(figures).map(([key, value]) => [
      key,
      typeof value === "number" ? value * factorOf(key) : value,
    ]),
  );
}

describe("repeats on an H200, against a gate of 5%", () => {
  const pairs = REPEATS.flatMap((old) =>
    REPEATS.filter(
      (fresh) =>
        fresh !== old &&
        fresh.result.max_concurrency === old.result.max_concurrency,
    ).map((fresh) => [old, fresh]),
  );
  const FORMS: Record<
    string,
    (folder: string, repeat: any, by: number) => Files
  > = {
    "bare results": (folder, { result }, by) => ({
      [`${folder}/r_gpus_1.json`]: json(slowed(result, by)),
    }),
    "runs with records": (folder, { result, figures, steady }, by) => ({
      ...recordedRun(folder, [
        record("p", {
          concurrency: result.max_concurrency,
          requested: result.completed,
          completed: result.completed,
          figures: slowed(figures, by),
          steady: { ...steady, figures: slowed(steady.figures, by) },
        }),
      ]),
      [`${folder}/plan.json`]: json({ format: 1, processes: [{ gpus: [0] }] }),
      [`${folder}/p.json`]: json(slowed(result, by)),
    }),
  };
  // Each pair, in each order, is a job of its own.
  const gateOf = (form: string, by: number) =>
    gate(
      Object.assign(
        {},
        ...pairs.flatMap(([old, fresh]) => [
          FORMS[form]!(`old/${old.name}+${fresh.name}`, old, 1),
          FORMS[form]!(`new/${old.name}+${fresh.name}`, fresh, by),
        ]),
      ),
    );

  test.each(Object.keys(FORMS))(
    "pass against each other as %s, and are the same",
    (form) => {
      const { status, points } = gateOf(form, 1);
      expect([status, points.map((point: any) => point.verdict)]).toEqual([
        0,
        Array(14).fill("same"),
      ]);
    },
  );

  test.each([
    ["bare results", []],
    // The faster repeat, slowed by a tenth, is within 5% of the other in every steady figure.
    ["runs with records", ["a-c256-r1+a-c256-r2"]],
  ])("fail when one side is slowed by a tenth, as %s", (form, within) => {
    const { status, points } = gateOf(form, 1.1);
    const passed = points.filter((point: any) => !point.pastLimit);
    expect([
      status,
      points.length,
      passed.map((point: any) => point.job),
    ]).toEqual([1, 14, within]);
    expect(passed.filter((point: any) => point.unclear.length === 0)).toEqual(
      [],
    );
  });

  test("do both with their lists of requests, and no number of GPUs", () => {
    const [old, fresh] = [2, 3].map((repeat) =>
      JSON.parse(
        gunzipSync(
          readFileSync(join(FIXTURES, `a-c1-r${repeat}.json.gz`)),
        ).toString(),
      ),
    );
    const statusOf = (by: number) =>
      gate({ "old/a.json": json(old), "new/a.json": json(slowed(fresh, by)) })
        .status;
    expect([1, 1.1].map(statusOf)).toEqual([0, 1]);
  });
});

describe("a seeded simulation", () => {
  /** The spreads of throughput, TPOT and TTFT that were measured, in per cent, over the repeats that had them. */
  const SPREADS = [
    [1, 3, 0.7, 0.1, 7],
    [4, 3, 0.3, 1.6, 7],
    [16, 3, 1.2, 1.9, 11],
    [64, 3, 1.5, 1.3, 7],
    [256, 2, 6.6, 2.3, 10],
  ] as const;
  /** The mean range of so many normal samples, in standard deviations. */
  const RANGE = { 2: 1.128, 3: 1.693 };
  const TRIALS = 1000;

  let seed = 1;
  const uniform = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  const normal = () =>
    Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());

  function placed(
    [concurrency, count, ...spreads]: (typeof SPREADS)[number],
    repeats: number,
    by: number,
  ): any {
    const { result } = REPEATS.find(
      (own) => own.result.max_concurrency === concurrency,
    );
    const samples = Array.from({ length: repeats }, (_, repeat) => {
      const [tput, tpot, ttft] = spreads.map(
        (spread) => by * Math.exp((normal() * spread) / RANGE[count] / 100),
      );
      const figures = {
        tput_per_gpu: 1 / tput!,
        median_intvty: 1 / tpot!,
        median_ttft: ttft,
        ...Object.fromEntries(
          ["std_tpot", "mean_tpot", "std_ttft", "mean_ttft"].map((name) => [
            name,
            result[`${name}_ms`],
          ]),
        ),
      };
      return {
        status: "ok",
        isValid: true,
        workload: {},
        gpus: {},
        concurrency,
        completed: result.completed,
        figures,
        repeat,
      };
    });
    return { point: repeats > 1 ? joinRepeats(samples as any)[0] : samples[0] };
  }

  function failedShare(
    loads: (typeof SPREADS)[number][],
    repeats: number,
    by: number,
  ) {
    const rules = { judged: MAIN_FIGURES, limit: 5 };
    const fails = () =>
      loads.some(
        (load) =>
          comparePoint(
            [placed(load, repeats, 1), placed(load, repeats, by)],
            rules,
          ).isPastLimit,
      );
    return (
      Array.from({ length: TRIALS }, fails).filter(Boolean).length / TRIALS
    );
  }

  test("gives the rates of false alarms and of misses that the manual states", () => {
    const manual = readFileSync(
      join(ROOT, "docs/reference/sweeps.md"),
      "utf8",
    ).replaceAll(/ +/g, " ");
    const sweeps = {
      "Concurrency 1 to 64": SPREADS.slice(0, 4),
      "256 alone": SPREADS.slice(4),
    };
    const rows = Object.entries(sweeps).flatMap(([name, loads]) =>
      [1, 3].map((repeats) => {
        const oneSlowed = loads.map(
          (load) => 1 - failedShare([load], repeats, 1.1),
        );
        const shares = [failedShare(loads, repeats, 1), Math.max(...oneSlowed)];
        return `| ${name} | ${repeats} | ${shares.map((share) => `${(100 * share).toFixed(1)}%`).join(" | ")} |`;
      }),
    );
    expect(rows.filter((row) => !manual.includes(row))).toEqual([]);
  });
});
