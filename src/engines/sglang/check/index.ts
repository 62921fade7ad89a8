import { recipeCodes } from "../../../recipe/codes.js";
import { Refusal } from "../../../recipe/scalars.js";
import type { Deployment, EngineShape, RoleInput } from "../../engine.js";
import { checkFit, reportUnknownFit } from "../../shared-rules/memory.js";
import { roleFitter } from "../memory/role.js";
import { checkExperts } from "./experts.js";
import { RoleFlags } from "./flags.js";
import { checkLayout } from "./layout.js";
import { checkModel } from "./model.js";
import { checkPairing } from "./pairing.js";
import { checkRole } from "./role.js";

/** Reports what SGLang would refuse after the queue, or get wrong without a word. */
export function checkEngines(
  job: Deployment,
  shapes: readonly EngineShape[],
): void {
  const { recipe, roles, settings } = job;
  for (const input of roles) {
    const flags = new RoleFlags(job, input);
    checkRole(job, flags);
    checkModel(job, flags);
    const shape = shapes.find(({ role }) => role === input.role);
    if (!shape) continue;
    checkLayout(job, flags, shape);
    checkExperts(job, flags, shape);
    checkMemory(job, input, shape);
  }
  const [prefill, decode] = roles;
  if (prefill?.role === "prefill" && decode?.role === "decode")
    checkPairing(job, prefill, decode);
  if (settings.model.name.includes(":")) {
    recipe.report(
      recipeCodes["bad-value"],
      ["model", "name"],
      "SGLang refuses a model's name with a `:`, which it keeps for adapters",
      "choose another name, and put the weights in `model.path`",
    );
  }
}

function checkMemory(
  job: Deployment,
  input: RoleInput,
  shape: EngineShape,
): void {
  const fitter = roleFitter(job, input);
  if (!fitter) return;
  const fit = fitter.fit(shape);
  if (fit instanceof Refusal) reportUnknownFit(job, fit);
  else checkFit(job, input, shape, fit, fitter);
}
