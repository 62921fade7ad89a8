"""When a load has gone on long enough."""

from collections.abc import Sequence
from typing import Optional

from runner.figures import steady_part
from runner.points import Point
from runner.requests import Request

# The figures that `precision` is about.
PRECISE = ("output_throughput", "median_tpot")
LEAST_REQUESTS = 6
LEAST_SECONDS = 1


def most_requests(point: Point) -> Optional[int]:
    """For a load that may need more prompts than the client has made."""
    return 10**9 if "durationSeconds" in point.workload and not point.is_trace else None


def may_end_early(point: Point) -> bool:
    return "durationSeconds" in point.workload or "precision" in point.workload


def is_enough(point: Point, requests: Sequence[Request], now: float) -> bool:
    if now >= point.workload.get("durationSeconds", float("inf")):
        return True
    precision = point.workload.get("precision", 0)
    steady = steady_part(requests, now) if precision else None
    if not steady or len(steady.requests) < LEAST_REQUESTS or now - steady.start < LEAST_SECONDS:
        return False
    # Answers of one token have no TPOT.
    return all(steady.uncertainty.get(name, 1) <= precision for name in PRECISE if name in steady.figures)


def progress(point: Point, done: int, now: float) -> str:
    duration = point.workload.get("durationSeconds")
    left = duration - now if duration else (point.prompts - done) * now / done if done else None
    count = f"{done} requests" if duration else f"{done} of {point.prompts} requests"
    if left is None:
        return count
    time = f"{left / 60:.0f} min" if left >= 90 else f"{max(0, left):.0f} s"
    return f"{count}, {'at most' if 'precision' in point.workload else 'about'} {time} left"
