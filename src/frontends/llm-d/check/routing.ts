// Configurations that EPP starts with, and that then send requests to the wrong engines without a word.
import { nearest } from "../../../diagnostics/suggest.js";
import type { Path } from "../../../recipe/tree.js";
import { grouped } from "../../../formats/plain.js";
import { eppCodes } from "../codes.js";
import { admits } from "./filters.js";
import { handlersOf, type Profile } from "./profiles.js";
import {
  isKind,
  parameterOf,
  reportDangling,
  stageOrderOf,
  type Plugin,
  type Router,
} from "./router.js";

type Stage = "prefill" | "decode";

const NEVER = eppCodes["never-disaggregates"];
const WRONG_ENDPOINTS = eppCodes["wrong-endpoints"];
const SO_NEVER = "so every request would run on decode alone";
const DISAGGREGATING = /^(?:disagg|pd)-profile-handler$/;
const HEADER_HANDLER = /^(?:disagg-headers|prefill-header)-handler$/;

/** `isl` is the benchmark's longest prompt, in a job that has one. */
export function checkDisaggregation(
  router: Router,
  profiles: Profile[],
  isl: number | undefined,
): void {
  const [handler] = handlersOf(router);
  if (!handler || !DISAGGREGATING.test(handler.type)) {
    // EPP itself refuses several profiles without a handler for them, which is reported already.
    if (
      profiles.length > 1 &&
      (!handler || handler.type === "single-profile-handler")
    )
      return;
    router.recipe.report(
      NEVER,
      handler ? placeOf(handler) : ["plugins"],
      "no profile handler sends requests through prefill",
      "add an `always-disagg-pd-decider`, then a `disagg-profile-handler` with `deciders.prefill` naming it; or leave out `plugins` and `schedulingProfiles` for the defaults",
    );
    return;
  }
  checkDecider(router, handler, isl);
  checkHeaders(router, handler);
  for (const stage of ["prefill", "decode"] as const) {
    const profile = profileFor(router, handler, profiles, stage);
    if (profile?.isWhole) checkFilters(router, profile, stage);
  }
}

/** `label` is the role that the job's endpoints carry. */
export function checkAggregation(
  router: Router,
  profiles: Profile[],
  label: string,
): void {
  const [handler] = handlersOf(router);
  const profile =
    handler && DISAGGREGATING.test(handler.type)
      ? profileFor(router, handler, profiles, "decode")
      : profiles[0];
  if (!profile || admits(profile, label)) return;
  router.recipe.report(
    WRONG_ENDPOINTS,
    [...profile.path, "name"],
    `no engine passes the filters of profile \`${profile.name}\`, so every request would fail`,
    `aggregated engines have one label, \`llm-d.ai/role: ${label}\``,
  );
}

function placeOf({ index }: Plugin): Path {
  return ["plugins", index, "type"];
}

function textParameter(
  plugin: Plugin,
  ...choices: string[][]
): string | undefined {
  return choices
    .map((keys) => parameterOf(plugin, ...keys))
    .find(
      (value): value is string => typeof value === "string" && value !== "",
    );
}

function profileName(plugin: Plugin, stage: Stage): string {
  return (
    textParameter(plugin, ["profiles", stage], [`${stage}Profile`]) ?? stage
  );
}

function checkDecider(
  router: Router,
  handler: Plugin,
  isl: number | undefined,
): void {
  const { recipe, byName, plugins } = router;
  if (stageOrderOf(handler) === "prefill") return;
  const named = textParameter(
    handler,
    ["deciders", "prefill"],
    ["prefillDeciderPluginName"],
    ["deciderPluginName"],
  );
  const deciders = plugins.filter((plugin) => isKind(plugin, "decider"));
  const isOlder = handler.type === "pd-profile-handler";
  const name = named ?? (isOlder ? "prefix-based-pd-decider" : undefined);
  const decider = name === undefined ? undefined : byName.get(name);

  if (name === undefined) {
    const hint = `set \`parameters: {deciders: {prefill: ${deciders[0]?.name ?? "always-disagg-pd-decider"}}}\`, with that plugin listed above`;
    recipe.report(
      NEVER,
      placeOf(handler),
      `the handler has no prefill decider, ${SO_NEVER}`,
      hint,
    );
  } else if (!decider && !named)
    reportDangling(router, placeOf(handler), name, deciders);
  else if (decider?.type === "prefix-based-pd-decider")
    checkThreshold(router, decider, isl);
  else if (
    decider?.type === "always-disagg-multimodal-decider" &&
    isl !== undefined
  ) {
    const message = `\`${name}\` picks only requests with images or audio, and the benchmark sends text`;
    recipe.report(
      NEVER,
      placeOf(decider),
      message,
      "use an `always-disagg-pd-decider` for prefill",
    );
  }
}

