import { expect, test } from "vitest";
import { gpuNamed } from "../../src/models/gpus.js";
import { hostOf, planOf } from "../hosts/support.js";
import { jobFiles } from "../support/jobs.js";
import { messagesOf } from "../support/project.js";

const job = { aggregated: { "enable-expert-parallel": false, tp: 4 } };
const messagesFor = (gpu: unknown) => messagesOf(jobFiles(job, { gpu }));

test.for([
  ["H200", "h200"],
  ["h100", "h100-80gb"],
  ["NVIDIA H100 80GB HBM3", "h100-80gb"],
  ["NVIDIA A100-SXM4-40GB", "a100-40gb"],
  ["NVIDIA GeForce RTX 4090", "rtx-4090"],
  ["AMD Instinct MI300X", "mi300x"],
  ["constructor", undefined],
])("%s is the card %s", ([typed, name]) => {
  expect(gpuNamed(typed!)?.name).toBe(name);
});

test("a cluster's card is a name or figures", () => {
  expect(messagesFor("gb200")).toBe("");
  expect(messagesFor({ memory: "96 GiB", "compute-capability": 12 })).toBe("");
  expect(messagesFor("a100")).toContain("say which: a100-40gb or a100-80gb");
  expect(messagesFor("h2000")).toContain("did you mean `h200`?");
  expect(messagesFor({ memory: 96 })).toContain("add the unit: `96 GiB`");
  expect(messagesFor({ memory: "1 GiB", "compute-capability": 90 })).toContain(
    "must be a figure such as `9.0`",
  );
});

test("a card's type gives the figures that the host file leaves out", () => {
  const cards = [
    { index: 0, type: "h100-80gb" },
    { index: 1, type: "h100-80gb", memory: "81000 MiB", reserved: 0 },
  ];
  expect(
    planOf(hostOf(cards, { a: { "kv-cache": "1 GiB" } })).gpus,
  ).toMatchObject([
    { memoryMiB: 81_559, reservedMiB: 480 },
    { memoryMiB: 81_000, reservedMiB: 0 },
  ]);
});
