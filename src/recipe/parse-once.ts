import { DiagnosticError } from "../diagnostics/diagnostic.js";
import type { DiagnosticLog } from "../diagnostics/log.js";

/** For a file that many settings may name. What `parse` throws is logged once, and gives undefined. */
export function parseOnce<File extends object, Parsed>(
  parse: (file: File) => Parsed,
): (file: File, log: DiagnosticLog) => Parsed | undefined {
  const results = new WeakMap<File, Parsed | undefined>();
  return (file, log) => {
    if (results.has(file)) return results.get(file);
    results.set(file, undefined);
    try {
      results.set(file, parse(file));
    } catch (error) {
      if (!(error instanceof DiagnosticError)) throw error;
      for (const diagnostic of error.diagnostics) log.add(diagnostic);
    }
    return results.get(file);
  };
}
