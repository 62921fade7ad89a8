// The vars / steps / verify form. Its runner uploads files and runs each step in a fresh shell.
import { posix } from "node:path";
import { bashCommand } from "../../formats/bash.js";
import { yamlGroups } from "../../formats/yaml-groups.js";
import { yamlText } from "../../formats/yaml.js";
import type { HostPlan } from "../plan/host.js";
import type { Procedure, RolloutStep } from "../plan/steps.js";
import { LIBRARY } from "./library.js";
import { stackFiles } from "./stack-files.js";

export function playbook(plan: HostPlan, { steps, verify }: Procedure): string {
  const sudo = plan.host.sudo || undefined;
  const entry = ({ name, seat, title, changes }: RolloutStep): object => ({
    name: title,
    sudo,
    shell: `{{ apply }} --step ${name}${seat ? ` ${seat}` : ""}`,
    ...(changes
      ? { when: `! {{ apply }} --is-done ${seat}` }
      : { changed_when: "false" }),
  });
  // Apart from the stacks, so that nothing there is touched before the lock and the gates.
  const bundle = `/tmp/rigsmith-${plan.host.name}-${plan.id}`;
  return yamlText({
    vars: { bundle, apply: `bash ${bundle}/apply.sh` },
    steps: yamlGroups([
      steps.length > 0 ? uploads(plan, sudo) : [],
      ...steps.map((group) => group.map(entry)),
    ]),
    verify: verify.map(entry),
  });
}

function uploads({ stacks }: HostPlan, sudo: true | undefined): object[] {
  const composeFiles = stacks.flatMap((stack) => [
    ...stackFiles(stack, "").keys(),
  ]);
  const paths = [...LIBRARY.keys(), ...composeFiles];
  const folders = [...new Set(paths.map((path) => posix.dirname(path)))];
  const files = ["apply.sh", ...paths];
  return [
    {
      name: "Make a folder for the uploads, and refuse one that another user made",
      sudo,
      shell: [
        "umask 022",
        "mkdir -p {{ bundle }}",
        "test -O {{ bundle }}",
        "test ! -L {{ bundle }}",
        "cd {{ bundle }}",
        bashCommand(["mkdir", "-p", ...folders]),
      ].join(" && "),
      changed_when: "false",
    },
    ...files.map((src) => ({
      name: `Upload ${src}`,
      sudo,
      upload: {
        src,
        dest: `{{ bundle }}/${src}`,
        // `when` may run without sudo. A compose file of the user's may hold what others should not read.
        mode: src === "apply.sh" ? "0755" : LIBRARY.has(src) ? "0644" : "0600",
      },
    })),
  ];
}
