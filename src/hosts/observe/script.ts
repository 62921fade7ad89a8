import { posix } from "node:path";
import differences from "../../../templates/hosts/lib/differences.py?raw";
import library from "../../../templates/hosts/observe.sh?raw";
import { bashCommand, bashString } from "../../formats/bash.js";
import { spellingsOf } from "../../engines/flags/index.js";
import { shippedCatalogue } from "../../engines/vllm/catalogues.js";
import { BOOT_LOG_PATTERN } from "../../engines/vllm/log.js";
import { OVERRIDE_FILE, USUAL_FILES } from "../compose/files.js";
import type { Host, Seat } from "../model.js";
import { otherFiles } from "../plan/stack.js";
import { SIZING_FLAGS } from "../sizing-flags.js";

const NUMBER = /^[0-9.]+(e-?[0-9]+|[kmgtKMGT])?$/;
const REPORTED_FLAGS = {
  ...SIZING_FLAGS,
  "kv-cache-memory-bytes": NUMBER,
  "gpu-memory-utilization": NUMBER,
  port: NUMBER,
  model: /^[A-Za-z0-9_./][A-Za-z0-9_./+-]*$/,
};

/** The script that `bash -s` reads on the host. `compares` adds what only a check for drift needs. */
export function observeScript(host: Host, compares: boolean): string {
  const { seats, neighbours, stacks } = host;
  const running = seats.filter(({ runs }) => runs);
  // A seat that is off may have passed its container's name on.
  const off = seats.filter(
    (seat) =>
      !seat.runs && !running.some((s) => s.container === seat.container),
  );
  const files = stacks.flatMap((stack) =>
    [stack.settings.file, OVERRIDE_FILE, ...otherFiles(stack).parts.keys()].map(
      (name) => posix.join(stack.settings.dir, name),
    ),
  );
  return scriptOf([
    ...(compares ? [`DIFFERENCES_PY=${bashString(differences)}`] : []),
    ...[...running, ...off].flatMap((seat) => [
      `${bashCommand(["report_seat", seat.container, seat.service])} "$LOG_PATTERN"`,
      ...(compares ? [comparison(host, seat)] : []),
    ]),
    ...neighbours.map((n) => bashCommand(["report_container", n.container])),
    ...(compares
      ? files.map((path) => bashCommand(["report_file", path]))
      : []),
    "report_other_containers",
  ]);
}

/** Reports every running container. */
export function surveyScript(): string {
  return scriptOf(["report_all_containers"]);
}

function comparison(
  { seats }: Host,
  { container, service, stack }: Seat,
): string {
  const { dir, file, project = "" } = stack.settings;
  const { merged } = otherFiles(stack);
  const ours = seats.flatMap((seat) => [seat.kvCacheKey, seat.utilizationKey]);
  const ignored = ["COMPOSE_FILE", "COMPOSE_PROFILES", ...ours].join(" ");
  const files =
    merged.length === 0 && USUAL_FILES.includes(file) ? [] : [file, ...merged];
  return bashCommand([
    "report_differences",
    container,
    service,
    dir,
    ignored,
    project,
    ...files,
  ]);
}

function scriptOf(reports: readonly string[]): string {
  const forms = Object.entries(REPORTED_FLAGS).map(
    ([flag, form]) => `FORMS['${flag}']=${bashString(form.source)}`,
  );
  const names = Object.keys(REPORTED_FLAGS).flatMap((flag) =>
    spellingsOf(flag, shippedCatalogue()).map(
      (spelling) => `NAMES['${spelling}']=${flag}`,
    ),
  );
  const calls = [
    "check_programs",
    "report_gpus",
    "report_programs",
    ...reports,
    "report end",
  ];
  return [
    library,
    ...forms,
    ...names,
    `LOG_PATTERN=${bashString(BOOT_LOG_PATTERN)}`,
    // A program that read its input would eat the rest of the script.
    `{\n  ${calls.join("\n  ")}\n} </dev/null\n`,
  ].join("\n");
}
