"""Whether a point meets its latency target, and how sure that is."""

import math
from collections.abc import Sequence
from statistics import NormalDist, fmean, median, stdev, variance
from typing import NamedTuple, Optional

from runner.figures import PERCENTILES, Figures, Steady, completed, percentile
from runner.plan import Json
from runner.points import Point
from runner.requests import Request
from runner.results import Result

# A limit's key, and the figure that it limits.
METRICS = {"ttft": "ttft", "tpot": "tpot", "e2e": "e2el"}
BATCHES = 12
# The steady part that a pass needs, in request latencies and in seconds. A rate's queue comes and goes slowly.
WINDOW_AT_A_RATE = (16, 20)
WINDOW_AT_A_CONCURRENCY = (4, 3)
# Past this share of a limit, a burst of arrivals that has not come yet could make a rate miss.
NEAR = 0.8
# The further windows that it then needs, and those after which its own bursts are evidence enough.
NEAR_WINDOWS, AMPLE_WINDOWS = 1.5, 9

DOUBTS = {
    "short": "the point was too short to be sure",
    "edge": "that is too near the target to be sure",
    "growing": "latency was still growing",
    "unknown": "the client's percentiles cannot tell; it must write each request",
}


class Standard(NamedTuple):
    """What it takes to be sure."""

    z: float
    # From the window's first third to its last, as a share of a limit. Twice this of a request's latency.
    most_growth: float
    # Random arrivals may fall short of their rate, and then prove only a lower one.
    least_offered: float
    least_window: float


FINAL = Standard(1.96, 0.1, 0.95, 1)
# A load that goes on is looked at many times, and must still pass once its last requests have ended.
LIVE = Standard(2.33, 0.05, 0.98, 1.3)


class Verdict(NamedTuple):
    # None where a summary cannot tell.
    met: Optional[bool]
    # A key of DOUBTS, or None if it is sure.
    doubt: Optional[str]
    requests: int
    attainment: Optional[float]
    # The share of each limit that the target's percentile of the requests takes.
    used: Figures
    # As a multiple of what a pass needs.
    window: float = 0
    is_growing: bool = False

    def stored(self) -> Json:
        sure = self.doubt is None
        return {"met": self.met, "sure": sure, "doubt": self.doubt, "requests": self.requests, "used": self.used}


def limits_of(slo: Json) -> Figures:
    return {key: slo[key] for key in METRICS if key in slo}


def wilson(share: float, count: float, z: float) -> tuple[float, float]:
    middle = share + z * z / (2 * count)
    reach = z * math.sqrt(share * (1 - share) / count + z * z / (4 * count * count))
    return (middle - reach) / (1 + z * z / count), (middle + reach) / (1 + z * z / count)


def requests_to_prove(slo: Json) -> float:
    """With no miss among them."""
    return float(FINAL.z**2 * slo["attainment"] / (1 - slo["attainment"]))


def meeting(slo: Json, requests: Sequence[Request]) -> list[bool]:
    """A request at a limit meets it, whatever the rounding of its times."""
    limits = [(METRICS[key], limit + 1e-9) for key, limit in limits_of(slo).items()]
    return [not r.error and all((getattr(r, metric) or 0) <= limit for metric, limit in limits) for r in requests]


def _independent(meets: Sequence[bool]) -> float:
    """Misses come in bursts, so these requests are worth only this many independent ones."""
    size, share = len(meets) // BATCHES, sum(meets) / len(meets)
    if size < 2 or share in (0, 1):
        return len(meets)
    spread = variance(sum(meets[at * size : (at + 1) * size]) / size for at in range(BATCHES))
    return len(meets) / max(1, spread * size / (share * (1 - share)))


def _times(requests: Sequence[Request], metric: str) -> list[float]:
    return sorted(getattr(request, metric) or 0 for request in requests)


def _is_growing(slo: Json, done: Sequence[Request], most: float) -> bool:
    third = len(done) // 3
    if not third:
        return False
    # Of a request of the usual length, since the lengths of the two thirds differ by chance.
    tokens = median(request.output_tokens for request in done) - 1
    ends = [{key: median(_times(part, key)) for key in ("ttft", "tpot")} for part in (done[:third], done[-third:])]
    first, last = ({**end, "e2e": end["ttft"] + tokens * end["tpot"]} for end in ends)
    is_slower = last["e2e"] > first["e2e"] * (1 + 2 * most) + 0.05
    return is_slower or any(last[key] - first[key] > most * limit for key, limit in limits_of(slo).items())


