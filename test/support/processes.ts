import { spawn } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";

export interface RunOptions {
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  input?: string;
}

export interface Outcome {
  /** Null after a signal. */
  status: number | null;
  stdout: string;
  stderr: string;
  /** Both streams, as they came. */
  output: string;
}

export interface Started {
  pid: number;
  done: Promise<Outcome>;
  /** What it has printed so far. */
  output: () => string;
  /** Signals the program's whole process group. */
  kill(signal?: NodeJS.Signals): void;
}

/** Starts a program in a process group of its own. */
export function start(argv: string[], options: RunOptions = {}): Started {
  const { cwd, env, input } = options;
  const child = spawn(argv[0]!, argv.slice(1), { cwd, env, detached: true });
  const seen = { stdout: "", stderr: "", output: "" };
  for (const stream of ["stdout", "stderr"] as const)
    child[stream].setEncoding("utf8").on("data", (text: string) => {
      seen[stream] += text;
      seen.output += text;
    });
  // A program may end without reading its input.
  child.stdin.on("error", () => {}).end(input);
  return {
    pid: child.pid!,
    done: new Promise((resolve, reject) => {
      child.on("error", reject);
      child.on("close", (status) => resolve({ status, ...seen }));
    }),
    output: () => seen.output,
    kill(signal = "SIGTERM") {
      try {
        process.kill(-child.pid!, signal);
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== "ESRCH") throw error;
      }
    },
  };
}

/** The standard output of a program that must succeed. */
export async function outputOf(program: Started): Promise<string> {
  const { status, stdout, output } = await program.done;
  if (status !== 0) throw new Error(`Exit status ${status}:\n${output}`);
  return stdout;
}

/** Polls until `probe` gives something truthy. The limit only keeps a broken test from hanging. */
export async function until<T>(
  what: string | (() => string),
  probe: () => T | Promise<T>,
  limitSeconds = 400,
): Promise<NonNullable<T>> {
  const deadline = Date.now() + limitSeconds * 1000;
  for (;;) {
    const value = await probe();
    if (value) return value;
    if (Date.now() > deadline)
      throw new Error(
        `Gave up waiting for ${typeof what === "string" ? what : what()}`,
      );
    await sleep(50);
  }
}
