"""A client opens its file only once the engines are up, so what it would refuse is refused here."""

import itertools
import json
import os
from collections.abc import Iterator
from pathlib import Path

from runner.failure import Failure
from runner.job import Job
from runner.launcher import say
from runner.plan import Json

JITTER_SECONDS = 0.1


def _refusal(reason: str) -> Failure:
    return Failure("preflight", reason)


def _lines(path: str) -> Iterator[str]:
    """The client ends a line at a lone CR too."""
    with open(path, encoding="utf-8", errors="replace") as file:
        yield from file


def requests_in(path: str) -> int:
    return sum(1 for line in _lines(path) if line.strip())


def is_readable(_job: Job, path: str, first_character: str = "") -> None:
    if not Path(path).is_file() or not os.access(path, os.R_OK) or not Path(path).stat().st_size:
        raise _refusal(f"cannot read the data set {path}, or it is empty; in a container, mount its folder")
    with open(path, "rb") as file:
        start = b"".join(file.read(4096).split()).decode("latin-1")
    if first_character and start[:2] not in (first_character + '"', first_character + "{"):
        raise _refusal(
            f"the data set {path} does not start as JSON with {first_character}; "
            "check dataset.format, and save it as UTF-8 with no byte order mark"
        )


def has_conversations(job: Job, path: str) -> None:
    """A file for each. They can take gigabytes, so the first stands for all."""
    first = min(Path(path).glob("*.json"), default=None) if Path(path).is_dir() else path
    if first is None:
        raise _refusal(f"the data set {path} has no .json file")
    is_readable(job, str(first), "{")
    _fields_of(str(first), 1, "".join(_lines(str(first))), ("id", "models", "block_size", "requests"))


def prompts_have(_job: Job, path: str, *keys: str) -> None:
    for number, line in enumerate(_lines(path), 1):
        if line.strip():
            _fields_of(path, number, line, keys)


def trace_suffices(_job: Job, path: str, requests: str, ticks_a_second: str = "", seconds: str = "") -> None:
    """A trace is replayed from its start, and never drawn from again. `requests` may be `all`."""
    count = requests_in(path)
    replayed = count if requests == "all" else int(requests)
    if count > replayed:
        say(f"no point replays more than the first {replayed} of the {count} requests of {path}")
    if count < replayed:
        raise _refusal(
            f"the trace {path} has {count} requests, but a point replays {replayed}; "
            "lower min-prompts or prompts-per-concurrency"
        )
    keys = ("timestamp", "input_length", "output_length", "hash_ids") if seconds else ()
    latest = 0.0
    for number, line in enumerate(itertools.islice(_lines(path), replayed), 1):
        if not line.strip():
            raise _refusal(f"the trace {path} has an empty line")
        stamp = _fields_of(path, number, line, keys).get("timestamp")
        if not seconds or not isinstance(stamp, (int, float)):
            continue
        due = stamp / int(ticks_a_second)
        # The client sends the lines in turn, so these would go in one burst.
        if due < latest - JITTER_SECONDS:
            raise _refusal(f"line {number} of the trace {path} is due before an earlier line; sort it by timestamp")
        latest = max(latest, due)
    if seconds and latest >= int(seconds):
        raise _refusal(
            f"request {replayed} of the trace {path} is due after {latest:.0f} s, and "
            f"timeouts.benchmark is {seconds} s; raise that, or set min-prompts to replay fewer. "
            "Its times must count from 0, in the unit of dataset.format"
        )


def _fields_of(path: str, number: int, line: str, keys: tuple[str, ...]) -> Json:
    try:
        fields = json.loads(line)
    except ValueError as error:
        raise _refusal(f"line {number} of the data set {path} is not JSON: {getattr(error, 'msg', error)}") from None
    for key in keys:
        if not isinstance(fields, dict) or key not in fields:
            raise _refusal(f'line {number} of the data set {path} has no "{key}"')
    return fields if isinstance(fields, dict) else {}
