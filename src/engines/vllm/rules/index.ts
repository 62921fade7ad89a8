import type { Code } from "../../../diagnostics/diagnostic.js";
import type { Focus } from "../../../recipe/recipe.js";
import type { Path } from "../../../recipe/tree.js";
import { flagOf } from "../../flags/flag.js";
import { isNewerThan } from "../../version.js";
import type { EngineSettings, Instance } from "../instance.js";
import { attentionRules } from "./attention.js";
import { attentionOptionRules } from "./attention-options.js";
import { batchRules } from "./batches.js";
import { blockRules } from "./blocks.js";
import { cacheRules } from "./caches.js";
import { checkpointRules } from "./checkpoints.js";
import { compilationRules } from "./compilation.js";
import { connectorRules } from "./connectors.js";
import { contextParallelRules } from "./context-parallel.js";
import { environmentRules } from "./environment.js";
import { expertRules } from "./experts.js";
import { familyRules } from "./families.js";
import { featureRules } from "./features.js";
import { linearRules } from "./linear.js";
import { loadingRules } from "./loading.js";
import { loraRules } from "./lora.js";
import { mediaRules } from "./media.js";
import { modelRules } from "./model-kinds.js";
import { parallelRules } from "./parallel.js";
import { profilerRules } from "./profilers.js";
import { quantizationRules } from "./quantization.js";
import { NEWEST, releasesFor } from "./releases.js";
import type { Finding, Found, Rule, Rules } from "./rule.js";
import { samplingRules } from "./sampling.js";
import { sharedRules } from "./shared.js";
import { ResolvedSettings, rememberedBySettings } from "../settings.js";
import { speculationRules } from "./speculation.js";
import { speculationOptionRules } from "./speculation-options.js";
import { valueRules } from "./values.js";
import { variableRules } from "./variables.js";

const GROUPS: Record<string, Rules> = {
  "vLLM rules: batches and graphs": { ...batchRules, ...compilationRules },
  "vLLM rules: parallelism": { ...parallelRules, ...contextParallelRules },
  "vLLM rules: experts": { ...expertRules, ...loraRules },
  "vLLM rules: attention": { ...attentionRules, ...attentionOptionRules },
  "vLLM rules: caches": { ...cacheRules, ...blockRules },
  "vLLM rules: number formats": {
    ...quantizationRules,
    ...checkpointRules,
    ...linearRules,
  },
  "vLLM rules: kinds of model": { ...modelRules, ...familyRules },
  "vLLM rules: speculative decoding": {
    ...speculationRules,
    ...speculationOptionRules,
  },
  "vLLM rules: KV connectors": connectorRules,
  "vLLM rules: other features": {
    ...featureRules,
    ...loadingRules,
    ...mediaRules,
    ...profilerRules,
    ...samplingRules,
  },
  "vLLM rules: values": valueRules,
  "vLLM rules: variables": { ...variableRules, ...environmentRules },
};

const RULES = [...Object.values(GROUPS), sharedRules].flatMap((rules) =>
  Object.entries(rules),
);

function codeOf(id: string, { severity = "error", summary }: Rule): Code {
  return { id, severity, summary, isWaivable: true };
}

/** By their headings in the manual. */
export const ruleCodes: Record<
  string,
  Record<string, Code>
> = Object.fromEntries(
  Object.entries(GROUPS).map(([heading, rules]) => [
    heading,
    Object.fromEntries(
      Object.entries(rules).map(([id, rule]) => [id, codeOf(id, rule)]),
    ),
  ]),
);

interface Verdict extends Finding {
  readonly code: Code;
}

export function checkRules(engine: Instance): void {
  if (!engine.hasSizes) return;
  const verdicts = judgeOnce(engine);
  for (const { code, at, message, hint } of verdicts) {
    const { path, focus } = placeOf(engine, at);
    engine.recipe.report(code, path, message, hint, focus);
  }
}

const judgeOnce = rememberedBySettings(judge);

/** A finding is an error only where every release that the version may be agrees on it. */
function judge(engine: EngineSettings): Verdict[] {
  const releases = releasesFor(engine.version);
  const settings = new ResolvedSettings(engine);
  const doubt = engine.version ? "" : ": set `vllm-version` to be sure";
  const isNewer = isNewerThan(engine.version, NEWEST);
  return RULES.flatMap(([id, rule]) => {
    const byRelease = releases.map((release) =>
      findings(rule, settings, release),
    );
    const first = byRelease.findIndex((found) => found.length > 0);
    return (byRelease[first] ?? NONE).flatMap((finding) => {
      const isAgreed = byRelease.every((found) =>
        found.some(({ at }) => at === finding.at),
      );
      const code = codeOf(id, rule);
      // Without a version, only a refusal is worth a guess.
      if (!isAgreed && !engine.version && code.severity === "warning")
        return [];
      return {
        ...finding,
        code:
          isAgreed && !finding.isDoubtful && !isNewer
            ? code
            : { ...code, severity: "warning" },
        message: isAgreed
          ? finding.message
          : `${finding.message} (so in vLLM 0.${releases[first]}, but not in 0.${releases[1 - first]}${doubt})`,
      };
    });
  });
}

const NONE: readonly Finding[] = [];

function findings(
  rule: Rule,
  settings: ResolvedSettings,
  release: number,
): readonly Finding[] {
  const { since = 0, until = Infinity } = rule;
  if (release < since || release > until) return NONE;
  settings.release = release;
  return flattened(rule.find(settings));
}

function flattened(found: Found): readonly Finding[] {
  if (!found) return NONE;
  return "message" in found ? [found] : found.flatMap(flattened);
}

function placeOf(engine: Instance, at: string): { path: Path; focus?: Focus } {
  const variable = engine.environment.get(at);
  if (variable) return { path: variable.path, focus: { key: true } };
  const size = Object.entries(engine.paths).find(([name]) => name === at);
  return flagOf(engine.flags, at) ?? { path: size?.[1] ?? engine.section };
}
