// The Ansible form. Paths and values stay inside apply.sh, so Jinja only ever sees checked names.
import { yamlGroups } from "../../formats/yaml-groups.js";
import { yamlText } from "../../formats/yaml.js";
import type { HostPlan } from "../plan/host.js";
import type { Procedure, RolloutStep } from "../plan/steps.js";

/** For the upload folder, which leaves no trace and is needed by `--check` too. */
const SCRATCH = { changed_when: false, check_mode: false };

export function ansiblePlaybook(plan: HostPlan): string {
  const { name } = plan.host;
  return yamlText(
    yamlGroups([
      [
        play(
          plan,
          { name: `Roll out the seats of ${name}` },
          plan.rollout,
          "--dry-run",
        ),
      ],
      [
        play(
          plan,
          {
            name: `Roll back the seats of ${name}`,
            tags: ["never", "rollback"],
          },
          plan.rollback,
          "--dry-run --rollback",
        ),
      ],
    ]),
  );
}

function play(
  { host }: HostPlan,
  heading: object,
  { steps, verify }: Procedure,
  dryRun: string,
): object {
  const oneHost = {
    name: "Refuse to run on several hosts",
    "ansible.builtin.assert": {
      that: "ansible_play_hosts_all | length == 1",
      fail_msg: `This playbook is for ${host.name} alone. Name it with --limit.`,
      quiet: true,
    },
  };
  const removal = {
    name: "Remove the uploads",
    "ansible.builtin.file": { path: "{{ bundle.path }}", state: "absent" },
    ...SCRATCH,
  };
  const work = [
    uploads(),
    preview(dryRun),
    ...[...steps, verify].map((group) => group.map(task)),
    [removal],
  ];
  return {
    ...heading,
    hosts: "all",
    gather_facts: false,
    become: host.sudo,
    vars: { apply: "bash {{ bundle.path | quote }}/apply.sh" },
    environment: {
      RIGSMITH_FORCE: "{{ force | default(false) | bool | int }}",
    },
    tasks: yamlGroups([[oneHost], ...(steps.length > 0 ? work : [])]),
  };
}

function uploads(): object[] {
  return [
    {
      name: "Make a folder for the uploads",
      "ansible.builtin.tempfile": { state: "directory", prefix: "rigsmith-" },
      register: "bundle",
      ...SCRATCH,
    },
    {
      name: "Upload apply.sh, its library and the compose files",
      "ansible.builtin.copy": {
        src: "{{ item }}",
        dest: "{{ bundle.path }}/",
        mode: "0600",
        directory_mode: "0700",
      },
      loop: ["apply.sh", "lib", "stacks"],
      ...SCRATCH,
    },
  ];
}

function preview(options: string): object[] {
  return [
    {
      name: "With --check, make a dry run",
      "ansible.builtin.command": `{{ apply }} ${options}`,
      when: "ansible_check_mode",
      register: "dry_run",
      ...SCRATCH,
    },
    {
      name: "Show the dry run",
      "ansible.builtin.debug": { var: "dry_run.stdout_lines" },
      when: "ansible_check_mode",
    },
  ];
}

// A step that has nothing to change prints nothing.
function task({ name, seat, title, changes }: RolloutStep): object {
  return {
    name: seat ? `Seat ${title}` : title,
    "ansible.builtin.command": `{{ apply }} --step ${name}${seat ? ` ${seat}` : ""}`,
    ...(changes
      ? { register: "step", changed_when: "step.stdout | length > 0" }
      : { changed_when: false }),
  };
}
