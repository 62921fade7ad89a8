import { recipeCodes } from "../../recipe/codes.js";
import { REFERENCE, expandText } from "../../recipe/environment.js";
import { LIMITS } from "../../recipe/limits.js";
import type { Recipe } from "../../recipe/recipe.js";
import { treeAt, type Path } from "../../recipe/tree.js";
import { grouped } from "../../formats/plain.js";
import { flagCodes } from "./codes.js";
import type { Catalogue } from "./catalogue.js";
import type { Fault } from "./fault.js";
import type { Flag } from "./flag.js";
import { mentionsInArgs } from "./from-args.js";
import { mentionsInExtraArgs, neverClosed } from "./from-extra-args.js";
import { gatherJson, prevailing } from "./gather.js";
import { checkJson, falseAsText, parseJson } from "./json-values.js";
import type { Mention } from "./mention.js";
import type { FlagSettings } from "./settings.js";
import { own } from "./spec.js";
import { badValue, checkScalar, type Slot } from "./values.js";
import { splitWords } from "./words.js";

/**
 * The flags of a section's `args` and `extra-args`, in the order written. Every fault is reported.
 * `owned` holds the flags that the plan sets, each with the hint that names the key to use.
 */
export function readFlags(
  recipe: Recipe,
  section: Path,
  settings: FlagSettings,
  catalogue: Catalogue,
  owned: Readonly<Record<string, string>>,
): Flag[] {
  if (isOverLimit(recipe, section, settings)) return [];
  const byName = new Map<string, Mention[]>();
  for (const mention of mentionsIn(recipe, section, settings, catalogue)) {
    if (!checkName(recipe, mention, owned)) continue;
    const others = byName.get(mention.flag.name);
    if (others) others.push(mention);
    else byName.set(mention.flag.name, [mention]);
  }
  return [...byName].map(([name, all]) => {
    const mentions = prevailing(recipe, all, catalogue.dialect);
    const valid = mentions.map((m) => checkValue(recipe, m, catalogue));
    const flag = { name, ...joined(mentions) };
    return valid.includes(false) ? { ...flag, refused: true } : flag;
  });
}

/** Reports open quotes and brackets in the `extra-args` of a program whose flags are not known. */
export function checkClosed(
  recipe: Recipe,
  section: Path,
  { "extra-args": extra = [] }: FlagSettings,
): void {
  const words = extra.flatMap(splitWords);
  for (const [index, word] of words.entries()) {
    if (!word.unclosed) continue;
    const fault = neverClosed(word, words[index - 1]?.text ?? "extra-args");
    const path = [...section, "extra-args"];
    recipe.report(fault.code, path, fault.message, fault.hint, fault);
  }
}

function isOverLimit(
  recipe: Recipe,
  section: Path,
  { args = {}, "extra-args": extra = [] }: FlagSettings,
): boolean {
  const typed = extra.join(" ").match(/(?<!\S)--?[A-Za-z]/g) ?? [];
  const count = Object.keys(args).length + typed.length;
  if (count <= LIMITS.flags) return false;
  const message = `there are ${grouped(count)} flags here, past the limit of ${grouped(LIMITS.flags)}`;
  recipe.report(
    recipeCodes["over-limit"],
    section,
    message,
    "check that this is the right text",
  );
  recipe.discard([...section, "args"]);
  return true;
}

function mentionsIn(
  recipe: Recipe,
  section: Path,
  { args = {}, "extra-args": extra = [] }: FlagSettings,
  catalogue: Catalogue,
): Mention[] {
  const [argsPath, extraPath] = [
    [...section, "args"],
    [...section, "extra-args"],
  ];
  const isList = treeAt(recipe.tree, extraPath)?.kind === "list";
  const lines = extra.map((text, index) => ({
    text,
    path: isList ? [...extraPath, index] : extraPath,
  }));
  return [
    ...mentionsInArgs(args, argsPath, catalogue),
    ...mentionsInExtraArgs(lines, catalogue, (path, fault) =>
      recipe.report(fault.code, path, fault.message, fault.hint, fault),
    ),
  ];
}

