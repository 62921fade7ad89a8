// What a job runs. `plan.json`, the scripts, the README and `diff` only spell these out.
import type { Focus } from "../recipe/recipe.js";
import type { Path } from "../recipe/tree.js";
import type { Variable } from "./variable.js";
import type { FlagWords, Word } from "./word.js";

/**
 * The bash and Python that a part brings to a job's `lib/`, by file name. Bash is read by server.sh,
 * `rigsmith_*.py` is for the hook, and other Python joins the runner.
 */
export type Library = Readonly<Record<string, string>>;

/** A function of such a library, with its arguments. From bash, `check MODULE.FUNCTION` calls one of the runner. */
export type Call = readonly Word[];

/** What the services or steps of one kind share. */
export interface Command {
  readonly name: string;
  readonly argv: readonly FlagWords[];
  readonly env: readonly Variable[];
  /** Kept from the program: always, or where another variable is set. */
  readonly unset?: readonly { name: string; ifSet?: string }[];
  /** Run before any weights load, on each node that has the command. */
  readonly checks?: readonly Call[];
  /** Run just before the program starts. */
  readonly preparations?: readonly Call[];
  /** The function that runs `argv`, where its first word is no program. */
  readonly via?: string;
}

/** `node` is the node's own address. */
export type Address = "0.0.0.0" | "127.0.0.1" | "node";

export interface PortRange {
  readonly number: number;
  readonly count: number;
}

/** As the program binds it. */
export interface Port extends PortRange {
  /** Its key under the recipe's `ports`, or the flag that names it. */
  readonly name: string;
  readonly address: Address;
  /** What no other program may take, where that is more than this one is sure to bind. */
  readonly reserves?: PortRange;
  /** Where the recipe moves it, if not under `ports`. It is then in the user's own text, so no run moves it. */
  readonly origin?: {
    readonly path: Path;
    readonly focus?: Focus;
    readonly hint: string;
    /** For when two programs have it from this same place. */
    readonly twinHint: string;
  };
}

/** A path that answers with success once a service is ready. Without one, an open port is enough. */
export interface Probe {
  readonly address: Exclude<Address, "0.0.0.0">;
  readonly port: number;
  readonly path?: string;
  /** Where `path` fails at times that a restart would not fix. */
  readonly livePath?: string;
  readonly isGrpc?: boolean;
}

/** A program that stays up for the whole run. Its end fails the job. */
export interface Service {
  /** Also names its log. */
  readonly name: string;
  readonly node: number;
  readonly command: Command;
  /** Its own, after the command's. */
  readonly flags: readonly FlagWords[];
  readonly env: readonly Variable[];
  readonly gpus: readonly number[];
  readonly ports: readonly Port[];
  readonly ready: Probe | undefined;
  /** The commands whose services must all be ready first. */
  readonly after: readonly string[];
}

/** A program that the coordinator runs to its end, once all services are ready. */
export interface Step {
  /** Also names its log. */
  readonly name: string;
  readonly command: Command;
  /** Its own, after the command's. */
  readonly flags: readonly FlagWords[];
  readonly seconds: number;
}

/** A service that is the only one of its command, and takes no GPU. */
export function soleService(
  node: number,
  command: Command,
  rest: Pick<Service, "ports" | "ready"> & Partial<Service>,
): Service {
  const { name } = command;
  return {
    name,
    node,
    command,
    flags: [],
    env: [],
    gpus: [],
    after: [],
    ...rest,
  };
}

export function onePort(name: string, address: Address, number: number): Port {
  return { name, address, number, count: 1 };
}

/** The commands of services or steps, each once and in order. */
export function commandsOf(users: readonly { command: Command }[]): Command[] {
  return [...new Set(users.map(({ command }) => command))];
}
