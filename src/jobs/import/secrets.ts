// No secret of a source is copied into a recipe, which is committed.
import {
  DiagnosticError,
  diagnose,
  type SourceFile,
} from "../../diagnostics/diagnostic.js";
import { secretsIn, variableFor } from "../../recipe/secrets.js";
import { pathText } from "../../recipe/tree.js";
import { importCodes } from "./codes.js";
import type { Data } from "./layout.js";
import type { Notes } from "./notes.js";

/** What stands for a variable or a flag whose whole value is a secret. */
export function fromShell(
  name: string,
  value: Data,
  notes: Notes,
): Data | undefined {
  if (typeof value === "object") return undefined;
  if (secretsIn({ [name]: value }).length === 0) return undefined;
  const variable = variableFor(name);
  notes.add(variable, "a secret, so it is not copied; export it instead");
  return { expand: `\${${variable}}` };
}

/** For one inside other text, where only the user can say how a variable should take its place. */
export function refuseSecrets(job: Data, file: SourceFile): void {
  const faults = secretsIn(job).map(({ path, value }) => {
    const offset = Math.max(0, file.text.indexOf(value));
    const { source: _, ...fault } = diagnose(
      importCodes["not-importable"],
      { file, offset, length: value.length },
      `\`${pathText(path)}\` would hold what seems to be a secret, and recipes are committed`,
      "put a variable such as `${API_KEY}` in its place here, or remove it, and import the file again",
    );
    return fault;
  });
  if (faults.length > 0) throw new DiagnosticError(...faults);
}
