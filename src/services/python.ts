import lib from "./*?folder";
import type { Call, Library } from "./service.js";

/** For the `lib` of a part whose programs are Python modules. */
export const PYTHON_LIB: Library = lib;

const CHECK = "python_has";

/** The words that run a module, and the check that a node has it. */
export function pythonModule(name: string): { words: string[]; check: Call } {
  return { words: ["python3", "-m", name], check: [CHECK, name] };
}

export function isModuleCheck([name]: Call): boolean {
  return name === CHECK;
}
