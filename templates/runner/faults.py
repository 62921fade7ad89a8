"""Tells the launcher what became of a node's services."""

import time
from contextlib import ExitStack
from enum import IntEnum
from pathlib import Path
from typing import Optional

from runner.causes import cause_of, log_of
from runner.failure import Failure, report
from runner.logs import end_of, patterns_of
from runner.plan import Json
from runner.processes import stopped_processes


class Weight(IntEnum):
    """How surely a program failed first. Any other failure weighs 0, since it may be a symptom."""

    ECHO = 1
    FROZEN = 2
    ENDED = 3
    FATAL = 4


def report_services(plan: Json, *words: str) -> None:
    """Three words for each: its name, its process group, and how it ended, which is empty while it lives."""
    services = list(zip(words[::3], words[1::3], words[2::3]))
    stopped = stopped_processes()
    # These go first, since the launcher may not wait until a busy node has read its logs.
    for name, group, _ in services:
        if process := stopped.get(int(group)):
            reason = f"its process {process.pid} ({process.name}) is stopped"
            report(plan, Failure(name, reason, name), Weight.FROZEN.value)
    for name, _, outcome in sorted(services, key=lambda service: not service[2]):
        if fault := fault_of(plan, name, outcome):
            report(plan, Failure(name, fault[1], name), fault[0].value)


def fault_of(plan: Json, name: str, outcome: str) -> Optional[tuple[Weight, str]]:
    """None if the service lives, and its log shows nothing fatal."""
    kind, words = cause_of(plan, name, has_ended=bool(outcome))
    if kind == "fatal":
        return Weight.FATAL, words
    if not outcome:
        return None
    # An engine that ends its own processes may kill itself with them.
    if outcome.endswith("signal KILL") and not (kind == "echo" and _was_leaving(plan, log_of(name))):
        return Weight.FATAL, outcome
    if kind == "echo":
        return Weight.ECHO, words
    if "signal" in outcome:
        return Weight.FATAL, f"{outcome}: {words}" if words else outcome
    if kind == "stopped":
        return Weight.ENDED, "was told to stop by a signal from outside the job"
    return Weight.ENDED, words or outcome


def _was_leaving(plan: Json, log: Path) -> bool:
    return bool(patterns_of(plan["engine"]).leaving.find(end_of(log)))


def watch_logs(plan: Json, *names: str) -> None:
    """Returns once it has reported a dead process, after which an engine may take many seconds to end."""
    death = patterns_of(plan["engine"]).death
    with ExitStack() as stack:
        logs = {name: stack.enter_context(log_of(name).open("a+b", buffering=0)) for name in names}
        for log in logs.values():
            log.seek(0)
        unfinished = dict.fromkeys(names, b"")
        while True:
            time.sleep(0.1)
            for name, log in logs.items():
                news = unfinished[name] + log.read(1 << 22)
                unfinished[name] = news[-200:].rpartition(b"\n")[2]
                if any(True for _ in death.offsets(news[: len(news) - len(unfinished[name])])):
                    # When Slurm ends a job it signals every process, and this one's turn may be a moment later.
                    time.sleep(0.1)
                    if fault := fault_of(plan, name, ""):
                        report(plan, Failure(name, fault[1], name), fault[0].value)
                        return
