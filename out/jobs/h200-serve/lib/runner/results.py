"""A client's result, in one form for every client."""

import json
import math
from pathlib import Path
from typing import NamedTuple, Optional

from runner.plan import Json
from runner.requests import Request


class BadResult(Exception):
    """Says what is wrong with a result's file, as a clause."""


class Result(NamedTuple):
    completed: int
    # The rest is None where the client does not say.
    requested: Optional[int] = None
    seconds: Optional[float] = None
    input_tokens: Optional[float] = None
    output_tokens: Optional[float] = None
    # Its own, under the names of `figures`.
    figures: Optional[dict[str, float]] = None
    # None of them has a wait: a client's file does not say when a request was due.
    requests: Optional[list[Request]] = None
    # Of the load, in seconds since 1970.
    started_at: Optional[float] = None
    # Every one that it gives, in seconds: by `ttft`, `tpot` or `e2el`, then by per cent.
    percentiles: Optional[dict[str, dict[float, float]]] = None

    def span(self, written_at: float) -> tuple[Optional[float], Optional[float]]:
        """When the load began and ended. The file's time is a last resort, as a client first computes its figures."""
        if not self.seconds:
            return None, None
        latest = written_at - self.seconds
        start = self.started_at if self.started_at and latest - 600 < self.started_at < latest else latest
        return start, start + self.seconds


def load(path: Path) -> Json:
    """The last of a file's objects, since a client may append one for each run."""
    data = path.read_bytes()
    text = data.decode(json.detect_encoding(data), errors="replace").strip()
    if not text:
        raise BadResult("the result's file is empty")
    decoder, end = json.JSONDecoder(), 0
    try:
        while end < len(text):
            value, end = decoder.raw_decode(text := text[end:].lstrip())
    except ValueError:
        raise BadResult("the result's file is cut short, or is not JSON") from None
    if not isinstance(value, dict):
        raise BadResult("the result's file is not a JSON object")
    return value


def number(fields: Json, *keys: str) -> Optional[float]:
    """Under the first of the keys that has a value."""
    key = next((key for key in keys if fields.get(key) is not None), None)
    if key is None:
        return None
    value = fields[key]
    if isinstance(value, bool) or not isinstance(value, (int, float)) or not 0 <= value < math.inf:
        raise BadResult(f"the result's `{key}` is {json.dumps(value)[:40]}")
    return float(value)
