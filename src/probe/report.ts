// An engine's answer as diagnostics.
import { compareVersions } from "../engines/version.js";
import type { Path } from "../recipe/tree.js";
import { probeCodes } from "./codes.js";
import { USUAL_GPU, unknownsOf, type Answer } from "./question.js";
import type { Subject } from "./subjects.js";

export interface Finding extends Answer {
  readonly subject: Subject;
  /** The command that started the engine's Python. */
  readonly python: string;
}

const LONGEST = 600;

const ABOUT_GPU =
  /\bsm_?\d{2,3}|blackwell|hopper|ampere|capability|\bGPUs?\b|\bdevice|cuda\b|rocm|\bamd|platform/i;

/** The role's keys behind the flags that the plan sets, as engines name those. */
const SIZES: readonly (readonly [RegExp, string])[] = [
  [/\bep[-_ ]size|expert[-_ ]parallel/i, "enable-expert-parallel"],
  [/\bpp[-_ ]size|pipeline[-_ ]parallel/i, "pp"],
  [/\bdp[-_ ](?:size|attention)|data[-_ ]parallel/i, "dp"],
  [/\btp[-_ ]size|tensor[-_ ]parallel/i, "tp"],
];

/** The answer, or `unsure` where what was asked is not quite what will run. */
export function qualified(
  subject: Subject,
  answer: Answer,
  isOwnPython: boolean,
): Answer {
  const { verdict, said = "" } = answer;
  const isRefused = verdict === "refused";
  // A flag that was left out does not excuse the refusal of another.
  const [unknown] = isRefused && answer.blamed ? [] : unknownsOf(subject);
  const doubt = [
    unknown && `a flag was left out, since only the run knows \`${unknown}\``,
    !subject.gpu?.computeCapability &&
      (!isRefused || ABOUT_GPU.test(said)) &&
      `the recipe does not say which NVIDIA GPU it has, so an ${USUAL_GPU.toUpperCase()} was pretended`,
    isRefused &&
      !isOwnPython &&
      subject.job?.plan.setup &&
      "`setup-script`, which may change the engine, was not run",
  ].find((reason) => typeof reason === "string");
  if (verdict === "unsure" || !doubt) return answer;
  const outcome = isRefused ? `it says "${said}"` : "it takes the command";
  return { ...answer, verdict: "unsure", said: `${outcome}, but ${doubt}` };
}

/** `SGLang 1.0.1 under Dynamo 1.6.1`. */
export function buildOf({ subject, version, wrapper }: Finding): string {
  return [subject.engine, version, wrapper && `under ${wrapper}`]
    .filter(Boolean)
    .join(" ");
}

export function report(finding: Finding): void {
  const { subject, verdict, version, blamed, python } = finding;
  const { recipe, flags, variables } = subject;
  if (verdict === "taken") return;
  const line = (finding.said ?? "").replaceAll(/\s+/g, " ").trim();
  const said = line.length > LONGEST ? `${line.slice(0, LONGEST)}…` : line;
  const setting = [...flags, ...variables].find(({ name }) => name === blamed);
  const name = `\`${subject.path.at(-1)}\``;
  if (verdict === "refused") {
    recipe.report(
      probeCodes["engine-refuses"],
      setting?.path ?? sizeNamedIn(said, subject),
      `${buildOf(finding)} refuses ${name}: ${said}`,
      undefined,
      setting?.focus,
    );
    return;
  }
  recipe.report(
    probeCodes["probe-unsure"],
    setting?.path ?? subject.path,
    `cannot tell whether ${buildOf(finding)} takes ${name}: ${said}`,
    version
      ? undefined
      : `\`${python}\` was asked: give \`--python\` a command that starts the engine's Python`,
    setting?.focus,
  );
}

function sizeNamedIn(said: string, { recipe, path }: Subject): Path {
  const named = SIZES.filter(([words]) => words.test(said));
  return (
    named.map(([, key]) => [...path, key]).find((p) => recipe.has(p)) ?? path
  );
}

export function checkBuild(finding: Finding): void {
  const { subject, version, python } = finding;
  const named = subject.version;
  if (!version || !named || !/^v?\d/.test(named)) return;
  if (compareVersions(named, version) === 0) return;
  subject.recipe.report(
    probeCodes["other-build"],
    subject.job ? [] : subject.path,
    `the recipe is for ${subject.engine} ${named}, but \`${python}\` has ${version}`,
    "ask the build that will run, or change the recipe's version, which also decides some flags",
  );
}
