import { readFileSync } from "node:fs";
import { join } from "node:path";
import {
  estimateMemory,
  type Estimate,
} from "../../src/engines/vllm/memory/estimate.js";
import { parseModelConfig } from "../../src/models/config.js";
import { gpuNamed } from "../../src/models/gpus.js";
import { ROOT } from "../support/project.js";

export const fixture = (name: string) =>
  JSON.parse(
    readFileSync(join(ROOT, `test/fixtures/memory/${name}.json`), "utf8"),
  );

export const MODELS: Record<string, Record<string, unknown>> = fixture(
  "models",
);

export const configOf = (config: object) =>
  parseModelConfig({ path: "config.json", text: JSON.stringify(config) });

/** On an H100 under vLLM 0.26, as the fixtures were measured. */
export function estimateOf(
  model: string | object,
  words = "",
  layout: object = {},
) {
  const config = configOf(typeof model === "string" ? MODELS[model]! : model);
  const flags = words
    .split("--")
    .slice(1)
    .map((flag) => {
      const [name = "", value = "true"] = flag.trim().split(" ");
      return { name, value };
    });
  const settings = {
    flags,
    hasAllFlags: true,
    tp: 1,
    pp: 1,
    config,
    version: "0.26",
    ...layout,
  };
  return estimateMemory(settings, config, gpuNamed("h100-80gb")!) as Estimate;
}
