import { expect, test } from "vitest";
import { stepsOf } from "../../support/playbook.js";
import { outputOf, until } from "../../support/processes.js";
import { startSshd } from "../rig/sshd.js";
import { VLLM_IMAGE, freeMemory, setRunningRequests } from "./gpus.js";
import { GPUS, TestHost, generate, seat, stack } from "./host.js";
import { runPlaybook } from "./playbook-runner.js";

const ENV = "/opt/stacks/both/.env";

/** Two seats of one stack. */
const pinned = (gib: number, more: object = {}) =>
  generate({
    gpus: GPUS,
    stacks: { both: stack("both") },
    seats: {
      a: seat("both", 8001, `${gib} GiB`, more),
      b: seat("both", 8002, `${gib} GiB`, { gpus: [1] }),
    },
  });

async function expectPinned(host: TestHost, gib: number) {
  const free = 20_000 - 2000 - gib * 1024;
  expect(await freeMemory(host.machine)).toEqual({
    0: free,
    1: free,
    2: 20_000,
  });
  expect(Object.keys(await host.containers()).sort()).toEqual([
    "vllm-a",
    "vllm-b",
  ]);
  expect(await host.files()).not.toContain(".rigsmith/run");
}

test.concurrent(
  "a run killed after any step finishes when run again",
  async (context) => {
    const host = await TestHost.start(context);
    const playbooks = [1, 2].map((gib) => `${pinned(gib)}/playbook.yaml`);
    expect(
      (await runPlaybook(host.asOps, playbooks[0]!)).failed,
    ).toBeUndefined();

    // Each run starts from the first step, and gets one step further than the last.
    const earlier = host.read(ENV);
    for (let limit = 1; limit <= stepsOf(playbooks[1]!).length; limit += 1) {
      const { failed, output } = await runPlaybook(
        host.asOps,
        playbooks[1]!,
        limit,
      );
      expect(failed, `killed after step ${limit}:\n${output}`).toBeUndefined();
    }
    await expectPinned(host, 2);
    expect(host.read("/opt/stacks/both/.rigsmith/backup/env")).toBe(earlier);
  },
);

test.concurrent(
  "a run killed in the middle of a step can be finished, or rolled back",
  async (context) => {
    const host = await TestHost.start(context);
    const killAt = async (
      out: string,
      moment: string,
      ...options: string[]
    ) => {
      const run = host.machine.spawn([`${out}/apply.sh`, ...options]);
      await until("the run to get there", () => run.output().includes(moment));
      run.kill("SIGKILL");
      await run.done;
    };
    await host.mustApply(pinned(1));

    const slow = pinned(2, { env: { STANDIN_BOOT_SECONDS: 3 } });
    await killAt(slow, "a - wait up to");
    const booting = (await host.containers())["vllm-a"];
    await host.mustApply(slow);
    expect((await host.containers())["vllm-a"]).toEqual(booting);
    await expectPinned(host, 2);

    const earlier = host.read(ENV);
    const next = pinned(3);
    await killAt(next, "b - recreate");
    await killAt(next, "a - bring back", "--rollback");
    await host.mustApply(next, "--rollback");
    await expectPinned(host, 2);
    expect(host.read(ENV)).toBe(earlier);
  },
);

test.concurrent(
  "Ansible, killed in the middle of a task, goes on or goes back",
  async (context) => {
    const host = await TestHost.start(context);
    await startSshd(host.machine);
    const play = (out: string, ...options: string[]) =>
      host.machine.spawn(
        [
          "ansible-playbook",
          "-i",
          "ops@localhost,",
          `${out}/ansible.yaml`,
          ...options,
        ],
        {
          env: {
            ANSIBLE_PYTHON_INTERPRETER: "/usr/bin/python3",
            ANSIBLE_PIPELINING: "1",
          },
        },
      );
    const killAt = async (out: string, task: string) => {
      const run = play(out);
      await until("the play to get there", () => run.output().includes(task));
      // On a busy machine, the step can begin and end between two looks.
      await until(
        "its step",
        () =>
          run.output().split(task)[1]!.includes("TASK [") ||
          host.machine
            .processes()
            .some((command) => command.includes("--step")),
      );
      run.kill("SIGKILL");
      await run.done;
    };

    const first = pinned(1);
    await killAt(first, "Seat a - recreate");
    await outputOf(play(first));
    await expectPinned(host, 1);

    const next = pinned(2);
    await killAt(next, "Seat b - recreate");
    await outputOf(play(next, "--tags", "rollback"));
    await expectPinned(host, 1);
  },
);