def _may_swing_past(slo: Json, done: Sequence[Request], used: Figures, spare_windows: float) -> bool:
    """A rate's latency swings slowly. The swings that were seen say how high a rarer one would go."""
    if spare_windows < NEAR_WINDOWS and max(used.values()) > NEAR:
        return True
    size, z = len(done) // BATCHES, NormalDist().inv_cdf(slo["attainment"])
    if spare_windows >= AMPLE_WINDOWS or not size:
        return False
    batches = [done[at * size : (at + 1) * size] for at in range(BATCHES)]
    for key, limit in limits_of(slo).items():
        highs = [percentile(_times(batch, METRICS[key]), 100 * min(0.9, slo["attainment"])) for batch in batches]
        if fmean(highs) + z * stdev(highs) > limit:
            return True
    return False


def of_requests(
    point: Point, requests: Sequence[Request], steady: Optional[Steady], unsent: int = 0, standard: Standard = FINAL
) -> Verdict:
    """Judges the steady part, or else all of `requests`."""
    slo = point.workload["slo"]
    judged, target = steady.requests if steady else requests, slo["attainment"]
    meets, done = meeting(slo, judged) + [False] * unsent, completed(judged)
    attainment = sum(meets) / len(meets)
    low, high = wilson(attainment, _independent(meets), standard.z)
    used = {
        key: percentile(_times(done, METRICS[key]), 100 * target) / limit
        for key, limit in limits_of(slo).items()
        if done
    }
    window, is_offered = 0.0, True
    if steady and done:
        latencies, seconds = WINDOW_AT_A_RATE if point.rate else WINDOW_AT_A_CONCURRENCY
        span = steady.end - steady.start
        window = span / max(seconds, latencies * median(request.end - request.sent for request in done))
        is_offered = len(judged) >= standard.least_offered * (point.rate or 0) * span
    # A trace's load changes as it was recorded, and conversations grow.
    is_growing = not (point.is_trace or point.is_conversations) and _is_growing(slo, done, standard.most_growth)
    met, doubt = attainment >= target, None
    if not met:
        # The first wave of a concurrency meets idle engines all at once, and is slower than the rest.
        is_fair = steady or point.rate or attainment == 0
        doubt = "short" if not is_fair else "edge" if high >= target else None
    elif window < standard.least_window or not is_offered or len(meets) < requests_to_prove(slo):
        doubt = "short"
    elif is_growing:
        doubt = "growing"
    elif low < target or (point.rate and _may_swing_past(slo, done, used, window - standard.least_window)):
        doubt = "edge"
    return Verdict(met, doubt, len(meets), attainment, used, window, is_growing)


def of_summary(point: Point, result: Result, requested: int) -> Verdict:
    """Percentiles only bound the share of requests that meet every limit."""
    slo = point.workload["slo"]
    target, least, most, used = slo["attainment"], 1.0, 1.0, {}
    for key, limit in limits_of(slo).items():
        figures = result.figures or {}
        known: dict[float, Optional[float]] = {
            percent: figures.get(f"{name}_{METRICS[key]}") for name, percent in PERCENTILES.items()
        }
        given = {**known, **(result.percentiles or {}).get(METRICS[key], {})}
        times = {percent / 100: time for percent, time in given.items() if time is not None}
        least -= 1 - max((share for share, time in times.items() if time <= limit), default=0)
        most = min([most, *(share for share, time in times.items() if time > limit)])
        if times:
            used[key] = times[min((share for share in times if share >= target), default=max(times))] / limit
    is_passed = most < 1
    least, most = (max(0, bound) * result.completed / requested for bound in (least, most))
    if least >= target - 1e-9:
        doubt = None if wilson(least, requested, FINAL.z)[0] >= target else "short"
        return Verdict(True, doubt, requested, None, used)
    if most <= target + 1e-9:
        return Verdict(False, None if wilson(most, requested, FINAL.z)[1] < target else "edge", requested, None, used)
    return Verdict(None, "edge" if is_passed else "unknown", requested, None, used)


def goodput(verdict: Verdict, requests: Sequence[Request], steady: Optional[Steady]) -> float:
    """The requests a second that met every limit."""
    good = (verdict.attainment or 0) * verdict.requests
    if steady and "request_throughput" in steady.figures:
        return steady.figures["request_throughput"] * good / len(completed(steady.requests))
    return good / (max(request.end for request in requests) - min(request.sent for request in requests) or math.inf)


def in_words(record: Json) -> str:
    slo, attainment = record["slo"], record["figures"].get("attainment")
    verb = {True: "meets", False: "misses", None: "may or may not meet"}[slo["met"]]
    facts = [f"{key} at {share:.0%} of its limit" for key, share in slo["used"].items()]
    if attainment is not None:
        # Rounded down, so that a miss never reads as the target.
        facts.insert(0, f"{math.floor(attainment * 10_000 + 1e-6) / 100:g}% of {slo['requests']:,} requests within it")
    text = f"{verb} the target" + (f" ({', '.join(facts)})" if facts else "")
    return f"{text}, but {DOUBTS[slo['doubt']]}" if slo["doubt"] else text
