import { Eta, type TemplateFunction } from "eta/core";

const eta = new Eta({
  autoEscape: false,
  autoTrim: false,
  autoFilter: true,
  filterFunction: (value: unknown): string => {
    if (typeof value === "string") return value;
    if (typeof value === "number" && !Number.isNaN(value)) return String(value);
    throw new TypeError(`a template was given ${String(value)} to print`);
  },
});

/** Compiles an Eta template on first use. Values are printed as they are, so quote them first. */
export function template<View extends object>(
  source: string,
): (view: View) => string {
  let compiled: TemplateFunction | undefined;
  return (view) => eta.render((compiled ??= eta.compile(source)), view);
}
