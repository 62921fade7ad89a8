import { posix } from "node:path";
import library from "../../../templates/hosts/observe.sh?raw";
import { bashCommand, bashString } from "../../formats/bash.js";
import {
  shippedCatalogue,
  spellingsOf,
} from "../../engines/vllm/flags/index.js";
import { BOOT_LOG_PATTERN } from "../../engines/vllm/log.js";
import type { Host } from "../model.js";
import { SIZING_FLAGS } from "../sizing-flags.js";

const NUMBER = /^[0-9.]+(e-?[0-9]+|[kmgtKMGT])?$/;
const REPORTED_FLAGS = {
  ...SIZING_FLAGS,
  "kv-cache-memory-bytes": NUMBER,
  "gpu-memory-utilization": NUMBER,
  port: NUMBER,
  model: /^[A-Za-z0-9_./][A-Za-z0-9_./+-]*$/,
};

/** The script that `bash -s` reads on the host. */
export function observeScript({ seats, neighbours }: Host): string {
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
    ...seats.map(({ container, service, stack: { settings } }) => {
      const file = posix.join(settings.dir, settings.file);
      const call = bashCommand(["report_seat", container, service, file]);
      return `${call} "$LOG_PATTERN"`;
    }),
    ...neighbours.map((n) => bashCommand(["report_container", n.container])),
    "report_other_containers",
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
