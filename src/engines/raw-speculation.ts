import type { Recipe } from "../recipe/recipe.js";
import { isTrace, type Workload } from "../services/workload.js";
import { roleCodes } from "./role-codes.js";

/** The flags with which a client applies the template, or asks the engine to. */
const TEMPLATE_FLAGS =
  /use-chat-template|\bdsv4\b|\b(?:openai|oai|vllm)-chat\b|chat\/completions/;

/** For an engine that speculates, and whose drafts are really verified. */
export function checkRawSpeculation(
  recipe: Recipe,
  { path, settings }: Workload,
): void {
  const isRandom = !settings.dataset || isTrace(settings);
  if (settings.client === "command" || !isRandom) return;
  const given = JSON.stringify([settings.args, settings["extra-args"]]);
  if (settings["chat-template"] || TEMPLATE_FLAGS.test(given)) return;
  recipe.report(
    roleCodes["raw-speculation"],
    [...path, "client"],
    "speculative decoding is measured on raw random prompts, without the chat template, so its drafts are not accepted as they are in use",
    "set `chat-template: true`",
  );
}
