import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT, tempProject } from "../../support/project.js";

const RESULTS = {
  gsm8k: {
    alias: "gsm8k",
    "exact_match,strict-match": 0.899,
    "exact_match_stderr,strict-match": 0.008,
    "exact_match,flexible-extract": 0.95,
  },
  mmlu: { "acc_stderr,none": "N/A", "acc,none": 1 },
  mmlu_law: { alias: " - law", "acc,none": 5e-7 },
  heading: { " ": " ", alias: "heading" },
  broken: { "acc,none": "NaN" },
};

function judged(results: object | undefined, ...args: string[]) {
  const text = JSON.stringify(
    { results, configs: { gsm8k: { doc: "{{a}}" } } },
    null,
    2,
  );
  const script = `set -u; source "$0"; say() { :; }; verdict=failed problem=''; judge_scores "$@"; echo "\${problem:+$verdict: }$problem"`;
  const { stdout, stderr } = spawnSync(
    "bash",
    ["-c", script, join(ROOT, "src/workloads/lm-eval/scores.sh"), ...args],
    {
      cwd: tempProject({
        "eval/m/results_1.json": text.replace('"NaN"', "NaN"),
      }),
      encoding: "utf8",
    },
  );
  return (stdout + stderr).trim();
}

test.each([
  [["0.899", "", "gsm8k", "mmlu"], ""],
  [
    ["0.9", "", "mmlu", "gsm8k"],
    "below-minimum: gsm8k scored 0.899 in exact_match,strict-match, and eval.min-score is 0.9",
  ],
  [["0.9", "exact_match,flexible-extract", "gsm8k"], ""],
  [["1", "acc", "mmlu"], ""],
  [
    ["0.1", "", "mmlu_law"],
    "below-minimum: mmlu_law scored 5e-7 in acc,none, and eval.min-score is 0.1",
  ],
  [["0.1", "acc", "gsm8k"], "failed: gave gsm8k no score named acc"],
  [["0.1", "", "broken"], "failed: gave broken no score"],
])("min-score, metric and tasks %j", (args, verdict) => {
  expect(judged(RESULTS, ...args)).toBe(verdict);
});

test("a tag's tasks are all judged, and no scores do not pass", () => {
  const { heading, mmlu, gsm8k } = RESULTS;
  expect(judged({ heading, mmlu, gsm8k }, "0.9", "", "tag")).toContain(
    "gsm8k scored 0.899",
  );
  expect(judged(undefined, "0.9", "", "gsm8k")).toContain("wrote no scores");
});
