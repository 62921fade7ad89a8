// oxlint-disable vitest/no-standalone-expect -- Tests call these methods.
import { execFileSync } from "node:child_process";
import { randomInt } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { machine } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { parse } from "yaml";
import { JobSite, type Scenario } from "../../support/job-site.js";
import {
  outputOf,
  start,
  type RunOptions,
  type Started,
} from "../../support/processes.js";

/** With Python, all that the scripts may count on. */
const BASIC_TOOLS = `bash cat cp cut date dirname env head mkdir mkfifo mktemp mv realpath rm rmdir sleep stdbuf tail timeout tr wc`;
const toolPaths = execFileSync("bash", ["-c", `type -P ${BASIC_TOOLS}`], {
  encoding: "utf8",
})
  .trim()
  .split("\n");

/** The interpreter itself, since a version manager's shim needs its own PATH. */
export const PYTHON = join(
  dirname(
    execFileSync("python3", ["-c", "import sys; print(sys.executable)"], {
      encoding: "utf8",
    }),
  ),
  "python3",
);

/** For a `command` client: one request, which the stand-in engine counts as 16. */
export const REQUEST = `node -e 'fetch(process.env.BASE_URL + "/v1/completions", {method: "POST", headers: {"content-type": "application/json"}, body: JSON.stringify({prompt: "a", stands_for: {requests: 16}})}).then((answer) => answer.text())'`;

type Env = NodeJS.ProcessEnv;

/** Holds `port` until the test ends; false if another holds it. */
export async function holdPort(port: number, host: string): Promise<boolean> {
  const server = createServer();
  onTestFinished(() => void server.close());
  return new Promise((resolve) =>
    server
      .on("error", () => resolve(false))
      .listen(port, host, () => resolve(true)),
  );
}

/** Ports that no other test uses, with room to move up, below those that the kernel assigns. The first is the claim. */
async function claimPorts() {
  let base: number;
  do base = 21_000 + 100 * randomInt(110);
  while (!(await holdPort(base, "127.0.0.1")));
  return {
    envoy: base + 1,
    "envoy-admin": base + 2,
    epp: base + 3,
    "epp-health": base + 4,
    "epp-metrics": base + 5,
    vllm: base + 6,
    sidecar: base + 14,
    rpc: base + 18,
    master: base + 26,
    nixl: base + 30,
  };
}

/** A generated job whose nodes are the addresses 127.0.1.1, 127.0.1.2 and so on. */
export class LoopbackJob extends JobSite {
  ports!: Awaited<ReturnType<typeof claimPorts>>;
  private readonly started: Started[] = [];

  static async create(scenario: Scenario = {}): Promise<LoopbackJob> {
    const site = new LoopbackJob(scenario);
    site.ports = await claimPorts();
    onTestFinished(async () => {
      await site.stop();
      site.remove();
    });
    mkdirSync(join(site.dir, "tools"));
    for (const path of [...toolPaths, process.execPath, PYTHON])
      symlinkSync(path, join(site.dir, "tools", path.split("/").at(-1)!));
    site.standIns.add(["sbatch", "srun", "docker", "apptainer"]);
    site.standIns.script(
      "scontrol",
      `[[ $2 == hostnames ]] && printf '%s\\n' \${3//,/ }`,
    );
    site.standIns.script(
      "getent",
      `for host in "\${@:2}"; do echo "127.0.1.\${host#node} STREAM $host"; done`,
    );
    await site.generate({
      ...scenario,
      job: { ports: site.ports, ...scenario.job },
    });
    return site;
  }

  get ranks(): number[] {
    return Array.from({ length: this.plan.nodes }, (_, rank) => rank);
  }

  get endpoints(): any[] {
    return parse(this.read("endpoints.yaml")).endpoints;
  }

  start(argv: string[], { env, cwd = "/" }: RunOptions = {}): Started {
    const PATH = `${this.standIns.bin}:${this.dir}/tools`;
    const base = { PATH, HOME: this.dir, SHLVL: "1", LANG: "C.UTF-8" };
    this.started.push(start(argv, { cwd, env: { ...base, ...env } }));
    return this.started.at(-1)!;
  }

