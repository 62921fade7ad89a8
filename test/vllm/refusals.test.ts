import { expect, test } from "vitest";
import { planExample } from "../../src/project/explain/example.js";
import { REFUSAL_CASES } from "../support/refusals.js";

test.each(REFUSAL_CASES.map((one) => [one.id, one] as const))(
  "%s",
  (_, { code, severity, example }) => {
    const [bad, good] = [example.bad, example.good].map(
      (text) => planExample(example, text).diagnostics,
    );
    expect(bad!.map((d) => `${d.severity} ${d.code}`)).toContain(
      `${severity} ${code}`,
    );
    expect(
      good!
        .filter((d) => d.code === code || d.severity === "error")
        .map((d) => d.message),
    ).toEqual([]);
  },
);