test.concurrent(
  "a seat that is stopped, or was changed by hand, is put right alone",
  async (context) => {
    const host = await TestHost.start(context);
    const out = pinned(1);
    await host.mustApply(out);
    const { "vllm-b": untouched } = await host.containers();

    await host.sh("docker stop vllm-a");
    await host.mustApply(out);
    await host.sh(
      `cd /opt/stacks/both && A_GPU_MEM_UTIL=0.5 docker compose up -d --wait --no-deps vllm-a`,
    );
    // The caller's own variables must not beat .env.
    const { output } = await host.machine.run([`${out}/apply.sh`], {
      env: { A_GPU_MEM_UTIL: "0.5" },
    });

    const now = await host.containers();
    expect(now["vllm-a"]?.command, output).toContain(
      "--gpu-memory-utilization 0.16",
    );
    expect(now["vllm-b"]).toEqual(untouched);
    await expectPinned(host, 1);
  },
);

test.concurrent(
  "rollback goes back to just before the last run that changed files",
  async (context) => {
    const host = await TestHost.start(context);
    const twoStacks = (gib: number) =>
      generate({
        gpus: GPUS,
        stacks: { x: stack("x"), y: stack("y") },
        seats: {
          x: seat("x", 8001, "1 GiB"),
          y: seat("y", 8002, `${gib} GiB`),
        },
      });
    const first = twoStacks(1);
    await host.mustApply(first);
    const { "vllm-x": untouched } = await host.containers();

    // Stack x still has a backup under the first rollout's name, from before it existed.
    await host.mustApply(twoStacks(2));
    await host.mustApply(first);
    await host.mustApply(first, "--rollback");
    expect((await host.containers())["vllm-x"]).toEqual(untouched);
    expect(host.read("/opt/stacks/y/.env")).toContain("=2147483648");

    await host.mustApply(first);
    await host.sh("echo '# by hand' >>/opt/stacks/y/compose.yaml");
    expect((await host.apply(first)).stderr).toMatch(/- +\d+ # by hand/);
    await host.mustApply(first, "--force");
    expect(host.read("/opt/stacks/y/compose.yaml")).not.toContain("by hand");
    await host.mustApply(first, "--rollback");
    expect(host.read("/opt/stacks/y/compose.yaml")).toContain("by hand");
  },
);

test.concurrent(
  "what Compose leaves when it is killed while replacing a container does not block a re-run",
  async (context) => {
    const host = await TestHost.start(context);
    await host.mustApply(pinned(1));
    const out = pinned(2);
    await host.mustApply(out, "--step", "begin");
    for (const step of ["gate", "back-up", "configure"]) {
      await host.mustApply(out, "--step", step, "a");
    }
    // The old container's labels, with the new configuration's hash.
    const { Id, Config } = JSON.parse(
      await host.sh("docker inspect vllm-a"),
    )[0];
    const hash = await host.sh(
      "cd /opt/stacks/both && docker compose config --hash vllm-a",
    );
    const labels = Object.entries<string>({
      ...Config.Labels,
      "com.docker.compose.config-hash": hash.trim().split(" ")[1],
      "com.docker.compose.replace": "vllm-a",
    }).map(([name, value]) => `--label=${name}=${value}`);
    const name = `--name=${Id.slice(0, 12)}_vllm-a`;
    await host.machine.must([
      "docker",
      "create",
      name,
      "--network=none",
      ...labels,
      VLLM_IMAGE,
    ]);

    await host.mustApply(out);
    await expectPinned(host, 2);
  },
);

test.concurrent(
  "a seat that depends on another, and publishes no port, is drained and restarted alone",
  async (context) => {
    const host = await TestHost.start(context);
    const hidden = {
      "service-options": { network_mode: "none", depends_on: ["vllm-b"] },
    };
    const out = (kv: string) =>
      pinned(1, { ...hidden, "kv-cache": kv, "drain-timeout": "1s" });
    await host.mustApply(out("2 GiB"));
    const { "vllm-b": untouched } = await host.containers();

    setRunningRequests(host.machine, 8001, 3);
    const next = out("1 GiB");
    expect(await host.mustApply(next)).toContain(
      "waiting for 3 running requests",
    );
    expect((await host.containers())["vllm-b"]).toEqual(untouched);
    expect(await host.mustApply(next)).not.toContain("recreate");
  },
);
