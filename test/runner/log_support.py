"""Writes logs as the engines do, and reads their causes."""

import tempfile
import unittest
from pathlib import Path

from support import ROOT

from runner.logs import find_cause, patterns_of

STAMPED = "[2026-01-05 09:30:00 TP1] "
CHAINED = "During handling of the above exception, another exception occurred:"


def recorded(name):
    return (ROOT / f"test/fixtures/engine-logs/{name}.log").read_text()


def under(prefix, *lines):
    return "".join(f"{prefix}{line}\n" for line in lines)


def bare(*lines):
    return under("", *lines)


def logged(level, process="EngineCore"):
    return f"({process} pid=7) {level} 01-05 09:30:00 [file.py:1] "


def dynamo(level):
    return f"2026-01-05T09:30:00.000000Z {level:>5} file.function: "


def traceback(*exception):
    return ["Traceback (most recent call last):", '  File "file.py", line 1, in run', "    raise Odd(text)", *exception]


class LogTest(unittest.TestCase):
    engine = "vllm"

    def cause(self, log, **options):
        with tempfile.NamedTemporaryFile() as file:
            Path(file.name).write_text(log, errors="surrogateescape")
            return " ".join(find_cause(Path(file.name), patterns_of(self.engine), **options)).strip()

    def gives(self, log, cause):
        self.assertEqual(self.cause(log), cause)

    def matches(self, log, pattern):
        self.assertRegex(self.cause(log), pattern)
