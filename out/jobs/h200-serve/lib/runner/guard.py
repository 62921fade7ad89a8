"""Holds a node's claims for as long as its script lives, and ends the programs that a killed script leaves."""

import os
import resource
import signal
import sys
import time
from contextlib import suppress

from runner.claims import Claims, Refusal
from runner.plan import Json, port_of
from runner.processes import started_by


def guard(plan: Json) -> None:
    """Reads `ports LEAST move|stay`, `gpus` and `children PID...`, and answers the first two with `yes` or `no`."""
    os.setsid()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    claims = Claims(plan)
    children: list[int] = []
    for line in sys.stdin:
        request, *words = line.split()
        try:
            if request == "children":
                children = [int(pid) for pid in words]
            elif request == "gpus":
                print("yes", *claims.gpus(), flush=True)
            else:
                offset = claims.ports(int(words[0]), words[1] == "move")
                print("yes", offset, *(f"{port}={port_of(plan, port, offset)}" for port in _planned(plan)), flush=True)
        except Refusal as refusal:
            print("no", refusal, flush=True)
    _end(children)


def _planned(plan: Json) -> set[int]:
    """Every port that a command or a probe can name."""
    bound = {int(port.rpartition(":")[2]) for service in plan["services"] for port in service["ports"]}
    return bound | {port for process in plan["processes"] for port in process["ports"].values()}


def _end(children: list[int]) -> None:
    """Keeps the claims while a program is still giving up its GPU."""
    deadline = time.monotonic() + 30
    while (left := started_by(children)) and time.monotonic() < deadline:
        for process in left:
            with suppress(OSError):
                os.kill(process.pid, signal.SIGKILL)
        time.sleep(0.05)
