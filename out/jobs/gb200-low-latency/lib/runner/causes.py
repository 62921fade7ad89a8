"""A job's logs, read with its engine's patterns and without its secrets."""

from pathlib import Path

from runner.log_reader import Cause
from runner.logs import find_cause, last_lines, patterns_of
from runner.plan import Json, secrets_of


def log_of(name: str) -> Path:
    return Path("logs", f"{name}.log")


def cause_of(plan: Json, name: str, has_ended: bool = False) -> Cause:
    return find_cause(log_of(name), patterns_of(plan["engine"]), secrets_of(plan).hide, has_ended)


def cause_in(plan: Json, name: str) -> str:
    """`: ` and the cause in a program's log, if it has one."""
    words = cause_of(plan, name).words
    return words and f": {words}"


def log_tail(plan: Json, path: Path) -> list[str]:
    return last_lines(path, secrets_of(plan).hide)
