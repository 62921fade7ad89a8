"""The processes that a node's script has started, read from /proc."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

# Every program inherits this variable, whose value is the script's own.
MARK = "RIGSMITH_NODE"


class Process(NamedTuple):
    pid: int
    parent: int
    group: int
    name: str
    state: str


def started_by(leaders: Collection[int]) -> list[Process]:
    """Those in the leaders' groups, those with the mark, and all below them. A process title overwrites the mark."""
    others = [process for process in _living() if process.pid != os.getpid()]
    found = {process for process in others if process.group in leaders or _has_mark(process.pid)}
    while True:
        pids = {process.pid for process in found}
        more = {process for process in others if process.parent in pids} - found
        if not more:
            return sorted(found)
        found |= more


def stopped_processes() -> dict[int, Process]:
    """One for each process group that has any."""
    return {process.group: process for process in _living() if process.state == "T"}


def _living() -> list[Process]:
    processes = []
    for name in filter(str.isdigit, os.listdir("/proc")):
        head, _, rest = _read(f"/proc/{name}/stat").decode(errors="replace").rpartition(")")
        fields = rest.split()
        if fields and fields[0] != "Z":
            processes.append(Process(int(name), int(fields[1]), int(fields[2]), head.partition("(")[2], fields[0]))
    return processes


def _has_mark(pid: int) -> bool:
    return f"{MARK}={os.environ[MARK]}".encode() in _read(f"/proc/{pid}/environ").split(b"\0")


def _read(path: str) -> bytes:
    """Nothing for a process that has ended, or is another user's."""
    try:
        return Path(path).read_bytes()
    except OSError:
        return b""
