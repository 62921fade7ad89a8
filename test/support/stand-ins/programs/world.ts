/** What every stand-in knows: where it runs, how it is to misbehave, and where it keeps records. */
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";

type ServerFault =
  | "die-at-boot"
  /** Dies, with its arguments and the variable LOGIN as its last words. */
  | "print-all"
  | "never-ready"
  | "never-answer"
  /** Once a client hangs. */
  | "die-in-sweep"
  | "quit-in-sweep"
  /** Ignores SIGTERM, as do its two children, one of which leaves its process group. */
  | "stubborn";

type ClientFault =
  | "hang"
  | "crash"
  | "no-result"
  | "complete-none"
  | "complete-90-percent"
  | "no-tokens"
  | "short-answers"
  | "cut-short";

/** A key is a program, or `program@rank`; for a client, `client@concurrency`. */
export interface Faults {
  [engine: `vllm${string}`]:
    | ServerFault
    | "slow-boot"
    | "fail-completions"
    | "hang-completions"
    | "deadlock-in-sweep"
    | "stuck-in-sweep"
    | "long-prefill"
    | "refuse-sweep"
    /** Preempts, and finds prompts in its cache. */
    | "crowded"
    /** Generates half of what the client counts. */
    | "cut-answers"
    | "recompute"
    | "recompute-in-sweep"
    | "fetch-nothing"
    | "other-connector";
  [sidecar: `pd-sidecar${string}`]: ServerFault;
  epp?: ServerFault | "decode-only" | "decode-only-in-sweep" | "no-metrics";
  envoy?: ServerFault | "reject-config";
  [client: `client${string}`]: ClientFault;
  lm_eval?: "hang" | "crash";
  [smi: `nvidia-smi${string}`]: "two-gpus" | "no-driver";
}

export interface Start {
  program:
    | "vllm"
    | "pd-sidecar"
    | "epp"
    | "envoy"
    | "client"
    | "lm_eval"
    | "sbatch"
    | "srun"
    | "docker"
    | "apptainer";
  rank: number;
  argv: string[];
  env: Record<string, string>;
  cwd: string;
  pid: number;
  ppid: number;
  time: number;
}

export interface Request {
  rank: number;
  port: number;
  /** "prefill" and "decode" are the two halves of a disaggregated request. */
  stage: "prefill" | "decode" | "whole";
  prompt: unknown;
  maxTokens: number;
  time: number;
}

export const argv = process.argv.slice(3);
export const rank = Number(
  process.env.NODE_RANK ?? process.env.SLURM_PROCID ?? 0,
);

const ownAddress = process.env.ALL_IPS?.split(",")[rank];
/** Ranks that share the loopback interface bind one address each; others bind all unless told, as the real programs do. */
export const bindAddress =
  flag("--host") ?? (ownAddress?.startsWith("127.") ? ownAddress : "0.0.0.0");
export const localAddress =
  bindAddress === "0.0.0.0" ? "127.0.0.1" : bindAddress;

export const worldFile = (name: string) =>
  join(dirname(process.argv[1]!), name);

export function record(name: string, entry: unknown): void {
  appendFileSync(worldFile(`${name}.jsonl`), `${JSON.stringify(entry)}\n`);
}

export function recordStart(program: Start["program"]): void {
  const { env, pid, ppid } = process;
  const cwd = process.cwd();
  record("starts", {
    program,
    rank,
    argv,
    env,
    cwd,
    pid,
    ppid,
    time: Date.now(),
  });
}

export function faultOf(program: string, at = rank): string | undefined {
  const faults = JSON.parse(readFileSync(worldFile("faults.json"), "utf8"));
  return faults[`${program}@${at}`] ?? faults[program];
}

/** The last value of `--name value` or `--name=value`. */
export function flag(name: string): string | undefined {
  const index = argv.findLastIndex((word) => word.split("=")[0] === name);
  if (index < 0) return undefined;
  const word = argv[index]!;
  return word === name ? argv[index + 1] : word.slice(name.length + 1);
}

export function die(message: string, status = 1): never {
  console.error(message);
  record("death", Date.now());
  process.exit(status);
}

/** Bounded, so that a failed test leaves nothing for long. */
export function stayAlive(): void {
  setTimeout(() => process.exit(99), 600_000);
}

export const isMidSweep = () => existsSync(worldFile("mid-sweep"));

export function whenMidSweep(action: () => void): void {
  setInterval(() => isMidSweep() && action(), 20);
}
