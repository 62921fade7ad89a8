// A test host: real Docker and Compose, stand-in GPUs, and an ordinary user who may use sudo.
import { chmodSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, vi, type TestContext } from "vitest";
import { renderFiles, writeFiles, type Files } from "../../support/project.js";
import { startDocker } from "../rig/docker.js";
import { Machine } from "../rig/machine.js";
import { tool } from "../rig/tools.js";
import { GPU_VOLUME, VLLM_IMAGE, installGpus, type Card } from "./gpus.js";
import type { Connection } from "./playbook-runner.js";

// Each test has a host of its own, so a file's tests run side by side, and each for longer.
vi.setConfig({ testTimeout: 900_000, maxConcurrency: 4 });

export const SECRET = "hf_0nly4TheHostsEyes";

/** For a seat that keeps its generated health check. */
export const CHECKED = { "service-options": {} };

/** Three cards of 20,000 MiB beside the driver's share. */
export const GPUS = [0, 1, 2].map((index) => ({
  index,
  memory: "20480 MiB",
  reserved: "480 MiB",
  ...(index === 2 ? { "keep-clear": true } : { "keep-free": "1000 MiB" }),
}));

const CARDS: Card[] = GPUS.map(({ index }) => ({
  index,
  totalMiB: 20_480,
  reservedMiB: 480,
}));

export function stack(name: string, more: object = {}) {
  return { dir: `/opt/stacks/${name}`, "gpu-access": "none", ...more };
}

/** Docker runs a health check once a second at best, and at a cost. Without one, a rollout asks the seat itself. */
const UNCHECKED = { "service-options": { healthcheck: { disable: true } } };

/** A seat of a generated stack. The stand-in's overhead is 2,000 MiB. */
export function seat(
  stack: string,
  port: number,
  kv: string,
  more: object = {},
) {
  return {
    stack,
    gpus: [0],
    image: VLLM_IMAGE,
    model: "org/model",
    port,
    bind: "0.0.0.0",
    "kv-cache": kv,
    overhead: "2000 MiB",
    volumes: [GPU_VOLUME],
    "ready-timeout": "60s",
    ...UNCHECKED,
    ...more,
  };
}

const leftovers: string[] = [];
afterAll(() => {
  for (const path of leftovers) rmSync(path, { recursive: true, force: true });
});

/** As `tempProject`, which cannot tell tests that run side by side apart. */
export function tempFolder(files: Files = {}): string {
  const dir = mkdtempSync(join(tmpdir(), "rigsmith-"));
  leftovers.push(dir);
  writeFiles(dir, files);
  return dir;
}

/** The folder that `generate` writes for a host, readable by the host's ordinary user. */
export function generate(host: object, more: Files = {}): string {
  const files = renderFiles({ "recipes/hosts/gpu1.yaml": host, ...more });
  const dir = tempFolder(
    Object.fromEntries([...files].map(([path, { text }]) => [path, text])),
  );
  const out = join(dir, "hosts/gpu1");
  for (const path of [dir, `${out}/apply.sh`]) chmodSync(path, 0o755);
  const { rollout } = JSON.parse(readFileSync(`${out}/plan.json`, "utf8"));
  leftovers.push(`/tmp/rigsmith-gpu1-${rollout}`);
  return out;
}

export class TestHost {
  private constructor(readonly machine: Machine) {}

  static async start(
    { onTestFinished }: TestContext,
    cards = CARDS,
  ): Promise<TestHost> {
    const machine = await Machine.start("gpu1");
    onTestFinished(() => machine.stop());
    await startDocker(machine);
    await installGpus(machine, cards);
    const host = new TestHost(machine);
    // The programs are mounted, as their links may lead through root's home folder.
    await host.sh(`
      useradd --no-create-home --no-log-init --home-dir /opt/home --password '*' ops
      install -d -o ops -g ops /opt/home
      chgrp ops /run/docker.sock
      chmod 755 "$PWD"
      echo 'ops ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/ops
      place() { touch /run/$1 && mount --bind "$2" /run/$1 && rm -f "$3" && ln -s /run/$1 "$3"; }
      place compose-plugin '${tool("docker-compose")}' /usr/local/lib/docker/cli-plugins/docker-compose
      place docker-client '${tool("docker")}' /usr/local/bin/docker`);
    return host;
  }

  /** The output of a script that root runs and that must succeed. */
  sh(script: string): Promise<string> {
    return this.machine.must(["bash", "-ec", script]);
  }

  readonly asOps: Connection = (argv, input) =>
    this.machine.run(
      ["setpriv", "--reuid=ops", "--regid=ops", "--init-groups", ...argv],
      {
        env: { HOME: "/opt/home", PATH: "/usr/local/bin:/usr/bin:/bin" },
        input,
      },
    );

  apply(out: string, ...options: string[]) {
    return this.machine.run([`${out}/apply.sh`, ...options]);
  }

  /** Both streams of a run that must succeed. */
  async mustApply(out: string, ...options: string[]): Promise<string> {
    const { status, output } = await this.apply(out, ...options);
    if (status !== 0)
      throw new Error(`Exit status ${status}:
${output}`);
    return output;
  }

  read(path: string): string {
    return readFileSync(this.machine.path(path), "utf8");
  }

  /** Everything under a folder: kind, owner, mode and digest. */
  files(dir = "/opt/stacks"): Promise<string> {
    return this.sh(`
      [ -d ${dir} ] || exit 0
      find ${dir} -mindepth 1 -printf '%p %y %u:%g %m %l\\n' | sort
      find ${dir} -type f -exec sha256sum {} + | sort`);
  }

  /** By name: id, status and command. */
  async containers() {
    const ids = (await this.sh("docker ps -aq")).split("\n").filter(Boolean);
    const all =
      ids.length > 0
        ? JSON.parse(await this.sh(`docker inspect ${ids.join(" ")}`))
        : [];
    const found: Record<
      string,
      { id: string; status: string; command: string }
    > = {};
    for (const { Name, Id, State, Args } of all) {
      found[Name.slice(1)] = {
        id: Id,
        status: State.Status,
        command: Args.join(" "),
      };
    }
    return found;
  }

  async snapshot() {
    return { files: await this.files(), containers: await this.containers() };
  }
}
