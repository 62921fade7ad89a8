// The pages of the manual that are made from the code.
import { CODE_GROUPS } from "../../src/project/codes.js";
import { explanation } from "../../src/project/explain/explain.js";
import { modelSchema } from "../../src/project/json-schema.js";
import { LIMITS } from "../../src/recipe/limits.js";
import { markdownCode, markdownTable } from "../../src/formats/markdown.js";
import { grouped } from "../../src/formats/plain.js";

export function codeTables() {
  return Object.entries(CODE_GROUPS)
    .map(([title, codes]) => {
      const rows = Object.values(codes).map(
        ({ id, severity, summary, isWaivable }) => [
          `[${markdownCode(id)}](codes.md#${id})`,
          severity === "error" && isWaivable ? "error, waivable" : severity,
          summary,
        ],
      );
      return `### ${title}\n\n${markdownTable(["Code", "Severity", "Meaning"], rows)}`;
    })
    .join("\n\n");
}

export function codeSections() {
  return Object.entries(CODE_GROUPS)
    .flatMap(([title, codes]) => [
      `## ${title}`,
      ...Object.values(codes).map(
        (code) => `### ${code.id}\n\n${explanation(code)}`,
      ),
    ])
    .join("\n\n");
}

export function limitTable() {
  const limits: Record<keyof typeof LIMITS, string> = {
    recipeBytes: "Bytes in a recipe",
    attachmentBytes: "Bytes in a file that a recipe names",
    tokens: "YAML tokens in a recipe",
    projectNodes: "Nodes of all jobs together",
    nesting: "Levels of nesting",
    expandedSize: "Characters in a recipe once its aliases are expanded",
    extendsDepth: "Files in one chain of `extends`",
    extendsFiles: "Files merged into one recipe",
    flags: "vLLM flags of a role or a seat",
    seats: "Seats and neighbours on a host",
    nodes: "Nodes in a job",
    processes: "vLLM processes in a role",
    jobs: "Jobs in a project, counting each point of a matrix",
  };
  const rows = Object.entries(LIMITS).map(([key, most]) => [
    limits[key as keyof typeof LIMITS],
    grouped(most),
  ]);
  return markdownTable(["What", "At most"], rows);
}

/** `sameAs` names sections that are described elsewhere, so that each key stands once. */
export function keyTable(kind: any, sameAs: Record<string, string> = {}) {
  const rows = rowsOf(modelSchema(kind), "", sameAs);
  return markdownTable(["Key", "Takes", "Meaning"], rows);
}

function rowsOf(
  schema: any,
  path: string,
  sameAs: Record<string, string>,
): string[][] {
  if (schema.anyOf)
    return schema.anyOf.flatMap((side: any) => rowsOf(side, path, sameAs));
  if (schema.items) return rowsOf(schema.items, `${path}[]`, sameAs);
  if (typeof schema.additionalProperties === "object") {
    return rowsOf(schema.additionalProperties, `${path}.NAME`, sameAs);
  }
  return Object.entries<any>(schema.properties ?? {}).flatMap(
    ([key, child]) => {
      const at = path ? `${path}.${key}` : key;
      const notes = [
        child.description,
        schema.required?.includes(key) && "Required.",
        child.default !== undefined &&
          child.default.length !== 0 &&
          !/default/i.test(child.description) &&
          `Default: ${markdownCode(String(child.default))}.`,
        sameAs[at],
      ];
      const row = [
        markdownCode(at),
        kindOf(child),
        notes.filter(Boolean).join(" "),
      ];
      return at in sameAs ? [row] : [row, ...rowsOf(child, at, sameAs)];
    },
  );
}

function kindOf(schema: any): string {
  if (schema.enum) return schema.enum.map(markdownCode).join(", ");
  if (schema.anyOf) return [...new Set(schema.anyOf.map(kindOf))].join(" or ");
  const words: Record<string, string> = {
    string: "text",
    integer: "whole number",
    object: "map",
    array: "list",
  };
  const type = [schema.type ?? "anything"].flat()[0];
  return schema.title ?? words[type] ?? type;
}
