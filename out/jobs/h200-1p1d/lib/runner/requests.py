"""A point's requests, in one form for every client."""

import csv
import gzip
from pathlib import Path
from typing import NamedTuple, Optional


class Request(NamedTuple):
    """Times are seconds from the start of the load."""

    # When the load called for it. It waited in the client from then until it was sent.
    due: float
    sent: float
    first_token: float
    end: float
    input_tokens: int
    output_tokens: int
    # Empty for one that completed.
    error: str = ""

    @property
    def ttft(self) -> float:
        return self.first_token - self.due

    @property
    def e2el(self) -> float:
        return self.end - self.due

    @property
    def tpot(self) -> Optional[float]:
        return (self.end - self.first_token) / (self.output_tokens - 1) if self.output_tokens > 1 else None


def error_in(text: object) -> str:
    """Clients keep whole tracebacks, whose last line says enough."""
    lines = str(text or "").strip().splitlines()
    return lines[-1].strip()[:200] if lines else "no answer"


def save(requests: list[Request], path: Path) -> None:
    with gzip.open(path, "wt", compresslevel=6, encoding="utf-8", errors="replace", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(Request._fields)
        table.writerows([*(f"{time:.6f}" for time in request[:4]), *request[4:]] for request in requests)
