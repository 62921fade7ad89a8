// What a workload says of its prompts, held against itself and its client.
import { listed } from "../../formats/plain.js";
import { recipeCodes } from "../../recipe/codes.js";
import type { Recipe } from "../../recipe/recipe.js";
import { pathText } from "../../recipe/tree.js";
import {
  isConversations,
  isTrace,
  type Workload,
} from "../../services/workload.js";
import { OPTIONAL_KEYS, usesKey } from "../client.js";
import { CLIENTS } from "../index.js";
import { benchmarkKeys, type BenchmarkSettings } from "../schema.js";

export function checkPrompts(
  recipe: Recipe,
  { path, settings }: Workload<BenchmarkSettings>,
): void {
  const { client, dataset, isl, osl, prefixes } = settings;
  const shared = settings["shared-prefix"];
  const conflict = (key: string, message: string, hint: string): void =>
    recipe.report(
      recipeCodes["conflicting-keys"],
      [...path, key],
      message,
      hint,
      { key: true },
    );
  const isValid = (...keys: string[]): boolean =>
    recipe.isValid(...keys.map((key) => [...path, key]));

  for (const key of OPTIONAL_KEYS) {
    if (!usesKey(settings, key) || CLIENTS[client].takes?.includes(key))
      continue;
    conflict(
      key,
      `the \`${client}\` client cannot follow \`${key}\``,
      "use the `vllm` or the `command` client",
    );
  }
  if (client === "command" || !isValid("dataset")) return;

  if (dataset) {
    const { format } = dataset;
    if (CLIENTS[client].formats?.includes(format) === false) {
      const readers = Object.entries(CLIENTS).flatMap(([name, { formats }]) =>
        formats?.includes(format) ? `\`client: ${name}\`` : [],
      );
      recipe.report(
        recipeCodes["conflicting-keys"],
        [...path, "dataset", "format"],
        `the \`${client}\` client reads no data set of the format \`${format}\``,
        `use ${listed(readers, "or")}, in an image that has it`,
      );
      return;
    }
    const unused = ["isl", "random-range-ratio", "shared-prefix", "prefixes"];
    if (isTrace(settings) || isConversations(settings))
      unused.push("osl", "request-rate");
    for (const key of unused.filter((key) => recipe.has([...path, key]))) {
      conflict(
        key,
        `\`${key}\` would do nothing, since the requests come from \`dataset\``,
        "remove it, or set it to `null`",
      );
    }
    if (dataset.format === "jsonl" && !dataset.path.endsWith(".jsonl")) {
      recipe.report(
        recipeCodes["bad-value"],
        [...path, "dataset", "path"],
        "the client reads lines of prompts only from a file whose name ends in `.jsonl`",
        "rename the file, or set `format`",
      );
    }
    const { least = 1, most = Infinity } =
      CLIENTS[client].sharegptAnswers ?? {};
    if (dataset.format === "sharegpt" && osl && (osl < least || osl > most)) {
      recipe.report(
        recipeCodes["bad-value"],
        [...path, "osl"],
        `the \`${client}\` client can use no conversation with an answer of ${osl} tokens`,
        `choose ${osl < least ? `at least ${least}` : `at most ${most}`}, or remove \`osl\` for the recorded lengths`,
      );
    }
    return;
  }
  for (const key of ["isl", "osl"] as const) {
    if (settings[key] !== undefined || !isValid(key)) continue;
    recipe.report(
      recipeCodes["missing-key"],
      [...path, key],
      `\`${pathText([...path, key])}\` is missing`,
      `add it. \`${key}\`: ${benchmarkKeys.shape[key].description}`,
    );
  }
  if (prefixes && !shared && isValid("shared-prefix")) {
    conflict(
      "prefixes",
      "`prefixes` needs their length",
      "add `shared-prefix`",
    );
  }
  if (shared && isl && shared >= isl) {
    conflict(
      "shared-prefix",
      `a prefix of ${shared} tokens leaves nothing of \`isl\` ${isl}, which includes it`,
      "raise `isl`",
    );
  }
}
