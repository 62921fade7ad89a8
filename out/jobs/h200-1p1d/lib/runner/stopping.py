"""When a load has gone on long enough."""

import math
import resource
from collections.abc import Sequence
from statistics import median
from typing import Optional

from runner import slo
from runner.figures import Steady, completed, steady_part
from runner.points import Point
from runner.requests import Request

# The figures that `precision` is about.
PRECISE = ("output_throughput", "median_tpot")
LEAST_REQUESTS = 6
LEAST_SECONDS = 1
# A point near its target ends, unsure, at this many times the requests and the window that a pass needs.
MOST_PROOFS = 5
MOST_WINDOWS = 3
# The share of every limit below which a search need not prove a load that it will climb past.
FAR_INSIDE = 0.8
# Linux has this many ports for the connections to one address.
PORTS = 28_000


def most_in_flight() -> int:
    """A router on the client's node has two connections for each request."""
    files = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return PORTS if files == resource.RLIM_INFINITY else max(1, min(PORTS, (files - 256) // 2))


def most_requests(point: Point) -> Optional[int]:
    """For a load that may need more prompts than the client has made."""
    return 10**9 if not point.is_trace and ("durationSeconds" in point.workload or "slo" in point.workload) else None


def has_own_length(point: Point) -> bool:
    return "durationSeconds" in point.workload or "precision" in point.workload


def reason_to_end(
    point: Point, requests: Sequence[Request], now: float, most_seconds: float = math.inf
) -> Optional[str]:
    """`requests` are those that have ended. `most_seconds` is the point's time limit, which its drain must fit too."""
    workload = point.workload
    if now >= workload.get("durationSeconds", math.inf):
        return "duration"
    if point.rate and _is_overloaded(point, point.rate, requests, now):
        return "overload"
    is_timed = "durationSeconds" in workload and "precision" not in workload and "search" not in workload
    is_judged = "slo" in workload and not point.is_trace and not is_timed
    if not is_judged and "precision" not in workload:
        return None
    steady = steady_part(requests, now) if requests else None
    if not is_judged:
        return "precision" if _is_precise(point, steady, now) else None
    drain = 2 * max((request.e2el for request in requests[-20:]), default=now / 2)
    if now + drain >= point.planned.get("secondsLeft", math.inf):
        return "time-limit"
    if now + drain >= 0.8 * most_seconds:
        return "length"
    return _reason_under_target(point, requests, steady, now)


def _is_precise(point: Point, steady: Optional[Steady], now: float) -> bool:
    if not steady or len(steady.requests) < LEAST_REQUESTS or now - steady.start < LEAST_SECONDS:
        return False
    # Answers of one token have no TPOT.
    shares = [steady.uncertainty.get(name, 1) for name in PRECISE if name in steady.figures]
    return all(share <= point.workload["precision"] for share in shares)


def _is_overloaded(point: Point, rate: float, requests: Sequence[Request], now: float) -> bool:
    """First tokens come clearly more slowly than the rate, and than their requests were due, as no burst explains."""
    done = sorted(completed(requests))
    sent = min(rate * now, math.inf if most_requests(point) else point.prompts)
    if not point.concurrency and sent - len(requests) > most_in_flight():
        return True
    if len(done) < LEAST_REQUESTS:
        return False
    count = max(1, len(done) // 10)
    first, last = done[:count], done[-count:]
    due = median(r.due for r in last) - median(r.due for r in first)
    took = median(r.first_token for r in last) - median(r.first_token for r in first)
    return took > max(due, (len(done) - count) / rate) * (1.1 + 2.5 / math.sqrt(len(done))) + 1


def _reason_under_target(
    point: Point, requests: Sequence[Request], steady: Optional[Steady], now: float
) -> Optional[str]:
    target = point.workload["slo"]
    if len(requests) < LEAST_REQUESTS:
        return None
    if not steady:
        # A rate has no opening burst to excuse a miss, and an overload may never have a steady part.
        fine = slo.meeting(target, requests) if point.rate else [not request.error for request in requests]
        return "miss" if sum(fine) < len(fine) * target["attainment"] / 2 else None
    verdict = slo.of_requests(point, requests, steady, standard=slo.LIVE)
    is_precise = "precision" not in point.workload or _is_precise(point, steady, now)
    proofs = verdict.requests / slo.requests_to_prove(target)
    if not verdict.met:
        is_gross = (verdict.attainment or 0) < target["attainment"] / 2
        if verdict.doubt is None and verdict.requests >= LEAST_REQUESTS and (is_gross or verdict.window >= 0.5):
            return "miss"
        # A search needs a sure pass, which this is unlikely to become.
        if "search" in point.workload and proofs >= 1 and verdict.window >= 1:
            return "miss"
    elif point.planned.get("isClimbing") and _is_far_inside(verdict):
        return "inside"
    if len(requests) < point.planned.get("leastRequests", point.prompts):
        return None
    if verdict.met and verdict.doubt is None and is_precise:
        return "pass"
    # Arrivals that fell short of their rate catch up in time.
    most = 2 if verdict.doubt == "short" else 1
    return "length" if proofs >= most * MOST_PROOFS and verdict.window >= most * MOST_WINDOWS else None


def _is_far_inside(verdict: slo.Verdict) -> bool:
    is_seen = verdict.window >= 0.25 and verdict.requests * verdict.window >= 5 and not verdict.is_growing
    return is_seen and max(verdict.used.values()) <= FAR_INSIDE


def planned_length(point: Point) -> str:
    duration, is_search = point.workload.get("durationSeconds"), "search" in point.workload
    if duration:
        return f"at most {duration} s" if is_search else f"{duration} s"
    if point.is_conversations:
        return f"{point.prompts} conversations"
    return "against the target" if most_requests(point) else f"{point.prompts} prompts"


def progress(point: Point, done: int, now: float) -> str:
    duration = point.workload.get("durationSeconds")
    if (most_requests(point) or point.is_conversations) and not duration:
        return f"{done} requests"
    left = duration - now if duration else (point.prompts - done) * now / done if done else None
    count = f"{done} requests" if duration else f"{done} of {point.prompts} requests"
    if left is None:
        return count
    time = f"{left / 60:.0f} min" if left >= 90 else f"{max(0, left):.0f} s"
    is_most = "precision" in point.workload or "search" in point.workload
    return f"{count}, {'at most' if is_most else 'about'} {time} left"
