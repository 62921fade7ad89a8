import type { Code } from "../../diagnostics/diagnostic.js";
import { markdownBlock } from "../../formats/markdown.js";
import { EXAMPLES, MODELS, verdictOn, type RecipeExample } from "./example.js";

/** A code's cause, mistake and fix, in Markdown that reads well in a terminal too. */
export function explanation(code: Code): string {
  const example = EXAMPLES.get(code.id);
  const lead = `${code.severity === "error" ? "An error" : "A warning"}. ${code.summary}`;
  if (!example) return lead;
  const rest =
    "case" in example
      ? [`Example: ${example.case}`, `Fix: ${example.fix}`]
      : recipeParagraphs(code.id, example);
  return [lead, ...rest].join("\n\n");
}

/** How a recipe silences the code. Undefined where it cannot. */
export function allowance({
  id,
  severity,
  isWaivable,
}: Code): string | undefined {
  if (severity === "warning") return `allow: [${id}]`;
  return isWaivable ? `allow: { ${id}: why it does not hold here }` : undefined;
}

function recipeParagraphs(id: string, example: RecipeExample): string[] {
  const { of = "job", model = "", given, bad, good } = example;
  const about = MODELS.get(model)?.about;
  const verdict = verdictOn(id, example);
  const parts = [
    [
      `In a ${of}${about ? ` for ${about}` : ""}${given ? " that has" : ""}`,
      given,
    ],
    ["Wrong", bad],
    ["Right", good],
  ];
  const text = parts
    .map(([title, body = ""]) => `# ${title}:\n${body.trim()}`.trim())
    .join("\n");
  const hint = verdict?.hint ? ` (${verdict.hint})` : "";
  return [
    markdownBlock("yaml", text),
    ...(verdict ? [`rigsmith says: ${verdict.message}${hint}`] : []),
  ];
}
