import { expect, test } from "vitest";
import { until } from "../../support/processes.js";
import { setRunningRequests, startHolder } from "./gpus.js";
import {
  CHECKED,
  GPUS,
  SECRET,
  TestHost,
  generate,
  seat,
  stack,
} from "./host.js";
import {
  SHARED_COMPOSE,
  SHARED_ENV,
  generateCure,
  startIncident,
} from "./incident.js";

const oneSeat = (kv: string, more: object = {}, others: object = {}) =>
  generate({
    gpus: GPUS,
    stacks: { chat: stack("chat") },
    seats: { chat: seat("chat", 8001, kv, more), ...others },
  });

test.concurrent(
  "in the wrong order, the gate halts before anything is touched",
  async (context) => {
    const host = await startIncident(context);
    const before = await host.snapshot();
    const out = generateCure({ observed: false });

    for (const options of [["--dry-run"], []]) {
      const { status, stderr } = await host.apply(out, ...options);
      expect(stderr).toContain(
        "coder would fail its boot check on GPU 0: 1976 free + 3024 own - 600 context = 4400 MiB, below 0.41 x 20000 = 8200 MiB",
      );
      expect(status).toBe(1);
      expect(await host.snapshot()).toEqual(before);
    }
  },
);

test.concurrent(
  "a crash at boot halts the run; a re-run keeps the backup; rollback restores it",
  async (context) => {
    const host = await startIncident(context);
    const before = await host.snapshot();
    const crashing = generateCure({
      chat: {
        env: { STANDIN_FAULT: "crash", KEY: { expand: "${API_KEY}" } },
        args: { "api-key": { expand: "${API_KEY}" } },
        "ready-timeout": "1h",
      },
    });

    for (const attempt of [1, 2]) {
      const { status, output } = await host.apply(crashing);
      expect(status, `attempt ${attempt}`).toBe(1);
      expect(output).toMatch(
        /chat: it crashed while booting.*: RuntimeError: the stand-in was told to crash/,
      );
      expect(output).toContain(
        "| (EngineCore pid=1) RuntimeError: the stand-in was told to crash",
      );
      expect(output).toContain("--api-key [hidden]");
      expect(output).not.toContain(SECRET);
    }
    const halted = await host.containers();
    expect(halted["vllm-coder"]).toEqual(before.containers["vllm-coder"]);
    expect(halted["vllm-tiny"]).toEqual(before.containers["vllm-tiny"]);
    expect(host.read("/opt/stacks/shared/.env")).toBe(SHARED_ENV);

    const other = await host.apply(generateCure());
    expect(other.stderr).toMatch(
      /rollout \w+ did not finish, and holds the lock/,
    );
    expect(other.status).toBe(1);

    await host.mustApply(crashing, "--rollback");
    const undone = await host.snapshot();
    expect(undone.files).toBe(before.files);
    expect(undone.containers).toEqual({
      ...before.containers,
      "vllm-chat": {
        ...before.containers["vllm-chat"],
        id: expect.any(String),
      },
    });
  },
);

test.concurrent(
  "a mended recipe can take over from the rollout that failed, and undo both",
  async (context) => {
    const host = await startIncident(context);
    const before = await host.files();
    const crashing = generateCure({
      chat: { env: { STANDIN_FAULT: "crash" } },
    });
    expect((await host.apply(crashing)).status).toBe(1);

    const mended = generateCure();
    await host.mustApply(mended, "--take-over");
    await host.mustApply(mended);
    await host.sh("echo ADDED=later >>/opt/stacks/shared/.env");
    expect(await host.mustApply(mended, "--rollback")).toContain(
      "was edited after the rollout",
    );
    expect(host.read("/opt/stacks/shared/.env")).toBe(
      `${SHARED_ENV}ADDED=later\n`,
    );
    await host.sh("sed -i /ADDED/d /opt/stacks/shared/.env");
    expect(await host.files()).toBe(before);
  },
);

test.concurrent.for([
  ["hang", "1s", /chat: it is still (starting|unhealthy) after 1 s/],
  [
    "ignore-pin",
    "60s",
    /it booted with 4.1 GiB of KV cache, but the pin is 4294967296 bytes/,
  ],
] as const)(
  "a seat that is told to %s fails, and fails again on a re-run",
  async ([fault, timeout, message], context) => {
    const host = await TestHost.start(context);
    const out = oneSeat("4 GiB", {
      ...CHECKED,
      env: { STANDIN_FAULT: fault },
      "ready-timeout": timeout,
    });
    for (const attempt of [1, 2]) {
      const { status, stderr } = await host.apply(out);
      expect(stderr, `attempt ${attempt}`).toMatch(message);
      expect(status).toBe(1);
    }
  },
);

test.concurrent(
  "an earlier boot's log does not confirm this one's pin",
  async (context) => {
    const host = await TestHost.start(context);
    // Only the container's first boot logs its cache.
    const quiet =
      'test -e /tmp/booted && exec >/dev/null; touch /tmp/booted; exec vllm serve "$@"';
    const out = oneSeat("4 GiB", {
      "service-options": { entrypoint: ["bash", "-c", quiet, "-"] },
    });
    for (const step of [
      "begin",
      "gate chat",
      "back-up chat",
      "configure chat",
      "recreate chat",
    ]) {
      await host.mustApply(out, "--step", ...step.split(" "));
    }
    await until("the first boot", async () =>
      (await host.sh("docker logs vllm-chat")).includes("startup complete"),
    );
    await host.sh("docker restart vllm-chat");

    const { status, stderr } = await host.apply(out, "--step", "await", "chat");
    expect(stderr).toContain("this boot's log does not confirm the pin");
    expect(status).toBe(1);
  },
);

