import { describe, expect, test } from "vitest";
import { startSshd } from "../rig/sshd.js";
import { freeMemory } from "./gpus.js";
import { SECRET, type TestHost } from "./host.js";
import {
  CHAT_ENV,
  SHARED_COMPOSE,
  SHARED_ENV,
  generateCure,
  startIncident,
} from "./incident.js";
import { runPlaybook } from "./playbook-runner.js";

interface Result {
  ok: boolean;
  changed: boolean;
  output: string;
}
type Action = "apply" | "dry-run" | "rollback";
type Form = (host: TestHost, out: string, action: Action) => Promise<Result>;

const script: Form = async (host, out, action) => {
  const options = action === "apply" ? [] : [`--${action}`];
  const { status, output } = await host.asOps([
    `${out}/apply.sh`,
    "--force",
    ...options,
  ]);
  return {
    ok: status === 0,
    changed: /recreate|restore /.test(output),
    output,
  };
};

const ansible: Form = async ({ machine }, out, action) => {
  const options = {
    apply: [],
    "dry-run": ["--check"],
    rollback: ["--tags", "rollback"],
  };
  const { status, output } = await machine.run(
    [
      "ansible-playbook",
      "-v",
      "--extra-vars=force=true",
      "-i",
      "ops@gpu1,",
      `${out}/ansible.yaml`,
      ...options[action],
    ],
    {
      env: {
        ANSIBLE_PYTHON_INTERPRETER: "/usr/bin/python3",
        ANSIBLE_PIPELINING: "1",
      },
    },
  );
  return { ok: status === 0, changed: !/ changed=0 /.test(output), output };
};

const steps: Form = async (host, out, action) => {
  // This form has no dry run of its own.
  if (action === "dry-run") return script(host, out, action);
  const file = action === "apply" ? "playbook.yaml" : "rollback.yaml";
  const { failed, changed, output } = await runPlaybook(
    host.asOps,
    `${out}/${file}`,
  );
  return { ok: !failed, changed: changed.length > 0, output };
};

describe.concurrent.each([
  ["apply.sh", script],
  ["ansible-playbook over ssh", ansible],
  ["the step playbook", steps],
])("%s", (_, form) => {
  test("rolls out, changes nothing the second time, and rolls back byte for byte", async (context) => {
    const host = await startIncident(context, { handMade: form !== steps });
    await startSshd(host.machine);
    const out = generateCure();
    const expectRun = async (action: Action, changed: boolean) => {
      const result = await form(host, out, action);
      expect({ ok: result.ok, changed: result.changed }, result.output).toEqual(
        { ok: true, changed },
      );
      expect(result.output).not.toContain(SECRET);
      return result.output;
    };

    const before = await host.snapshot();
    // Coder only fits after chat's restart, which a dry run has to reckon with.
    expect(await expectRun("dry-run", false)).toContain(
      "would restart with CODER_KV_CACHE_MEMORY=6442450944",
    );
    expect(await host.snapshot()).toEqual(before);

    await expectRun("apply", true);
    expect(await freeMemory(host.machine)).toEqual({
      0: 20_000 - 3000 - (2000 + 4096) - (2000 + 6144),
      1: 20_000 - (2000 + 1054),
      2: 20_000,
    });
    expect(host.read("/opt/stacks/chat/.env")).toBe(
      `${CHAT_ENV.replace("0.6", "0.31")}\r\nCHAT_KV_CACHE_MEMORY=4294967296\r\n`,
    );
    expect(host.read("/opt/stacks/shared/.env")).toBe(
      `${SHARED_ENV}CODER_KV_CACHE_MEMORY=6442450944\nCODER_GPU_MEM_UTIL=0.41\nTINY_KV_CACHE_MEMORY=1104674816\nTINY_GPU_MEM_UTIL=0.16\n`,
    );
    expect(host.read("/opt/stacks/shared/docker-compose.yml")).toBe(
      SHARED_COMPOSE,
    );
    const after = await host.snapshot();
    expect(after.containers.speech).toEqual(before.containers.speech);
    expect(after.files).toContain("/opt/stacks/chat/.env f ops:ops 640");
    expect(after.files).toContain(
      "/opt/stacks/chat/.rigsmith/backup/env f root:root 600",
    );

    await expectRun("apply", false);
    expect(await host.snapshot()).toEqual(after);

    await expectRun("rollback", true);
    const undone = await host.snapshot();
    expect(undone.files).toBe(before.files);
    for (const [name, { command }] of Object.entries(before.containers)) {
      expect(undone.containers[name]).toMatchObject({
        command,
        status: "running",
      });
    }
    await expectRun("rollback", false);
    expect(await host.snapshot()).toEqual(undone);
  });
});
