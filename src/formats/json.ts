export type Json =
  string | number | boolean | null | Json[] | { [key: string]: Json };

export type JsonMap = { [key: string]: Json };

export function isJsonMap(value: unknown): value is JsonMap {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function jsonText(value: unknown): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}
