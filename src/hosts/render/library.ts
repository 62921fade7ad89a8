// A host's lib/, which has the same bytes for every host.
import backup from "../../../templates/hosts/lib/backup.sh?raw";
import base from "../../../templates/hosts/lib/base.sh?raw";
import cause from "../../../templates/hosts/lib/cause.py?raw";
import compose from "../../../templates/hosts/lib/compose.sh?raw";
import container from "../../../templates/hosts/lib/container.sh?raw";
import differences from "../../../templates/hosts/lib/differences.py?raw";
import dotenv from "../../../templates/hosts/lib/dotenv.sh?raw";
import facts from "../../../templates/hosts/lib/facts.sh?raw";
import files from "../../../templates/hosts/lib/files.sh?raw";
import images from "../../../templates/hosts/lib/images.sh?raw";
import lock from "../../../templates/hosts/lib/lock.sh?raw";
import main from "../../../templates/hosts/lib/main.sh?raw";
import memory from "../../../templates/hosts/lib/memory.sh?raw";
import neighbours from "../../../templates/hosts/lib/neighbours.sh?raw";
import rollback from "../../../templates/hosts/lib/rollback.sh?raw";
import rollout from "../../../templates/hosts/lib/rollout.sh?raw";
import service from "../../../templates/hosts/lib/service.py?raw";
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
    "backup.sh": backup,
    "base.sh": base,
    "cause.py": cause,
    "compose.sh": compose,
    "container.sh": container,
    "differences.py": differences,
    "dotenv.sh": dotenv,
    "facts.sh": facts,
    "files.sh": files,
    "images.sh": images,
    "lock.sh": lock,
    "main.sh": main,
    "memory.sh": memory,
    "neighbours.sh": neighbours,
    "rollback.sh": rollback,
    "rollout.sh": rollout,
    "service.py": service,
    ...LOG_READER,
    "vllm.sh": VLLM_CONSTANTS,
  }).map(([name, text]) => [`lib/${name}`, text]),
);
