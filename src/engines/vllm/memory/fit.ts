import type { ModelConfig } from "../../../models/config.js";
import { splitFault, type Fit, type Fitter } from "../../../models/fit.js";
import type { Gpu } from "../../../models/gpus.js";
import { Refusal } from "../../../recipe/scalars.js";
import type { EngineSettings } from "../instance.js";
import { estimateMemory, type Estimate } from "./estimate.js";
import { verdictOf } from "./verdict.js";

export function fitOf(estimate: Estimate): Fit {
  const { inputs, ranks, pool, blocks, length } = estimate;
  const stages = ranks.map(({ stage }) => stage);
  return {
    layout: inputs.sharding,
    budget: estimate,
    length,
    splitFault: splitFault(inputs.config, inputs.sharding, stages),
    verdict: verdictOf(estimate),
    requestsHeld: (tokens) =>
      Math.floor((blocks - 1) / pool.blocksHeld(tokens)),
    requestCap: inputs.requests,
  };
}

export function fitterOf(
  settings: EngineSettings,
  config: ModelConfig,
  gpu: Gpu,
): Fitter {
  return {
    config,
    fit(layout) {
      const estimate = estimateMemory({ ...settings, ...layout }, config, gpu);
      return estimate instanceof Refusal ? estimate : fitOf(estimate);
    },
  };
}
