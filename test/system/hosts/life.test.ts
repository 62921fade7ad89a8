// A seat's whole life on the user's own compose files, from adoption to retirement.
import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { CLI, readTree } from "../../support/project.js";
import { GPU_VOLUME, VLLM_IMAGE, freeMemory, startHolder } from "./gpus.js";
import {
  GPUS,
  SECRET,
  TestHost,
  generate,
  seat,
  stack,
  tempFolder,
} from "./host.js";

const DIR = "/opt/stacks/llm";
const FILES = {
  "docker-compose.yml": "include: [models/seats.yaml]\n",
  "compose.override.yaml": "services: {sun: {labels: {team: search}}}\n",
  "models/seats.yaml": `x-seat: &seat
  image: ${VLLM_IMAGE}
  environment: { NVIDIA_VISIBLE_DEVICES: "0" }
  volumes: ["${GPU_VOLUME}"]
  ports: ["8001:8000"]
services:
  sun:
    <<: *seat
    profiles: [sun]
    command: org/sun --api-key \${API_KEY} --max-model-len 4096 --gpu-memory-utilization 0.8
  moon:
    <<: *seat
    profiles: [moon]
    entrypoint: [bash, -c, 'exec vllm serve "$$@"', --]
    command: [--model=org/moon, --gpu-memory-utilization=0.8]
`,
  ".env": `API_KEY=${SECRET}\nCOMPOSE_PROFILES=sun\n`,
};

test.concurrent(
  "a running stack is adopted in one command, changed, swapped and taken back",
  async (context) => {
    const host = await TestHost.start(context);
    for (const [name, text] of Object.entries(FILES))
      host.machine.write(`${DIR}/${name}`, text);
    const up = () => host.sh(`cd ${DIR} && docker compose up -d`);
    await up();
    await host.sh(`
    docker tag ${VLLM_IMAGE} stand-in/vllm:v0.27.0
    until docker logs llm-sun-1 | grep -q 'startup complete'; do sleep 0.2; done`);
    await startHolder(host.machine, "speech", 1, 700);
    const before = await host.files();

    const dir = tempFolder();
    const [file, out] = [
      `${dir}/recipes/hosts/gpu1.yaml`,
      `${dir}/out/hosts/gpu1`,
    ];
    const rigsmith = (line: string) =>
      host.machine.must([process.execPath, CLI, ...line.split(" ")], {
        cwd: dir,
      });
    await rigsmith("import compose --running --local --host gpu1");
    const recipe = parse(readFileSync(file, "utf8"));
    expect(recipe).toMatchObject({
      stacks: { llm: { dir: DIR, profiles: ["sun"] } },
      seats: {
        sun: { overhead: expect.any(String) },
        moon: { port: 8001 },
        speech: { kind: "container", gpus: [1] },
      },
    });
    const change = async (name: string, settings: object) => {
      Object.assign(recipe.seats[name], settings);
      writeFileSync(file, stringify(recipe));
      await rigsmith("generate");
    };

    await change("sun", {
      "kv-cache": "2 GiB",
      "gpu-memory-utilization": undefined,
      image: "stand-in/vllm:v0.27.0",
      args: { "max-model-len": 8192 },
      env: { TOKEN: { expand: "${API_KEY}" } },
      gpus: [1],
      port: 8005,
    });
    const plan = await host.mustApply(out, "--dry-run");
    for (const line of [
      "~ --max-model-len: 4096 -> 8192",
      `~ image: ${VLLM_IMAGE} -> stand-in/vllm:v0.27.0`,
      "~ env NVIDIA_VISIBLE_DEVICES: 0 -> 1",
      "~ env TOKEN: added",
      "~ ports: 8001 -> 8005",
    ]) {
      expect(plan).toContain(line);
    }
    const said =
      plan + (await host.mustApply(out)) + JSON.stringify(readTree(dir));
    expect(said).not.toContain(SECRET);
    expect(await freeMemory(host.machine)).toMatchObject({
      0: 20_000,
      1: 20_000 - 700 - 4048,
    });
    const pinned = await host.containers();
    await up();
    expect(await host.containers()).toEqual(pinned);
    await rigsmith("observe gpu1 --check --local");
    for (const [name, text] of Object.entries(FILES)) {
      expect(host.read(`${DIR}/${name}`).replace(/COMPOSE_FILE=.*\n/, "")).toBe(
        text,
      );
    }
    expect(
      await host.sh(
        `cd ${DIR} && git init -q && git status --porcelain -uall && rm -rf .git`,
      ),
    ).not.toContain(".rigsmith/");
    await host.mustApply(out, "--rollback");
    expect(await host.files()).toBe(before);

    // The other profile takes the same room and the same port, and the way back has the memory gate.
    recipe.stacks.llm.profiles = ["moon"];
    await change("moon", {
      "kv-cache": "6 GiB",
      overhead: "2000 MiB",
      "gpu-memory-utilization": undefined,
    });
    expect(await host.mustApply(out, "--dry-run")).toContain(
      "would stop and remove llm-sun-1",
    );
    await host.mustApply(out);
    expect(Object.keys(await host.containers()).sort()).toEqual([
      "llm-moon-1",
      "speech",
    ]);
    await startHolder(host.machine, "squatter", 0, 5000);
    expect((await host.apply(out, "--rollback")).stderr).toContain(
      "sun would fail its boot check",
    );
    await host.sh("docker rm -f squatter");
    await host.mustApply(out, "--rollback");
    expect(await host.files()).toBe(before);
    expect((await freeMemory(host.machine))[0]).toBe(4000);
  },
);

