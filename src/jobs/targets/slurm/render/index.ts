import {
  generatedNotice,
  plainFile,
  script,
  type FileMap,
} from "../../../../output/files.js";
import { jsonText } from "../../../../formats/json.js";
import { remembered } from "../../../../formats/remembered.js";
import { yamlText } from "../../../../formats/yaml.js";
import type { JobPlan } from "../../../plan/types.js";
import { storedPlan } from "../../../render/plan-json.js";
import { jobReadme } from "../../../render/readme.js";
import { libraryFiles } from "./libraries.js";
import { jobScripts } from "./scripts.js";

const SETUP_HELP = `[[ \${1-} != --help ]] || { echo "Each node runs this before its checks. Start the job with submit.sh or run.sh." && exit; }\n`;

/** The files of `out/jobs/<name>/`. */
export function renderJob(plan: JobPlan): FileMap {
  const header = `# ${generatedNotice(plan.source)}\n`;
  const files: FileMap = new Map();
  for (const [name, config] of Object.entries(plan.router.files)) {
    files.set(name, plainFile(header + sharedYaml(config)));
  }
  files.set("plan.json", plainFile(jsonText(storedPlan(plan))));
  files.set("README.md", plainFile(jobReadme(plan)));
  if (plan.setup) {
    const { path, text } = plan.setup;
    const notice = `# ${generatedNotice(path)}\n`;
    const [shebang = "#!/usr/bin/env bash\n"] = /^#!.*\n/.exec(text) ?? [];
    const body = text.startsWith(shebang) ? text.slice(shebang.length) : text;
    files.set("setup.sh", script(shebang + notice + SETUP_HELP + body));
  }
  for (const [name, text] of jobScripts(plan, [...files.keys()])) {
    files.set(name, script(text));
  }
  return new Map([...files, ...libraryFiles(plan.lib)]);
}

const sharedYaml = remembered((config: object) => yamlText(config));
