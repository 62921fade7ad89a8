import fc from "fast-check";
import { expect, test } from "vitest";
import { trickyName } from "../../hosts/support.js";
import { trickyText } from "../../support/arbitrary.js";
import { flagsOf, jobFiles, planOf } from "../../support/jobs.js";
import { GPU_VOLUME, VLLM_IMAGE, freeMemory } from "./gpus.js";
import { GPUS, TestHost, generate, seat, stack } from "./host.js";
import { runPlaybook } from "./playbook-runner.js";

const ODD_FOLDER = `/opt/home/it's "$HOME" {{ odd }} #1 é/stack`;

/** No container name, no health check, a shell line for a command, and keys without defaults. */
const OWN_COMPOSE = `services:\n${["one", "two"]
  .map(
    (name, index) => `
  ${name}:
    image: ${VLLM_IMAGE}
    entrypoint: [bash, -c]
    command:
      - |
        exec vllm serve org/model \\
          --kv-cache-memory-bytes "\${${name}_PIN:?}" \\
          --gpu-memory-utilization 0.1
    env_file: .env
    environment: { CUDA_VISIBLE_DEVICES: "1" }
    ports: ["127.0.0.1:801${index}:8000"]
    volumes: ["${GPU_VOLUME}"]`,
  )
  .join("")}\n`;

const own = (name: string) => ({
  stack: "own",
  service: name,
  gpus: [1],
  "kv-cache": "1 GiB",
  "kv-cache-key": `${name}_PIN`,
  overhead: "2000 MiB",
});

test.concurrent(
  "an ordinary user deploys to folders that do not exist yet, and takes it all back",
  async (context) => {
    const host = await TestHost.start(context);
    await host.sh("rm /etc/sudoers.d/ops");
    const out = generate(
      {
        sudo: false,
        gpus: GPUS,
        stacks: {
          odd: stack("odd", { dir: ODD_FOLDER }),
          own: { dir: "/opt/home/own", compose: "../own.yaml" },
        },
        seats: {
          "7b": seat("odd", 8001, "fill", { gpus: [0, 1] }),
          one: own("one"),
          two: own("two"),
        },
      },
      { "recipes/own.yaml": OWN_COMPOSE },
    );

    const preview = await host.asOps([`${out}/apply.sh`, "--dry-run"]);
    expect(preview.status, preview.output).toBe(0);
    expect(await host.files("/opt/home")).toBe("");

    const first = await runPlaybook(host.asOps, `${out}/playbook.yaml`);
    expect(first.failed, first.output).toBeUndefined();
    expect(await freeMemory(host.machine)).toEqual({
      0: 7048,
      1: 1000,
      2: 20_000,
    });
    expect(await host.files("/opt/home")).toContain(
      `${ODD_FOLDER}/.env f ops:ops 600`,
    );
    const second = await runPlaybook(host.asOps, `${out}/playbook.yaml`);
    expect(second, second.output).toMatchObject({
      failed: undefined,
      changed: [],
    });

    const undone = await runPlaybook(host.asOps, `${out}/rollback.yaml`);
    expect(undone.failed, undone.output).toBeUndefined();
    expect(await host.containers()).toEqual({});
    expect(await host.sh("find /opt/home -mindepth 1 -not -name 'it*'")).toBe(
      "",
    );
    expect(await host.sh("docker network ls")).not.toContain("_default");
  },
);

