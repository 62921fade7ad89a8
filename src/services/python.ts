import bash from "./python.sh?raw";
import type { Call } from "./service.js";

/** For the `bash` of a part whose programs are Python modules. */
export const PYTHON_BASH = bash;

const CHECK = "python_has";

/** The words that run a module, and the check that a node has it. */
export function pythonModule(name: string): { words: string[]; check: Call } {
  return { words: ["python3", "-m", name], check: [CHECK, name] };
}

export function isModuleCheck([name]: Call): boolean {
  return name === CHECK;
}
