// The runner's files, as every job has them in lib/.
import init from "../../../templates/runner/__init__.py?raw";
import main from "../../../templates/runner/__main__.py?raw";
import claims from "../../../templates/runner/claims.py?raw";
import commands from "../../../templates/runner/commands.py?raw";
import guard from "../../../templates/runner/guard.py?raw";
import launcher from "../../../templates/runner/launcher.py?raw";
import listeners from "../../../templates/runner/listeners.py?raw";
import plan from "../../../templates/runner/plan.py?raw";
import processes from "../../../templates/runner/processes.py?raw";
import record from "../../../templates/runner/record.py?raw";
import secrets from "../../../templates/runner/secrets.py?raw";
import { plainFile, type FileMap } from "../../output/files.js";

const MODULES = {
  __init__: init,
  __main__: main,
  claims,
  commands,
  guard,
  listeners,
  processes,
  launcher,
  plan,
  record,
  secrets,
};

export const RUNNER_FILES: FileMap = new Map(
  Object.entries(MODULES).map(([name, text]) => [
    `lib/runner/${name}.py`,
    plainFile(text),
  ]),
);
