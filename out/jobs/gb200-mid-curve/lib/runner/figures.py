"""From requests to figures: in seconds and tokens a second, under InferenceX's names."""

import math
from collections.abc import Sequence
from statistics import fmean, median, stdev
from typing import NamedTuple, Optional

from runner.requests import Request

Figures = dict[str, float]

PERCENTILES = {"median": 50, "p90": 90, "p99": 99}
LEAST_STEADY = 4
# Student's t at 95%, by the number of batches. Neighbouring requests share the engine's steps, so only batches vary.
T_95 = {4: 3.182, 5: 2.776, 6: 2.571, 7: 2.447, 8: 2.365}


class Steady(NamedTuple):
    """The part of a load without its ramps."""

    start: float
    end: float
    # Those due within it, in order.
    requests: list[Request]
    figures: Figures
    # Half of each figure's 95% interval, as a share of the figure.
    uncertainty: Figures


def percentile(ordered: Sequence[float], percent: float) -> float:
    """Interpolated, as the clients' are."""
    place = (len(ordered) - 1) * min(100, max(0, percent)) / 100
    below = math.floor(place)
    return ordered[below] + (ordered[math.ceil(place)] - ordered[below]) * (place - below)


def completed(requests: Sequence[Request]) -> list[Request]:
    return [request for request in requests if not request.error]


def _times(requests: Sequence[Request], metric: str) -> list[float]:
    return sorted(time for request in completed(requests) if (time := getattr(request, metric)) is not None)


def latencies(requests: Sequence[Request], metrics: Sequence[str] = ("ttft", "tpot", "e2el")) -> Figures:
    figures = {}
    for metric in metrics:
        if times := _times(requests, metric):
            figures[f"mean_{metric}"] = fmean(times)
            figures.update({f"{name}_{metric}": percentile(times, percent) for name, percent in PERCENTILES.items()})
    return figures


def throughputs(count: float, input_tokens: float, output_tokens: float, seconds: float) -> Figures:
    return {
        "request_throughput": count / seconds,
        "output_throughput": output_tokens / seconds,
        "total_token_throughput": (input_tokens + output_tokens) / seconds,
    }


def achieved_rate(requests: Sequence[Request]) -> Optional[float]:
    """How many requests a second got their first token: a queue in the client or in the engines lowers it alike."""
    times = sorted(request.first_token for request in completed(requests))
    return (len(times) - 1) / (times[-1] - times[0]) if len(times) > 1 and times[-1] > times[0] else None


def steady_part(requests: Sequence[Request], now: Optional[float] = None) -> Optional[Steady]:
    """None for a load too short to have one. `now` is the time of a load that goes on."""
    done = completed(requests)
    if not done:
        return None
    # The first wave meets idle engines all at once. One long answer in it must not use up the point.
    first_end = min(request.end for request in done)
    wave_ends = [request.end for request in done if request.sent < first_end] or [first_end]
    start = min(max(wave_ends), 2 * median(wave_ends))
    after = sorted(request for request in requests if request.sent >= start)
    # The last wave ends on emptying engines, which spares its tokens and not its first one.
    last_sent = max(request.sent for request in requests) if now is None else now
    end = last_sent - median(request.end - request.sent for request in completed(after) or done)
    within = [request for request in after if request.sent <= end]
    if len(completed(within)) < max(LEAST_STEADY, len(wave_ends) // 2) or last_sent <= start:
        return None
    in_flight = sum(max(0, min(r.end, end) - max(r.sent, start)) for r in requests) / (end - start or math.inf)
    if not in_flight or not all(request.end > request.sent for request in completed(within)):
        return None
    figures = _figures(within, after, in_flight)
    return Steady(start, end, within, figures, _uncertainty(figures, within, after, in_flight))


def _figures(within: Sequence[Request], after: Sequence[Request], in_flight: float) -> Figures:
    """By Little's law. Counting the tokens in a window would swing with where it cuts a wave."""
    done = completed(within)
    seconds = sum(request.end - request.sent for request in within) / in_flight
    tokens = sum(r.input_tokens for r in done), sum(r.output_tokens for r in done)
    rates = throughputs(len(done), *tokens, seconds) if seconds > 0 else {}
    return {**rates, **latencies(after, ["ttft"]), **latencies(within, ["tpot", "e2el"])}


def _uncertainty(figures: Figures, within: list[Request], after: list[Request], in_flight: float) -> Figures:
    count = min(max(T_95), len(within))

    def batch(requests: list[Request], at: int) -> list[Request]:
        return requests[len(requests) * at // count : len(requests) * (at + 1) // count]

    batches = [_figures(batch(within, at), batch(after, at), in_flight) for at in range(count)]
    shares = {}
    for name, figure in figures.items():
        values = [one[name] for one in batches if name in one]
        if figure <= 0 or len(values) not in T_95:
            continue
        error = T_95[len(values)] * stdev(values) / math.sqrt(len(values))
        statistic, _, metric = name.partition("_")
        if statistic in ("p90", "p99"):
            error = max(
                error, _tail_error(_times(after if metric == "ttft" else within, metric), PERCENTILES[statistic])
            )
        if math.isfinite(error):
            shares[name] = error / figure
    return shares


def _tail_error(times: list[float], percent: float) -> float:
    """A batch may be too small to hold a tail, so this goes by the ranks that the true percentile could have."""
    reach = 1.96 * math.sqrt(percent * (100 - percent) / len(times))
    if percent + reach > 100:
        return math.inf
    middle = percentile(times, percent)
    return max(percentile(times, percent + reach) - middle, middle - percentile(times, percent - reach))
