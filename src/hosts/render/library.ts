// A host's lib/, which has the same bytes for every host.
import lib from "../../../templates/hosts/lib/*?folder";
import runner from "../../../templates/runner/*?folder";
import vllmLogs from "../../engines/vllm/logs_vllm.py?raw";
import { LOG_LINES } from "../../engines/vllm/log.js";
import { bashString } from "../../formats/bash.js";
import { CONTEXT_BYTES, DEFAULT_UTILIZATION, mibUp } from "../memory.js";

export const VLLM_CONSTANTS = `# shellcheck shell=bash
# shellcheck disable=SC2034 # The other parts of the library read these variables.
# What the rollout knows of vLLM: its defaults, and lines of its log.

CONTEXT_MIB=${mibUp(CONTEXT_BYTES)}
VLLM_DEFAULT_UTILIZATION=${DEFAULT_UTILIZATION}
LOG_READY=${bashString(LOG_LINES.ready)}
LOG_PINNED_KV=${bashString(LOG_LINES.pinnedKv)}
LOG_PROFILED_KV=${bashString(LOG_LINES.profiledKv)}
LOG_KV_TOKENS=${bashString(LOG_LINES.kvTokens)}
`;

/** The part of a job's runner that finds the cause in a log. */
const LOG_READER = Object.fromEntries(
  Object.entries({ ...runner, "logs_vllm.py": vllmLogs })
    .filter(([name]) => /^(__init__|log|tracebacks)/.test(name))
    .map(([name, text]) => [`runner/${name}`, text]),
);

/** By path in the host's output. */
export const LIBRARY: ReadonlyMap<string, string> = new Map(
  Object.entries({
    ...lib,
    ...LOG_READER,
    "vllm.sh": VLLM_CONSTANTS,
  }).map(([name, text]) => [`lib/${name}`, text]),
);
