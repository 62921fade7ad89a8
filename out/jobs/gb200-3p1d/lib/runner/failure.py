"""What ends a job, and how the launcher learns of it."""

import sys
from pathlib import Path
from typing import Optional

from runner.causes import log_tail
from runner.launcher import is_supervised, rank, tell
from runner.plan import Json, secrets_of


class Failure(Exception):
    def __init__(self, program: str, reason: str, log: Optional[str] = None, node: Optional[int] = None) -> None:
        """`log` names a file of `logs/`, without its ending."""
        super().__init__(reason)
        self.program, self.reason, self.log = program, reason, log
        self.node = rank() if node is None else node


def report(plan: Json, failure: Failure, weight: int = 0) -> None:
    """The launcher takes the failure of the greatest weight for the cause, and of those the first."""
    reason = secrets_of(plan).hide(failure.reason)[:800]
    log = Path.cwd() / "logs" / f"{failure.log}.log" if failure.log else None
    lines = log_tail(plan, log) if log else []
    if is_supervised():
        for line in lines:
            tell("log", failure.program, line)
        tell("failed", weight, failure.node, failure.program, reason, log or "")
    else:
        head = [f"FAILED on node {failure.node}: {failure.program}: {reason}", *([f"The end of {log}:"] if log else [])]
        print(*head, *lines, sep="\n", file=sys.stderr)
