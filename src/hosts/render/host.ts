import {
  generatedNotice,
  plainFile,
  script,
  type FileMap,
} from "../../output/files.js";
import { jsonText } from "../../formats/json.js";
import type { HostPlan } from "../plan/host.js";
import { ansiblePlaybook } from "./ansible.js";
import { applyScript } from "./apply.js";
import { LIBRARY } from "./library.js";
import { planFile } from "./plan-file.js";
import { playbook } from "./playbook.js";
import { hostReadme } from "./readme.js";
import { stackFiles } from "./stack-files.js";

/** The files of `out/hosts/<name>/`. */
export function renderHost(plan: HostPlan): FileMap {
  const notice = generatedNotice(plan.host.recipe.file.path);
  const yaml = (about: string, text: string): string =>
    `# ${notice}\n# ${about}\n\n${text}`;
  const texts = {
    "playbook.yaml": yaml(
      "One seat at a time, halting at the first failure. It is safe to run again; rollback.yaml undoes it.",
      playbook(plan, plan.rollout),
    ),
    "rollback.yaml": yaml(
      "Undoes playbook.yaml from the backups on the host, last seat first.",
      playbook(plan, plan.rollback),
    ),
    "ansible.yaml": yaml(
      "One seat at a time, halting at the first failure. Look first with --check; undo with --tags rollback.",
      ansiblePlaybook(plan),
    ),
    "plan.json": jsonText(planFile(plan)),
    "README.md": hostReadme(plan, notice),
  };
  const composeFiles = plan.stacks.flatMap((stack) => [
    ...stackFiles(stack, notice),
  ]);

  const files: FileMap = new Map([
    ["apply.sh", script(applyScript(plan, notice))],
  ]);
  for (const [path, text] of [
    ...Object.entries(texts),
    ...composeFiles,
    ...LIBRARY,
  ]) {
    files.set(path, plainFile(text));
  }
  return files;
}