/** False for a flag that must not be passed on. */
function checkName(
  recipe: Recipe,
  { flag, spelling, path, focus }: Mention,
  owned: Readonly<Record<string, string>>,
): boolean {
  const hint = own(owned, flag.name);
  if (hint !== undefined) {
    const full = spelling.includes(flag.name) ? "" : ` (\`--${flag.name}\`)`;
    const message = `\`${spelling}\`${full} is set by the plan`;
    recipe.report(flagCodes["owned-flag"], path, message, hint, focus);
    return false;
  }
  const { fault } = flag;
  if (fault) recipe.report(fault.code, path, fault.message, fault.hint, focus);
  return true;
}

/** False after an error. */
function checkValue(
  recipe: Recipe,
  mention: Mention,
  catalogue: Catalogue,
): boolean {
  const { path, focus, flag } = mention;
  const faults = mention.fault ? [mention.fault] : faultsOf(mention, catalogue);
  for (const { code, message, hint, word = focus.word } of faults) {
    recipe.report(code, path, message, hint, { word });
  }
  return [flag.fault, ...faults].every((f) => f?.code.severity !== "error");
}

function faultsOf(mention: Mention, catalogue: Catalogue): Fault[] {
  const { flag, tail, value, argv } = mention;
  if (argv.some((word) => /[\0\p{Cs}]/u.test(word))) {
    const reason = "a NUL or half a character, which no program can be given";
    return [badValue(`\`--${flag.name}\` holds ${reason}`, "remove it")];
  }
  const { isPlain, program } = catalogue.dialect;
  if (tail && isPlain) {
    const message = `${program} reads no dotted keys, such as \`${tail}\``;
    return [badValue(message, "give the flag a map, which becomes JSON")];
  }
  if (typeof value === "boolean" || !flag.spec) return [];
  const slot: Slot = {
    label: `--${flag.name}`,
    spec: flag.spec,
    build: catalogue.label,
    dialect: catalogue.dialect,
    inAnyRelease: () => own(catalogue.everyRelease().specs, flag.name),
  };
  if (!tail) return [value].flat().flatMap((text) => checkText(text, slot));
  return flag.spec.kind.startsWith("json")
    ? checkJson(gatherJson([mention]), slot)
    : [
        badValue(
          `\`${slot.label}\` takes no JSON, so it has no key \`${tail.slice(1)}\``,
          "remove the key from the flag's name",
        ),
      ];
}

function checkText(text: string, slot: Slot): Fault[] {
  const { kind, none } = slot.spec;
  const isJson =
    kind === "json"
      ? !(none && (text === "None" || text === ""))
      : kind === "json-or-text" && /^\s*\{/.test(text);
  if (isJson) return checkJson(text, slot);
  if (kind === "text" && expandText(text)) return checkDefaults(text, slot);
  const fault = checkScalar(text, slot);
  if (fault) return [fault];
  // A parser may take as text what its program later reads as JSON.
  const json = /^\s*\{/.test(text) ? parseJson(text) : null;
  return json instanceof SyntaxError ? [] : falseAsText(json, slot.label);
}

/** Only what it is with no variable set can be known. */
function checkDefaults(word: string, slot: Slot): Fault[] {
  const text = expandText(word)?.replaceAll(
    REFERENCE,
    (all, _, operator = "") => /^:?-(.+)/.exec(operator)?.[1] ?? all,
  );
  return !text || text.includes("${") ? [] : checkText(text, slot);
}

function joined(mentions: Mention[]): Omit<Flag, "name"> {
  const [{ value, argv, path, focus, spelling }] = mentions as [Mention];
  const dotted = mentions.filter(({ tail }) => tail).length;
  if (dotted === 0 && mentions.length === 1)
    return { value, argv, path, focus };

  const words = mentions.flatMap((mention) => mention.argv);
  if (dotted === 0) {
    const values = mentions.flatMap((mention) => mention.value).map(String);
    return { value: values, argv: words, path, focus };
  }
  // vLLM gathers dotted keys only where they share one spelling, and drops any JSON beside them.
  const json = gatherJson(mentions);
  const isGathered = mentions.every((m) => m.tail && m.spelling === spelling);
  return {
    value: json,
    argv: isGathered ? words : [spelling, json],
    path,
    focus,
  };
}