function checkThreshold(
  { recipe }: Router,
  decider: Plugin,
  isl = Infinity,
): void {
  const threshold = parameterOf(decider, "nonCachedTokens") ?? 0;
  const path = ["plugins", decider.index, "parameters", "nonCachedTokens"];
  const hint =
    "set it above 0 and below the prompts' length, or use an `always-disagg-pd-decider`";
  if (threshold === 0) {
    const state = recipe.has(path) ? "is 0" : "is 0 by default";
    const message = `\`nonCachedTokens\` ${state}, which turns the decider off, ${SO_NEVER}`;
    recipe.report(
      NEVER,
      recipe.has(path) ? path : placeOf(decider),
      message,
      hint,
    );
  } else if (typeof threshold === "number" && threshold > isl) {
    // EPP estimates a prompt's tokens from its bytes, and may count more than there are.
    const code =
      threshold >= 2 * isl ? NEVER : eppCodes["rarely-disaggregates"];
    const message = `only prompts of ${grouped(threshold)} uncached tokens go through prefill, but \`isl\` is ${grouped(isl)}`;
    recipe.report(code, path, message, hint);
  }
}

// The header that names the prefill engine is set by these plugins, each of which first clears it.
function checkHeaders({ recipe, plugins }: Router, handler: Plugin): void {
  const wanted = profileName(handler, "prefill");
  const setters = plugins.filter(({ type }) => HEADER_HANDLER.test(type));
  if (setters.length === 0 && handler.type === "pd-profile-handler") {
    const message = `\`${handler.type}\` picks a prefill engine but no plugin tells the sidecar, ${SO_NEVER}`;
    recipe.report(
      NEVER,
      placeOf(handler),
      message,
      "use a `disagg-profile-handler`, which does both",
    );
  }
  for (const setter of setters) {
    const read = profileName(setter, "prefill");
    if (read === wanted) continue;
    const message = `\`${setter.name}\` reads the profile \`${read}\` and not \`${wanted}\`, so it can drop the choice of a prefill engine`;
    recipe.report(
      NEVER,
      placeOf(setter),
      message,
      `set its \`prefillProfile\` to \`${wanted}\``,
    );
  }
}

function profileFor(
  { recipe }: Router,
  handler: Plugin,
  profiles: Profile[],
  stage: Stage,
): Profile | undefined {
  const name = profileName(handler, stage);
  const profile = profiles.find((other) => other.name === name);
  if (profile) return profile;
  const taken = profileName(
    handler,
    stage === "prefill" ? "decode" : "prefill",
  );
  const spare = profiles.filter(
    (other) => other.name !== taken && other.name !== "default",
  );
  const near = nearest(
    name,
    spare.map((other) => other.name),
  );
  const meant =
    spare.find((other) => other.name === near) ??
    spare.find((other) => admits(other, stage));
  recipe.report(
    stage === "prefill" ? NEVER : WRONG_ENDPOINTS,
    meant ? [...meant.path, "name"] : placeOf(handler),
    `the handler runs the profile \`${name}\`, but there is none, ${stage === "prefill" ? SO_NEVER : "so every request would fail"}`,
    meant
      ? `rename \`${meant.name}\` to \`${name}\`, or name it in the handler's \`profiles.${stage}\``
      : `add it to \`schedulingProfiles\`, with a \`${stage}-filter\``,
  );
  return undefined;
}

function checkFilters(
  { recipe }: Router,
  profile: Profile,
  stage: Stage,
): void {
  const other = stage === "prefill" ? "decode" : "prefill";
  const [takesOwn, takesOther] = [
    admits(profile, stage),
    admits(profile, other),
  ];
  if (takesOwn && !takesOther) return;
  const subject = `profile \`${profile.name}\``;
  recipe.report(
    stage === "prefill" && !takesOwn ? NEVER : WRONG_ENDPOINTS,
    [...profile.path, "name"],
    takesOwn
      ? `${subject} picks the ${stage} engine, but lets ${other} engines through too`
      : `${subject} picks the ${stage} engine, but no ${stage} engine passes its filters`,
    `give it a \`${stage}-filter\`, and no other filter on labels: engines have only \`llm-d.ai/role\``,
  );
}
