import { engineCodes } from "../../codes.js";
import { countOf, isOn, reportAt, textOf } from "../instance.js";
import type { RoleEngine } from "../role-engine.js";
import { roleCodes } from "../../role-codes.js";

/** Reports flags with which an engine would boot, and then not answer the job's own requests. */
export function checkReach(engine: RoleEngine): void {
  const conflict = engineCodes["flag-conflict"];
  if (countOf(engine, "api-server-count") === 0) {
    const message = "with no API server, the router could not reach the engine";
    reportAt(
      engine,
      "api-server-count",
      conflict,
      message,
      "give it 1 or more",
    );
  }
  for (const name of ["grpc", "ssl-certfile"]) {
    if (!isOn(engine, name)) continue;
    const message = `with \`--${name}\`, the engine would not speak the plain HTTP that the router does`;
    reportAt(engine, name, conflict, message, "remove it");
  }
  if (engine.hasOnlyUsers) return;
  if (isOn(engine, "skip-tokenizer-init")) {
    const message =
      "with `--skip-tokenizer-init`, the engine would refuse the job's prompts, which are text";
    reportAt(engine, "skip-tokenizer-init", conflict, message, "remove it");
  }
  if (textOf(engine, "runner") === "pooling") {
    const message =
      "with `--runner pooling`, the engine would give no completions, and the job asks for one first";
    reportAt(engine, "runner", conflict, message, "remove it");
  }
  // Only probes call a pod unasked, and `/health` needs no key.
  if (!engine.isInPod && isOn(engine, "api-key")) {
    reportAt(
      engine,
      "api-key",
      roleCodes["needs-api-key"],
      "the job's first completion carries no API key, and fails if the engine asks for one",
      "remove it",
    );
  }
}
