"""What the scripts call: `python3 lib/runner COMMAND ARGUMENT...`, in the run's folder."""

import sys
from pathlib import Path
from typing import Callable

from runner.guard import guard
from runner.listeners import find_stranger
from runner.plan import read_plan, secrets_of
from runner.record import record_node, record_service


def hide(*files: str) -> None:
    """Hides secrets in the files, or with none between the input and the output."""
    secrets = secrets_of(read_plan())
    if not files:
        sys.stdout.write(secrets.hide(sys.stdin.buffer.read().decode(errors="replace")))
    for path in filter(Path.is_file, map(Path, files)):
        text = path.read_text(errors="surrogateescape")
        hidden = secrets.hide_values(text)
        if hidden != text:
            path.write_text(hidden, errors="surrogateescape")


def service(name: str, interface: str, *argv: str) -> None:
    """The input has the service's variables, each ended by a NUL."""
    entries = sys.stdin.buffer.read().decode(errors="replace").split("\0")[:-1]
    environ = {key: value for key, _, value in (entry.partition("=") for entry in entries)}
    record_service(read_plan(), name, interface, list(argv), environ)


COMMANDS: dict[str, Callable[..., None]] = {
    "find-stranger": find_stranger,
    "guard": lambda: guard(read_plan()),
    "hide": hide,
    "record-node": lambda: record_node(read_plan()),
    "record-service": service,
}


def main(arguments: list[str]) -> int:
    COMMANDS[arguments[0]](*arguments[1:])
    return 0