  /** Starts one rank's server.sh as a person would, without Slurm. */
  startRank(rank: number, env: Env = {}): Started {
    const ALL_IPS = this.ranks.map((r) => `127.0.1.${r + 1}`).join();
    return this.start([join(this.folder, "server.sh")], {
      env: { NODE_RANK: `${rank}`, ALL_IPS, ...env },
    });
  }

  /** Starts every rank that way. Gives the outcome of the first to end, and stops the others. */
  async runRanks(env: Env = {}) {
    const ranks = this.ranks.map((rank) => this.startRank(rank, env));
    const first = await Promise.race(ranks.map(({ done }) => done));
    await this.stop();
    return first;
  }

  submit(args: string[] = [], options?: RunOptions): Started {
    return this.start([join(this.folder, "submit.sh"), ...args], options);
  }

  /** Submits the job, then starts the spooled copy of job.slurm as Slurm would. */
  async startBatch(env: Env = {}): Promise<Started> {
    await outputOf(this.submit([], { env }));
    const { cwd, env: submitted } = this.standIns.starts("sbatch").at(-1)!;
    return this.startSpooled(cwd, submitted);
  }

  startSpooled(cwd: string, env: Env = {}): Started {
    const slurm = {
      SLURM_JOB_ID: "4242",
      SLURM_SUBMIT_DIR: cwd,
      // Else a lone node would ask for this machine's own address.
      ...(this.plan.nodes === 1 && { ALL_IPS: "127.0.0.1" }),
      SLURM_JOB_NODELIST: this.ranks.map((rank) => `node${rank + 1}`).join(),
    };
    return this.start(["bash", join(this.standIns.dir, "slurm_script")], {
      cwd,
      env: { ...env, ...slurm },
    });
  }

  async run(env: Env = {}) {
    return (await this.startBatch(env)).done;
  }

  /** Runs the job, whose exit status and status.json must both tell of this end. */
  async expectEnd(state: "COMPLETED" | "FAILED", env: Env = {}): Promise<void> {
    const { status, output } = await this.run(env);
    expect([status, this.status.state], output).toEqual([
      state === "COMPLETED" ? 0 : 1,
      state,
    ]);
  }

  /** What started must be the services of plan.json: no more, and with their very words and variables. */
  expectPlannedServices() {
    const addressOf = (node: number) =>
      this.plan.nodes === 1 ? "127.0.0.1" : `127.0.1.${node + 1}`;
    const filledIn = (text: string) =>
      text
        .replaceAll(/<node-(\d+)>/g, (_, node) => addressOf(Number(node)))
        .replace("<interface>", "lo")
        .replace("<rdma-ports>", "")
        .replace("<arch>", machine())
        .replace("${HF_TOKEN}", "hush")
        .replace(/\$\{\w+\}/, "");
    const started = this.standIns
      .services()
      .map(({ program, rank, argv, env }) => ({
        node: rank,
        argv: [program, ...argv],
        env,
      }));
    const planned = this.plan.services.map(
      ({ node, argv, env, gpus }: any) => ({
        node,
        argv: argv.map(filledIn),
        env: expect.objectContaining({
          ...Object.fromEntries(
            Object.entries<string>(env).map(([k, v]) => [k, filledIn(v)]),
          ),
          ...(gpus.length > 0 && { CUDA_VISIBLE_DEVICES: gpus.join() }),
        }),
      }),
    );
    const inOrder = (list: any[]) =>
      list.toSorted((a, b) =>
        `${a.node} ${a.argv}`.localeCompare(`${b.node} ${b.argv}`),
      );
    expect(inOrder(started)).toEqual(inOrder(planned));
  }

  /** The command lines of the job's programs that still run. */
  leftOver(): string[] {
    return readdirSync("/proc").flatMap((pid) => {
      try {
        const command = readFileSync(`/proc/${pid}/cmdline`, "utf8");
        return command.includes(this.dir)
          ? [command.replaceAll("\0", " ")]
          : [];
      } catch {
        return []; // Not a process, or no longer one.
      }
    });
  }

  async stop(): Promise<void> {
    const started = this.started.splice(0);
    for (const program of started) program.kill();
    await Promise.all(started.map(({ done }) => done));
  }
}

/** The word that follows a flag. */
export function valueOf(argv: string[], flag: string): string | undefined {
  return argv.includes(flag) ? argv[argv.indexOf(flag) + 1] : undefined;
}
