// The cases of `fixtures/refusals.yaml`, as examples that can be planned.
import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { ROOT } from "./project.js";

const byCode: Record<string, Record<string, any>[]> = parse(
  readFileSync(`${ROOT}/test/fixtures/refusals.yaml`, "utf8"),
);

export const REFUSAL_CASES = Object.entries(byCode).flatMap(([code, cases]) =>
  cases.map(
    ({
      bad,
      fix,
      version = "0.26",
      model = "experts",
      gpu,
      severity = "error",
      says,
    }) => ({
      id: `${code} ${JSON.stringify(bad)}`,
      code,
      version,
      severity,
      says,
      example: {
        model,
        given: `vllm-version: "${version}"\n${gpu ? `gpu: ${gpu}\n` : ""}aggregated: ${JSON.stringify(bad)}`,
        bad: "aggregated: {}",
        good: `aggregated: ${JSON.stringify(fix)}`,
      },
    }),
  ),
);