test.concurrent(
  "a seat on two cards is credited with its own memory on each, and a linked .env stays a link",
  async (context) => {
    const host = await TestHost.start(context);
    await host.sh(`
    mkdir -p /opt/stacks/wide /opt/stacks/secrets
    echo A=1 >/opt/stacks/secrets/wide.env
    ln -s ../secrets/wide.env /opt/stacks/wide/.env`);
    const wide = (kv: string) =>
      generate({
        gpus: GPUS,
        stacks: { wide: stack("wide") },
        seats: { wide: seat("wide", 8001, kv, { gpus: [0, 1] }) },
      });

    await host.mustApply(wide("14 GiB"));
    const output = await host.mustApply(wide("15 GiB"));
    for (const gpu of [0, 1])
      expect(output).toContain(`GPU ${gpu}: 3664 free + 16336 own`);
    expect(await host.files()).toContain("/opt/stacks/wide/.env l");
    expect(host.read("/opt/stacks/secrets/wide.env")).toContain(
      "WIDE_KV_CACHE_MEMORY=16106127360",
    );
  },
);

test.concurrent(
  "a seat made from a job runs that job's engine, with its cache",
  async (context) => {
    const host = await TestHost.start(context);
    const { image, model, "kv-cache": _, ...own } = seat("chat", 8001, "");
    const job = {
      model: { name: model, path: "/opt/weights" },
      container: { runtime: "pyxis", image },
      env: { TEXT: "$HOME" },
      aggregated: {
        tp: 2,
        dp: 1,
        "enable-expert-parallel": false,
        "extra-args": "--max-num-seqs 7 --kv-cache-memory-bytes 3221225472",
      },
    };
    const out = generate(
      {
        gpus: GPUS,
        stacks: { chat: stack("chat") },
        seats: {
          chat: { ...own, gpus: [0, 1], job: "job", "kv-cache": "job" },
        },
      },
      jobFiles(job),
    );

    await host.sh("mkdir /opt/weights");
    await host.mustApply(out);
    const { command } = (await host.containers())["vllm-chat"]!;
    const { host: _own, ...measured } = flagsOf(planOf(job).processes[0].argv);
    expect(command).toMatch(/^serve \/opt\/weights /);
    expect(flagsOf(command.split(" "))).toMatchObject({
      ...measured,
      port: "8001",
    });
    expect(await freeMemory(host.machine)).toMatchObject({
      0: 20_000 - 2000 - 3072,
      1: 20_000 - 2000 - 3072,
    });
    expect(
      await host.sh("docker exec vllm-chat sh -c 'echo $TEXT $UCX_TLS'"),
    ).toBe("$HOME cuda_copy,cuda_ipc,rc,tcp\n");
  },
);

test.concurrent(
  "arbitrary folders and values pass through Ansible and Compose into the containers",
  async (context) => {
    const host = await TestHost.start(context);
    const samples = fc.sample(fc.tuple(trickyName, trickyText), {
      seed: 23,
      numRuns: 3,
    });
    samples.push(["{{ 7 * 7 }} {% x %} $HOME ~ '", "{{ 7 * 7 }} ${HOME}"]);
    const each = (
      value: (folder: string, text: string, index: number) => object,
    ) =>
      Object.fromEntries(
        samples.map(([folder, text], index) => [
          `s${index}`,
          value(folder, text, index),
        ]),
      );
    const out = generate({
      gpus: GPUS,
      stacks: each((folder, _, index) => stack(`${folder}/s${index}`)),
      seats: each((_, text, index) =>
        seat(`s${index}`, 8000 + index, "1 GiB", { env: { TEXT: text } }),
      ),
    });

    await host.machine.must(
      [
        "ansible-playbook",
        "-i",
        "localhost,",
        "-c",
        "local",
        `${out}/ansible.yaml`,
      ],
      {
        env: {
          ANSIBLE_HOME: "/run/ansible",
          ANSIBLE_PYTHON_INTERPRETER: "/usr/bin/python3",
          ANSIBLE_PIPELINING: "1",
        },
      },
    );
    for (const [index, [folder, text]] of samples.entries()) {
      expect(host.read(`/opt/stacks/${folder}/s${index}/.env`)).toContain(
        `S${index}_KV_CACHE_MEMORY=`,
      );
      expect(
        await host.sh(`docker exec vllm-s${index} sh -c 'printf %s "$TEXT"'`),
      ).toBe(text);
    }
  },
);
