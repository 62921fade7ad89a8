"""Starts the commands of the steps. server.sh spells them, so what was reviewed there is what runs."""

import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Optional

from runner.causes import cause_in
from runner.plan import Json


def start(
    command: str, log: str, words: Sequence[str] = (), env: Optional[Mapping[str, str]] = None, keep: Sequence[int] = ()
) -> "subprocess.Popen[bytes]":
    """`words` are `NAME=VALUE`s over the command's variables, then flags. `keep` are descriptors for it to inherit."""
    return subprocess.Popen(
        [os.environ["RIGSMITH_BASH"], str(Path.cwd() / "server.sh"), "exec", command, log, *words],
        env={**os.environ, **(env or {})},
        stdin=subprocess.DEVNULL,
        pass_fds=keep,
        start_new_session=True,
    )


def signal_group(leader: int, number: int = signal.SIGKILL) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, number)


def outcome(plan: Json, log: str, status: Optional[int], seconds: int) -> str:
    """Why a program did not end well. Its status is None if it ran out of time."""
    if status == 0:
        return ""
    if status is None:
        return f"timed out after {seconds} s{cause_in(plan, log)}"
    number = -status if status < 0 else status - 128
    names = {member.value: member.name.removeprefix("SIG") for member in signal.Signals}
    end = f"was killed by signal {names[number]}" if number in names else f"exited with status {status}"
    return end + cause_in(plan, log)


def run_to_end(plan: Json, process: "subprocess.Popen[bytes]", log: str, seconds: int) -> str:
    try:
        return outcome(plan, log, process.wait(seconds), seconds)
    except subprocess.TimeoutExpired:
        signal_group(process.pid)
        process.wait()
        return outcome(plan, log, None, seconds)
