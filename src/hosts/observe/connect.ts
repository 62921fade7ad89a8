// The one place where rigsmith reaches a host.
import { spawnSync, type SpawnSyncReturns } from "node:child_process";
import { refuse, type Place } from "../../diagnostics/diagnostic.js";
import { formatDuration } from "../../formats/plain.js";
import { adoptionCodes } from "../adoption-codes.js";
import type { Host } from "../model.js";
import { parseRecords, type Records } from "./records.js";
import { observeScript } from "./script.js";

export interface Connection {
  readonly local?: boolean;
  readonly sudo?: boolean;
  /** In seconds. */
  readonly timeout: number;
}

const SSH_FAILED = 255;

/** Where a script runs, and the place that a fault is reported at. */
export interface Target {
  readonly address: string;
  readonly place: Place | string;
}

/** Throws a `DiagnosticError` unless the script ran to its end. */
export function readHost(
  host: Host,
  connection: Connection,
  compares = false,
): Records {
  const target = {
    address: host.address ?? host.name,
    place: host.recipe.placeOf(["address"]),
  };
  return parseRecords(
    runScript(target, connection, observeScript(host, compares)),
  );
}

/** The output of a script that ends by printing the record `end`. */
export function runScript(
  { address, place }: Target,
  connection: Connection,
  script: string,
): string {
  const { local, sudo, timeout } = connection;
  // Neither an address nor a host's name can start with a dash, so neither is an option to ssh.
  const [program, ...args] = [
    ...(local ? [] : ["ssh", address]),
    ...(sudo ? ["sudo", "-n"] : []),
    "bash",
    "-s",
  ];
  const outcome = spawnSync(program, args, {
    input: script,
    encoding: "utf8",
    timeout: timeout * 1000,
    maxBuffer: 2 ** 26,
  });
  if (parseRecords(outcome.stdout ?? "").isComplete) return outcome.stdout;

  const [message, hint] = explain(outcome, program, address, connection);
  refuse(adoptionCodes["host-unreachable"], place, message, hint);
}

function explain(
  { stderr, status, error }: SpawnSyncReturns<string>,
  program: string,
  address: string,
  { local, sudo, timeout }: Connection,
): [message: string, hint: string] {
  const { code } = (error ?? {}) as NodeJS.ErrnoException;
  const where = local ? "this machine" : address;
  if (code === "ENOENT") {
    return [`\`${program}\` is not installed here`, "install it"];
  }
  if (code === "ETIMEDOUT") {
    return [
      `${where} gave no full answer within ${formatDuration(timeout)}`,
      "check the host and its `nvidia-smi`, or raise `--timeout`",
    ];
  }
  const said =
    stderr?.trim().split(/\r?\n/).slice(-3).join("; ") ||
    `exit status ${status}`;
  if (status === SSH_FAILED && !local) {
    return [
      `cannot reach ${where}: ${said}`,
      `check that \`ssh ${address} true\` works, or use \`--local\` on the host itself`,
    ];
  }
  return [
    `the script did not finish on ${where}: ${said}`,
    `it needs bash 4 or later${sudo ? ", and sudo without a password" : ""}`,
  ];
}
