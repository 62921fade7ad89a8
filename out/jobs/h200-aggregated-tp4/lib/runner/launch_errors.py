"""Finds why the nodes did not start, in the output of srun and of the container runtime."""

import re

from runner.log_lines import plain_lines
from runner.log_patterns import AnyOf
from runner.log_reader import shorten

ERROR = re.compile(
    r"(?:\d+: +)?(?:\[[\dT:.-]+\] )?"
    r"(?:(?:(?:srun|slurmstepd[\w.-]*): )?(?:error|fatal):|srun:(?= unrecognized| invalid)"
    r"|FATAL:|docker:|\[ERROR\]|(?=enroot-\w+: |\S*bash: ))"
    r" *(?:pyxis: +)?(.+)"
)
# These say only that something failed, or are what Enroot logged before it did.
VAGUE = AnyOf(
    "^container start failed",
    "^printing .*log file",
    "^couldn't start container",
    "^child [0-9]+ failed",
    "^failed to (import docker image|create container filesystem)",
    "^if the image has an unusual entrypoint",
    "^spank: ",
    "^Failed to invoke spank",
    r"tasks? [\d,-]+: (Exited|Terminated|Killed)",
    "exited with return code",
    r"^\*\*\* (STEP|JOB) .* CANCELLED AT \S+ \*\*\*",
    r"^\[(INFO|WARN)\]",
    "[Ww]arning: ",
    "going to /tmp instead",
    "^Unable to create TMPDIR",
    "^Setting TMPDIR",
)


def launch_error(output: str) -> str:
    errors = (match[1] for match in map(ERROR.match, plain_lines(output)) if match)
    return shorten(next((error for error in errors if not VAGUE.find(error)), ""))
