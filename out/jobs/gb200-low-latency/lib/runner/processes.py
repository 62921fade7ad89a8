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


def _living() -> list[Process]:
    processes = []
    for name in filter(str.isdigit, os.listdir("/proc")):
        fields = _read(f"/proc/{name}/stat").rpartition(b")")[2].split()
        if fields and fields[0] != b"Z":
            processes.append(Process(int(name), int(fields[1]), int(fields[2])))
    return processes


def _has_mark(pid: int) -> bool:
    return f"{MARK}={os.environ[MARK]}".encode() in _read(f"/proc/{pid}/environ").split(b"\0")


def _read(path: str) -> bytes:
    """Nothing for a process that has ended, or is another user's."""
    try:
        return Path(path).read_bytes()
    except OSError:
        return b""
