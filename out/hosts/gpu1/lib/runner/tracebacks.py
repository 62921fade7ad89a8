"""Follows one process through a Python traceback, to its exception's whole message."""

import re

from runner.log_lines import Line
from runner.log_patterns import CRASH, DIAGNOSIS, GUESSES, NATIVE, AnyOf, Patterns

HEAD = "Traceback (most recent call last):"
EXCEPTION = re.compile(r"[A-Za-z_][\w.<>]*(: |:?$)")
CHAIN = AnyOf("^During handling of the above exception", "^The above exception was the direct cause", r"\+-\+---")
FILLER = AnyOf("^$", "For further information visit", r"\+-----")
NEXT_HEADING = AnyOf("^Exception (ignored|in thread)")
HAS_MORE = AnyOf(":$", r"validation errors? for \S+$")


class Traceback:
    def __init__(self, patterns: Patterns) -> None:
        self._patterns = patterns
        # `frames`, then `raised`. One that a warning quotes is `quoted`, and before its head `ignored`.
        self.stage = ""
        self.message = ""
        # The first exception of a chain.
        self.origin = ""
        self._source = self._level = self._code = self._heading = ""
        # `open` where further lines are surely the message's own, and `whole` where they are not.
        self._extent = ""

    def begin(self, line: Line) -> None:
        self.stage = "quoted" if self.stage == "ignored" or "WARN" in line.text else "frames"
        self._source = line.source

    def read_frame(self, line: Line) -> None:
        text = line.text
        if line.source and line.source != self._source:
            return
        if re.match("    .*[a-z]", text):
            self._code = text.strip()
        elif EXCEPTION.match(text) and self.stage == "quoted":
            self.stage = ""
        elif EXCEPTION.match(text):
            self.begin_message(line._replace(text=f"{text}: {self._code}") if text == "AssertionError" else line)

    def begin_message(self, line: Line) -> None:
        self.stage, self._source, self._level = "raised", line.source, line.level
        self.message = self._heading = line.text
        self._extent = "open" if line.source or HAS_MORE.find(line.text) else ""

    def takes(self, line: Line) -> bool:
        """Takes the further lines of a message, and the exception that it led to."""
        text, patterns = line.text, self._patterns
        if CHAIN.find(text):
            self.stage, self.origin = "frames", self.origin or self.message
            return True
        if FILLER.find(text):
            return True
        if text.endswith(HEAD) or line.source != self._source or patterns.fatal.find(text):
            return False
        if patterns.lasting.find(text):
            return False
        if self._is_news(line) if not line.source else line.level != self._level:
            return False
        if self._extent != "whole":
            self._extend(text)
        return True

    def _is_news(self, line: Line) -> bool:
        patterns = self._patterns
        kinds = (CRASH, NEXT_HEADING, patterns.death, patterns.working, patterns.busy, patterns.stopping)
        return bool(line.level) or any(kind.find(line.text) for kind in kinds)

    def _extend(self, text: str) -> None:
        if self._heading and (DIAGNOSIS.find(text) or NATIVE.find(text)):
            if len(self.message) >= len(self._heading) + 120:
                self.message = f"{self._heading} ..."
            self._heading, self._extent = "", "open"
        elif "Warning: " in text or GUESSES.find(text) or (not self._extent and not text.startswith(" ")):
            self._extent = "whole"
            return
        if len(self.message) <= 1200:
            self.message += f" {text.lstrip()}"