test.concurrent(
  "nothing is lost: not a secret, an edit, an image, a rotated key or a seat",
  async (context) => {
    const host = await TestHost.start(context);
    const withSeats = (seats: object) =>
      generate({ gpus: GPUS, stacks: { llm: stack("llm") }, seats });
    const chat = (more: object = {}) =>
      seat("llm", 8001, "1 GiB", {
        args: { "api-key": { expand: "${API_KEY}" } },
        ...more,
      });
    const refusal = async (out: string) => {
      const before = await host.snapshot();
      const { status, output } = await host.apply(out);
      expect([status, await host.snapshot()], output).toEqual([1, before]);
      return output;
    };
    const first = withSeats({ chat: chat() });
    host.machine.write(`${DIR}/.env`, "API_KEY=$UNSET\n");
    expect(await refusal(first)).toContain("API_KEY is not set");

    host.machine.write(`${DIR}/.env`, `API_KEY=${SECRET}\n`);
    host.machine.write(
      `${DIR}/compose.yaml`,
      "services:\n  mine:\n    command:\n      - --api-key\n      - hunter2\n",
    );
    const shown = await refusal(first);
    expect(shown).toMatch(/- +2 +mine:/);
    expect(shown).not.toContain("hunter2");
    await host.mustApply(first, "--force");
    expect((await host.containers())["vllm-chat"]?.command).toContain(
      `--api-key ${SECRET}`,
    );
    // The rig has no way out, so no pull succeeds.
    expect(
      await refusal(withSeats({ chat: chat({ image: "localhost:1/absent" }) })),
    ).toContain("could not pull");

    const image = () =>
      host.sh("docker inspect --format '{{.Image}}' vllm-chat");
    const earlier = await image();
    await host.sh(
      `docker commit $(docker create --name spare ${VLLM_IMAGE}) ${VLLM_IMAGE} && docker rm spare`,
    );
    const second = withSeats({ chat: chat({ "kv-cache": "2 GiB" }) });
    await host.mustApply(second);
    expect(await image()).not.toBe(earlier);
    expect(await host.sh(`cat ${DIR}/.rigsmith/kept/*`)).toContain("mine:");
    await host.sh(`sed -i s/${SECRET}/rotated/ ${DIR}/.env`);
    await host.mustApply(second, "--rollback");
    expect(await image()).toBe(earlier);
    expect((await host.containers())["vllm-chat"]?.command).toContain(
      "--api-key rotated --kv-cache-memory-bytes 1073741824",
    );

    const other = seat("llm", 8001, "1 GiB");
    expect(await host.mustApply(withSeats({ other }), "--dry-run")).toMatch(
      /vllm-chat .* is gone from the host file/,
    );
    await host.mustApply(
      withSeats({ other, chat: chat({ state: "retired" }) }),
    );
    expect(Object.keys(await host.containers())).toEqual(["vllm-other"]);
  },
);

test.concurrent(
  "the lock and the backup of a halted rollout of the first release are understood",
  async (context) => {
    const host = await TestHost.start(context);
    const pinned = (kv: string) =>
      generate({
        gpus: GPUS,
        stacks: { llm: stack("llm") },
        seats: { chat: seat("llm", 8001, kv) },
      });
    await host.mustApply(pinned("1 GiB"));
    const env = host.read(`${DIR}/.env`);
    const out = pinned("2 GiB");
    await host.mustApply(out);
    await host.sh(`
    cd ${DIR}/.rigsmith
    rm -r record .gitignore backup/{file*,env.keys,chat.room,chat.image,finished}
    mkdir run && touch run/changed run/chat.booting
    echo 0123456789ab | tee run/lock >backup/rollout`);

    expect((await host.apply(out)).stderr).toContain(
      "rollout 0123456789ab did not finish",
    );
    await host.mustApply(out, "--take-over");
    expect(await host.mustApply(out, "--rollback")).toContain(
      "GPU 0: 15952 free + 4048 own",
    );
    expect(host.read(`${DIR}/.env`)).toBe(env);
    expect((await freeMemory(host.machine))[0]).toBe(20_000 - 3024);
  },
);

test.concurrent(
  "a stack whose files lie below its .env is rolled out, but not without a key that only a shell gave",
  async (context) => {
    const host = await TestHost.start(context);
    const compose = `services:
  vllm-chat:
    image: ${VLLM_IMAGE}
    command: org/chat --gpu-memory-utilization 0.4
    environment: [NVIDIA_VISIBLE_DEVICES=0, VLLM_API_KEY]
    volumes: ["${GPU_VOLUME}"]
`;
    host.machine.write(`${DIR}/deploy/base.yml`, compose);
    host.machine.write(`${DIR}/.env`, "COMPOSE_FILE=deploy/base.yml\n");
    await host.sh(`cd ${DIR} && VLLM_API_KEY=${SECRET} docker compose up -d`);
    const out = generate(
      {
        gpus: GPUS,
        stacks: {
          llm: { dir: DIR, file: "deploy/base.yml", compose: "../base.yml" },
        },
        seats: {
          chat: {
            stack: "llm",
            gpus: [0],
            "kv-cache": "1 GiB",
            overhead: "2000 MiB",
          },
        },
      },
      { "recipes/base.yml": compose },
    );
    expect((await host.apply(out)).stderr).toContain(
      "its container has a value for VLLM_API_KEY, and a new one would have none",
    );

    await host.sh(`echo VLLM_API_KEY=${SECRET} >>${DIR}/.env`);
    await host.mustApply(out);
    const pinned = await host.containers();
    expect(Object.keys(pinned)).toEqual(["deploy-vllm-chat-1"]);
    await host.sh(`cd ${DIR} && docker compose up -d`);
    expect(await host.containers()).toEqual(pinned);
    expect((await freeMemory(host.machine))[0]).toBe(20_000 - 3024);
  },
);
