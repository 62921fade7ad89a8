import type { Json } from "./json.js";

/** A value that Compose's interpolation leaves as exactly `text`. */
export function composeText(text: string): string {
  return text.replaceAll("$", () => "$$");
}

/** `composeText` for every value inside. Compose does not interpolate keys. */
export function composeData(value: Json): Json {
  if (typeof value === "string") return composeText(value);
  if (Array.isArray(value)) return value.map(composeData);
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, composeData(item)]),
  );
}
