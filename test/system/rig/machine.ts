import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import {
  outputOf,
  start,
  until,
  type Outcome,
  type RunOptions,
  type Started,
} from "../../support/processes.js";
import { TOOL_PATH } from "./tools.js";

/** Process 1 of a machine. It ends when its input closes, so even a killed test leaves nothing running. */
const INIT = `
dir=$1 name=$2
mount -t tmpfs -o mode=755 tmpfs /run
mkdir -m 1777 /run/lock
mount -t tmpfs tmpfs /dev/shm
for folder in /etc /opt /usr/local; do
  layer=$dir/layers$folder
  mkdir -p "$layer/upper" "$layer/work"
  mount -t overlay -o "lowerdir=$folder,upperdir=$layer/upper,workdir=$layer/work" overlay "$folder"
done
rm -f /etc/hosts /etc/resolv.conf
touch /etc/resolv.conf
echo "127.0.0.1 localhost $name" >/etc/hosts
printf '%s: files\\n' passwd group shadow hosts >/etc/nsswitch.conf
hostname "$name"
ip link set lo up
mount -t sysfs sysfs "$dir/sys"
mount --bind "$dir/sys/class/net" /sys/class/net
echo ready
read -r || true`;

/**
 * A pretend host: its own network (loopback only), host name, process table, /run and /dev/shm,
 * and private copies of /etc, /opt and /usr/local. All other files are shared.
 */
export class Machine {
  /** The environment of every program started here. Rigs add to it. */
  readonly env: NodeJS.ProcessEnv = {
    PATH: TOOL_PATH,
    HOME: process.env.HOME,
    LC_ALL: "C.UTF-8",
    // A top-level bash whose input is a socket, as Node's pipes are, would read ~/.bashrc.
    SHLVL: "1",
  };
  private readonly cleanUps: (() => unknown)[] = [];

  private constructor(
    readonly name: string,
    /** A scratch folder, at the same path inside and outside. */
    readonly dir: string,
    private readonly holder: ChildProcess,
  ) {}

  static async start(name = "host"): Promise<Machine> {
    const dir = mkdtempSync(join(tmpdir(), "rig-"));
    mkdirSync(join(dir, "sys"));
    const namespaces = ["--net", "--uts", "--ipc", "--mount", "--pid"];
    const init = ["bash", "--norc", "-ec", INIT, "init", dir, name];
    const holder = spawn(
      "unshare",
      [...namespaces, "--kill-child", "--mount-proc", ...init],
      { env: { PATH: TOOL_PATH }, stdio: ["pipe", "pipe", "inherit"] },
    );
    await Promise.race([once(holder.stdout, "data"), once(holder, "exit")]);
    if (holder.exitCode === null) return new Machine(name, dir, holder);
    rmSync(dir, { recursive: true });
    throw new Error("Could not make namespaces. The system tests need root.");
  }

  /** A process in this machine's network, as the test sees it. */
  get pid(): number {
    return this.holder.pid!;
  }

  /** Where the test finds one of the machine's files. */
  path(inside: string): string {
    return `/proc/${this.pid}/root${inside}`;
  }

  write(inside: string, text: string, mode = 0o644): void {
    mkdirSync(dirname(this.path(inside)), { recursive: true });
    writeFileSync(this.path(inside), text, { mode });
  }

  /** The command line that runs `argv` here, for callers that spawn it themselves with `env`. */
  wrap(argv: string[], cwd = this.dir): string[] {
    const pids = `--pid=/proc/${this.pid}/ns/pid_for_children`;
    const enter = ["nsenter", "-t", `${this.pid}`, "-n", "-u", "-i", "-m"];
    return [...enter, pids, "env", "-C", cwd, ...argv];
  }

  spawn(argv: string[], { cwd, env, input }: RunOptions = {}): Started {
    return start(this.wrap(argv, cwd), { env: { ...this.env, ...env }, input });
  }

  run(argv: string[], options?: RunOptions): Promise<Outcome> {
    return this.spawn(argv, options).done;
  }

  /** The standard output of a command that must succeed. */
  must(argv: string[], options?: RunOptions): Promise<string> {
    return outputOf(this.spawn(argv, options));
  }

  /** Starts a daemon and waits for the log line that says it is up. */
  async daemon(argv: string[], up: RegExp, options?: RunOptions) {
    const daemon = this.spawn(argv, options);
    let ended = false;
    void daemon.done.then(() => (ended = true));
    const log = () => `${argv[0]}:\n${daemon.output()}`;
    await until(log, () => ended || up.test(daemon.output()));
    if (ended) throw new Error(`Could not start ${log()}`);
    return daemon;
  }

  /** The command line of every live process but the first. */
  processes(): string[] {
    return this.processTable().map(({ command }) => command);
  }

  /** Kills the one process of this machine whose command line matches. */
  async kill(pattern: RegExp, signal = "KILL"): Promise<void> {
    const found = this.processTable().filter(({ command }) =>
      pattern.test(command),
    );
    if (found.length !== 1)
      throw new Error(`${found.length} processes match ${pattern}`);
    await this.must(["kill", `-${signal}`, found[0]!.pid]);
  }

  private processTable(): { pid: string; command: string }[] {
    const pids = readdirSync(this.path("/proc")).filter((e) => Number(e) > 1);
    return pids.flatMap((pid) => {
      try {
        const argv = readFileSync(this.path(`/proc/${pid}/cmdline`), "utf8");
        return argv
          ? [{ pid, command: argv.replaceAll("\0", " ").trim() }]
          : [];
      } catch {
        return []; // It ended meanwhile.
      }
    });
  }

  /** Registers work to do once every process here has ended. */
  afterStop(cleanUp: () => unknown): void {
    this.cleanUps.push(cleanUp);
  }

  /** Ends every process here, containers included, and removes every file. */
  async stop(): Promise<void> {
    if (this.holder.exitCode === null) {
      this.holder.stdin!.end();
      await once(this.holder, "exit");
    }
    for (const cleanUp of this.cleanUps.splice(0)) await cleanUp();
    rmSync(this.dir, { recursive: true, force: true });
  }
}
