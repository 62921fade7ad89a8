// What users made with the first release keeps working. test/fixtures/release-1/README.md says what was recorded.
import { cpSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { renderProject } from "../../src/project/render.js";
import {
  ROOT,
  planFiles,
  readTree,
  rigsmith,
  tempProject,
  writeFiles,
} from "../support/project.js";
import { withCorrectedDefaults } from "./corrected-defaults.js";

const RELEASE = join(ROOT, "test/fixtures/release-1");
const recorded = readTree(RELEASE);
const oldPaths: string[] = JSON.parse(recorded["out/.rigsmith.json"]!).files;
const planPaths = oldPaths.filter((path) => path.endsWith("/plan.json"));
const HOST = "recipes/hosts/gpu1.yaml";
/** The changelog's upgrade step for seats. */
const UPGRADED = {
  [HOST]: recorded[HOST]!.replace("x-vllm: &vllm\n", "$&  bind: 0.0.0.0\n"),
};
const planned = planFiles({ ...recorded, ...UPGRADED });
const files = renderProject(planned);

/** The release's plan with the corrected defaults, and today's. */
function plansAt(path: string) {
  const old = JSON.parse(recorded[`out/${path}`]!);
  return {
    old: path.startsWith("jobs/") ? withCorrectedDefaults(old) : old,
    now: JSON.parse(files.get(path)!.text),
  };
}

/** The release's project, with a line of text for each file of out/ that was not recorded. */
function oldProject() {
  const dir = tempProject(
    Object.fromEntries(oldPaths.map((path) => [`out/${path}`, "old\n"])),
  );
  cpSync(RELEASE, dir, { recursive: true });
  writeFiles(dir, UPGRADED);
  return dir;
}

/** Each key with those above it, as in `.processes[].ports.http`. */
function keyPaths(value: unknown, above = ""): string[] {
  if (Array.isArray(value))
    return value.flatMap((item) => keyPaths(item, `${above}[]`));
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, item]) => [
    `${above}.${key}`,
    ...keyPaths(item, `${above}.${key}`),
  ]);
}

/** Every program of a job, with its place, arguments and environment. */
function programsOf({
  processes,
  env,
  router,
  benchmark,
  eval: evaluation,
}: any) {
  return {
    engines: processes.map(({ name, node, gpus, argv, env }: any) => ({
      name,
      node,
      gpus,
      argv,
      env,
    })),
    env,
    epp: router.eppArgv,
    sidecar: router.sidecarFlags,
    client: benchmark?.argv,
    points: benchmark?.points.map(({ argv }: any) => argv),
    eval: evaluation?.argv,
  };
}

describe("its recipes", () => {
  test("give no error and no warning", () => {
    expect(planned.diagnostics).toEqual([]);
    expect([planned.jobs.length, planned.hosts.length]).toEqual([8, 1]);
  });

  test("give every file that they gave", () => {
    expect(oldPaths.filter((path) => !files.has(path))).toEqual([]);
  });

  test.each(planPaths)("give %s every key that it had", (path) => {
    const { old, now } = plansAt(path);
    const present = new Set(keyPaths(now));
    expect(keyPaths(old).filter((key) => !present.has(key))).toEqual([]);
    expect(now.format).toBe(old.format);
  });

  test.each(planPaths.filter((path) => path.startsWith("jobs/")))(
    "start the same programs in %s",
    (path) => {
      const { old, now } = plansAt(path);
      expect(programsOf(now)).toEqual(programsOf(old));
      expect(now.benchmark ?? {}).toMatchObject(old.benchmark ?? {});
      expect(now.eval ?? {}).toMatchObject(old.eval ?? {});
    },
  );

  test("start the same programs on the host", () => {
    const { old, now } = plansAt("hosts/gpu1/plan.json");
    const seatsOf = ({ seats }: any) =>
      seats.map(({ name, gpus, argv, env }: any) => ({
        name,
        gpus,
        argv,
        env,
      }));
    expect(seatsOf(old)[0].argv).toContain("--port");
    expect(seatsOf(now)).toEqual(seatsOf(old));
  });
});

describe("its out/", () => {
  test("is brought up to date by generate", () => {
    const dir = oldProject();
    expect(rigsmith(dir, ["generate"])).toMatchObject({
      status: 0,
      stderr: "",
    });
    const { ".rigsmith.json": _, ...written } = readTree(join(dir, "out"));
    expect(written).toEqual(
      Object.fromEntries([...files].map(([path, { text }]) => [path, text])),
    );
  });

  test("is compared with today's by diff", () => {
    const dir = oldProject();
    rigsmith(dir, ["generate"]);
    const { status, stdout, stderr } = rigsmith(dir, ["diff", RELEASE, dir]);
    expect([status, stderr]).toEqual([0, ""]);
    expect(stdout).toContain("8 jobs changed");
    expect(stdout).toContain("VLLM_USE_DEEP_GEMM");
  });
});

test("report reads its run folders as it did", () => {
  const { status, stdout } = rigsmith(RELEASE, ["report", "runs", "--json"]);
  expect(status).toBe(0);
  const rows = JSON.parse(stdout);
  expect(rows).toMatchObject(JSON.parse(recorded["report.json"]!));
  // The stand-in client gives 75 tokens a second for each of 16 or 40 requests, on 8 GPUs.
  expect(rows).toMatchObject([
    { run_state: "COMPLETED", tput_per_gpu: 150, scores: [{ score: 0.5 }] },
    { run_state: "COMPLETED", tput_per_gpu: 375 },
    { run_state: "FAILED", status: "ok", tput_per_gpu: 150 },
    { run_state: "FAILED", status: "failed", tput_per_gpu: null },
  ]);
});