test.concurrent(
  "a crash is explained, though Docker puts a remark after its last words",
  async (context) => {
    const host = await TestHost.start(context);
    const late =
      "echo 'OSError: no such model' >&2; sleep 0.2; echo 'INFO: Application startup complete.'; exit 3";
    const { stderr } = await host.apply(
      oneSeat("4 GiB", {
        "service-options": { entrypoint: ["sh", "-c", late], restart: "no" },
      }),
    );
    expect(stderr).toContain(
      "it exited with status 3 while booting: OSError: no such model",
    );
  },
);

test.concurrent(
  "bad files are refused before any is replaced, without showing a secret",
  async (context) => {
    const host = await startIncident(context);
    const expectRefusal = async (out: string, message: string) => {
      const before = await host.snapshot();
      const { status, output } = await host.apply(out);
      expect(output).toContain(message);
      expect(output).not.toContain(SECRET);
      expect(status).toBe(1);
      expect(await host.snapshot()).toEqual(before);
    };
    const tinyWith = (compose: string, more: object = {}) =>
      generate(
        {
          gpus: GPUS,
          stacks: {
            shared: stack("shared", {
              compose: "../own.yaml",
              file: "docker-compose.yml",
              ...more,
            }),
          },
          seats: {
            tiny: {
              stack: "shared",
              gpus: [1],
              "kv-cache": "2 GiB",
              overhead: "2000 MiB",
            },
          },
        },
        { "recipes/own.yaml": compose },
      );

    // The number reaches this service's environment, but a file that only the host has hides it from the flag.
    const override = "/opt/stacks/shared/compose.override.yaml";
    host.machine.write(
      override,
      "services: {vllm-tiny: {command: m --kv-cache-memory 1G}}",
    );
    await expectRefusal(
      tinyWith(SHARED_COMPOSE),
      "service vllm-tiny pins 1073741824 bytes of KV cache, but the plan says 2147483648",
    );
    await expectRefusal(
      tinyWith(SHARED_COMPOSE.replace("TINY_KV", "OTHER_KV")),
      `${override} sets a command, and the plan has not read it`,
    );
    await host.sh(`rm ${override}`);
    await expectRefusal(
      tinyWith(SHARED_COMPOSE.replace("8003:8000", "${API_KEY}:8000")),
      "Compose refuses the new files",
    );
    await expectRefusal(
      tinyWith(SHARED_COMPOSE, { owner: "nobody-known" }),
      "cannot give a file",
    );
    await expectRefusal(
      tinyWith(SHARED_COMPOSE, { project: "other" }),
      "was not made from service vllm-tiny of Compose project other",
    );

    const out = tinyWith(SHARED_COMPOSE);
    host.machine.write("/opt/stacks/shared/.env", `A=1\nAPI_KEY="${SECRET}\n`);
    await expectRefusal(
      out,
      "line 2 of /opt/stacks/shared/.env opens a quote that is never closed",
    );
    host.machine.write("/opt/stacks/shared/.env", `API_KEY=\${${SECRET}\n`);
    await expectRefusal(out, "Compose cannot read an env file");
  },
);

test.concurrent(
  "a pin that does not fit is refused, though the boot check would pass",
  async (context) => {
    const host = await TestHost.start(context);
    await startHolder(host.machine, "stray", 0, 15_000);
    const { status, stderr } = await host.apply(
      oneSeat("4 GiB", { "gpu-memory-utilization": 0.1 }),
    );
    expect(stderr).toContain(
      "chat does not fit GPU 0: 5000 free + 0 own = 5000 MiB, below its 6096 MiB",
    );
    expect(status).toBe(1);
    expect(await host.files()).toBe("");
  },
);

test.concurrent("the last checks cover every card", async (context) => {
  const host = await TestHost.start(context);
  await startHolder(host.machine, "creep", 1, 19_500);
  await startHolder(host.machine, "squatter", 2, 700);
  const { status, stderr } = await host.apply(oneSeat("4 GiB"));
  expect(stderr).toContain(
    "GPU 1 has 500 MiB free, below its keep-free of 1000 MiB",
  );
  expect(stderr).toContain(
    "GPU 2 should be clear, but 700 MiB of it are in use",
  );
  expect(status).toBe(1);
});

test.concurrent(
  "requests are drained, a live run is not joined, and a neighbour's death halts the run",
  async (context) => {
    const host = await TestHost.start(context);
    await startHolder(host.machine, "speech", 0, 3000);
    const others = {
      speech: { kind: "container", gpus: [0], memory: "3000 MiB" },
    };
    await host.mustApply(oneSeat("4 GiB", {}, others));
    const first = await host.containers();

    setRunningRequests(host.machine, 8001, 2);
    const out = oneSeat("2 GiB", { "drain-timeout": "10m" }, others);
    const run = host.machine.spawn([`${out}/apply.sh`]);
    await until("the run to get there", () =>
      run.output().includes("waiting for 2 running requests"),
    );
    expect((await host.apply(out)).stderr).toContain("is still at work");
    expect(await host.containers()).toEqual(first);

    await host.sh("docker stop speech");
    setRunningRequests(host.machine, 8001, 0);
    const { status, stderr } = await run.done;
    expect(stderr).toContain(
      "others were healthy before chat restarted, and are not now\n  speech is exited",
    );
    expect(status).toBe(1);
    await host.sh("docker start speech");
    await host.mustApply(out);

    setRunningRequests(host.machine, 8001, 5);
    const impatient = oneSeat("3 GiB", { "drain-timeout": "1s" }, others);
    expect(await host.mustApply(impatient)).toContain(
      "5 requests still run after 1 s",
    );
  },
);
