import * as z from "zod";
import { observedSchema } from "../hosts/observed-schema.js";
import { hostSchema } from "../hosts/schema.js";
import { clusterSchema } from "../jobs/schema/cluster.js";
import { jobSchema } from "../jobs/schema/job.js";
import { keyRules } from "../recipe/fields.js";

export type JsonSchema = z.core.JSONSchema.BaseSchema;

export const RECIPE_SCHEMAS = {
  cluster: clusterSchema,
  job: jobSchema,
  host: hostSchema,
  observed: observedSchema,
};
export type RecipeKind = keyof typeof RECIPE_SCHEMAS;

/** The model as JSON Schema, for a recipe that is whole in one file and spelt as the manual spells it. */
export function modelSchema(kind: RecipeKind): JsonSchema {
  return z.toJSONSchema(RECIPE_SCHEMAS[kind], {
    target: "draft-7",
    io: "input",
    unrepresentable: "any",
    override({ zodSchema, jsonSchema }) {
      const { def } = zodSchema._zod;
      if (def.type === "record") {
        const { pattern, spell } = keyRules.get(def.keyType) ?? {};
        if (pattern && !spell)
          jsonSchema.propertyNames = { pattern: pattern.source };
        else delete jsonSchema.propertyNames;
      }
      if (def.type === "default" || def.type === "prefault") {
        const value: unknown = def.defaultValue;
        if (typeof value !== "object" || Array.isArray(value))
          jsonSchema.default = value;
        else delete jsonSchema.default;
      }
    },
  });
}

/** What editors check a file against: it may be one layer of a recipe, and may remove keys with `null`. */
export function editorSchema(kind: RecipeKind): JsonSchema {
  const { required, ...model } = modelSchema(kind);
  const schema = loosened(model);
  return {
    title: `rigsmith ${kind}`,
    ...schema,
    patternProperties: { ...schema.patternProperties, "^x-": {} },
    ...(required && { anyOf: [{ required }, { required: ["extends"] }] }),
  };
}

function loosened(schema: JsonSchema, isInList = false): JsonSchema {
  const below = (child: unknown): JsonSchema =>
    orNull(loosened(child as JsonSchema));
  const { properties, additionalProperties, items, anyOf, required, ...rest } =
    schema;
  const snakeCase = Object.keys(properties ?? {})
    .filter((key) => key.includes("-"))
    .map((key) => key.replaceAll("-", "_"));
  return {
    ...rest,
    // Lists replace each other whole, so only their items can be known to lack a key.
    required: isInList ? required : undefined,
    properties:
      properties &&
      Object.fromEntries(
        Object.entries(properties).map(([key, p]) => [key, below(p)]),
      ),
    patternProperties:
      snakeCase.length > 0
        ? { [`^(?:${snakeCase.join("|")})$`]: {} }
        : undefined,
    additionalProperties:
      typeof additionalProperties === "object"
        ? below(additionalProperties)
        : additionalProperties,
    items: items && loosened(items as JsonSchema, true),
    anyOf: anyOf?.map((side) => loosened(side, isInList)),
  };
}

function orNull(schema: JsonSchema): JsonSchema {
  if (schema.anyOf)
    return { ...schema, anyOf: [...schema.anyOf, { type: "null" }] };
  if (schema.enum) return { ...schema, enum: [...schema.enum, null] };
  if (!schema.type) return schema;
  return { ...schema, type: [schema.type, "null"].flat() } as JsonSchema;
}
