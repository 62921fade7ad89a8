// The three uses of `observe`. Each throws a `DiagnosticError`, having written nothing, if the host cannot be read.
import { readFileSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import {
  DiagnosticError,
  diagnose,
  hasErrors,
  type Diagnostic,
} from "../../diagnostics/diagnostic.js";
import { DiagnosticLog } from "../../diagnostics/log.js";
import { replaceFile, writeProjectFile } from "../../output/write.js";
import { decodeFile } from "../../recipe/decode.js";
import { folderDisk, memoryDisk } from "../../recipe/disk.js";
import { RecipeReader } from "../../recipe/reader.js";
import { Catalogues } from "../../engines/vllm/catalogues.js";
import { adoptionCodes } from "../adoption-codes.js";
import { checkHostPlan } from "../check/host.js";
import { loadFlags } from "../load-flags.js";
import type { Host } from "../model.js";
import { planHost } from "../plan/host.js";
import { renderHost } from "../render/host.js";
import { adopt } from "./adopt.js";
import { readHost, type Connection } from "./connect.js";
import { driftOf } from "./drift.js";
import { readingFaults, seatFaults } from "./faults.js";
import { observedText } from "./observed-file.js";
import { openHost, type JobsOf } from "./open.js";
import { snapshotOf, type Snapshot } from "./snapshot.js";
import { pinAdvice, summaryLines } from "./summary.js";

export interface ObserveOptions extends Connection {
  readonly adopt?: boolean;
  readonly allowStopped?: boolean;
  /** In bytes. */
  readonly margin?: number;
  /** A host that was just imported names no job, and needs none. */
  readonly jobsOf?: JobsOf;
}

export interface Outcome {
  readonly lines: readonly string[];
  readonly diagnostics: readonly Diagnostic[];
  readonly isFine: boolean;
}

/** Writes the observed file, and with `adopt` the host file's missing figures. */
export function observeHost(
  dir: string,
  name: string,
  options: ObserveOptions,
): Outcome {
  const reader = new RecipeReader(folderDisk(dir), new DiagnosticLog());
  // The old observed file is left unread: a fault in it must not keep it from being replaced.
  const host = openHost(reader, name, options.jobsOf);
  const snapshot = lookAt(host, options);
  throwIfAny(seatFaults(host, snapshot, options.allowStopped ?? false));

  const path =
    reader.list("observed").get(name) ?? `recipes/observed/${name}.yaml`;
  writeProjectFile(dir, path, observedText(snapshot));
  const lines = [...summaryLines(snapshot), "", `Wrote ${path}.`];
  if (!options.adopt) return { lines, diagnostics: [], isFine: true };
  const adopted = adoptInto(dir, host, snapshot, options);
  return {
    ...adopted,
    lines: [...lines, ...adopted.lines, ...pinAdvice(snapshot)],
  };
}

/** Writes nothing. */
export function checkHost(
  dir: string,
  name: string,
  options: ObserveOptions,
): Outcome {
  const reader = new RecipeReader(folderDisk(dir), new DiagnosticLog());
  const observed = reader.list("observed").get(name);
  const host = openHost(reader, name, options.jobsOf, observed);
  const plan = planHost(loadFlags(host, new Catalogues(reader)));
  checkHostPlan(plan);
  const isPlanned = !hasErrors(reader.log.list());
  const planned = isPlanned ? { plan, files: renderHost(plan) } : undefined;
  const drift = driftOf(host, lookAt(host, options, true), planned);
  const { path } = host.recipe.file;
  const lines =
    drift.length === 0
      ? [`${name} is as ${path} describes it.`]
      : [`${name} has drifted from ${path}:`, ...drift.map((d) => `  ${d}`)];
  if (!isPlanned) {
    lines.push(
      "Only its stated figures were compared: `rigsmith validate` shows why it cannot be planned.",
    );
  }
  return { lines, diagnostics: [], isFine: drift.length === 0 };
}

function lookAt(
  host: Host,
  connection: Connection,
  compares = false,
): Snapshot {
  const records = readHost(host, connection, compares);
  throwIfAny(readingFaults(host, records));
  return snapshotOf(host, records);
}

function throwIfAny(faults: readonly Diagnostic[]): void {
  if (faults.length > 0) throw new DiagnosticError(...faults);
}

function adoptInto(
  dir: string,
  host: Host,
  snapshot: Snapshot,
  { margin, jobsOf }: ObserveOptions,
): Outcome {
  const { path } = host.recipe.file;
  const target = realpathSync(join(dir, path));
  const bytes = readFileSync(target);
  const before = decodeFile(path, bytes).verbatim;
  const { text, written, faults } = adopt(host, before, snapshot, margin);
  const outcome = { diagnostics: faults, isFine: faults.length === 0 };
  if (written.length === 0) {
    const lines = outcome.isFine ? [`${path} lacks no figure.`] : [];
    return { ...outcome, lines };
  }
  if (
    !bytes.equals(Buffer.from(before)) ||
    !stillLoads(dir, host, text, jobsOf)
  ) {
    const message =
      "the file is not UTF-8, or its layout is too unusual to edit";
    const hint = `write these in: ${written.join("; ")}`;
    throwIfAny([diagnose(adoptionCodes["cannot-adopt"], path, message, hint)]);
  }
  replaceFile(target, text, statSync(target).mode);
  const lines = [`Wrote into ${path}:`, ...written.map((line) => `  ${line}`)];
  return { ...outcome, lines };
}

function stillLoads(
  dir: string,
  host: Host,
  text: string,
  jobsOf: JobsOf | undefined,
): boolean {
  const files = new Map([[host.recipe.file.path, text]]);
  const disk = memoryDisk(files, folderDisk(dir));
  try {
    openHost(new RecipeReader(disk, new DiagnosticLog()), host.name, jobsOf);
    return true;
  } catch (error) {
    if (error instanceof DiagnosticError) return false;
    throw error;
  }
}
