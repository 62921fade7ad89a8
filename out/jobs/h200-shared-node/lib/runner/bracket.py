"""Picks the next load of a search, from those tried so far.

The highest load that met the target and the lowest miss above it bracket the answer. How much of each limit they used
says where between them to look.
"""

import math
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple, Optional

from runner.figures import Figures

# The most that one step multiplies or divides the load by. An overloaded rate leaves a queue to drain.
MOST_STEP = {"concurrency": 8, "request-rate": 3}
# How far above a miss to look once, in case the curve dips.
DIP = 1.5


class Bounds(NamedTuple):
    over: str
    min: float
    max: float
    within: float
    start: float


class Trial(NamedTuple):
    load: float
    met: bool
    # The share of each limit that it used.
    used: Figures
    # False for a pass that must be measured again before it is the answer.
    is_final: bool = True
    # The rate that an overload reached.
    capacity: Optional[float] = None


def standing(trials: Sequence[Trial]) -> list[Trial]:
    """The last trial of each load, by load."""
    return sorted({trial.load: trial for trial in trials}.values(), key=lambda trial: trial.load)


def bracket(trials: Sequence[Trial]) -> tuple[Optional[Trial], Optional[Trial]]:
    ordered = standing(trials)
    low = next((trial for trial in reversed(ordered) if trial.met), None)
    return low, next((trial for trial in ordered if not low or trial.load > low.load), None)


def is_climbing(bounds: Bounds, trials: Sequence[Trial], load: float) -> bool:
    """Whether a pass at this load would leave room for a higher one."""
    high = bracket(trials)[1]
    ceiling = high.load if high else bounds.max
    return all(trial.load != load for trial in trials) and max(load + 1e-9, _above(bounds, load)) < ceiling


def next_load(bounds: Bounds, trials: Sequence[Trial]) -> Optional[float]:
    """None once the search is over."""
    if not trials:
        return bounds.start
    low, high = bracket(trials)
    if not low:
        return _descend(bounds, trials)
    if high and high.load > _above(bounds, low.load):
        return _narrow(bounds, trials, low, high)
    if not high and low.load < bounds.max:
        return _climb(bounds, standing(trials))
    beyond = high and _past_a_dip(bounds, trials, high)
    return beyond or (None if low.is_final else low.load)


def _rounded(bounds: Bounds, load: float, direction: int = 0) -> float:
    """To a whole concurrency, or to three digits of a rate."""
    digits = 0 if bounds.over == "concurrency" else 2 - math.floor(math.log10(load))
    scaled = round(load * 10**digits, 6)
    whole = math.ceil(scaled) if direction > 0 else math.floor(scaled) if direction < 0 else round(scaled)
    return float(round(whole / 10**digits, digits))


def _above(bounds: Bounds, load: float) -> float:
    """The highest load whose miss would make `load` the answer."""
    return max(_rounded(bounds, load * (1 + bounds.within), -1), _rounded(bounds, load * 1.00001, 1))


def _below(bounds: Bounds, load: float) -> float:
    """The lowest load that a miss at `load` would make the answer."""
    return min(_rounded(bounds, load / (1 + bounds.within), 1), _rounded(bounds, load * 0.99999, -1))


def _aim(bounds: Bounds, edge: float) -> float:
    """Just under the edge, so that this load passes and the one above it misses."""
    return _rounded(bounds, max(bounds.min, edge / math.sqrt(1 + bounds.within)))


def _edges(bounds: Bounds, one: Trial, other: Trial) -> list[float]:
    """Where each limit that tightens from one load to a higher one is reached."""
    edges = []
    for key, first in one.used.items():
        second = math.inf if other.capacity else other.used.get(key, 0)
        if not 0 < first < second:
            continue
        if bounds.over == "request-rate":
            # As in any queue, the inverse of a latency falls about evenly to 0 at the capacity.
            share = (1 / first - 1) / (1 / first - 1 / second)
            edges.append(one.load + share * (min(other.load, other.capacity or math.inf) - one.load))
        elif first <= 1 < second:
            edges.append(one.load * (other.load / one.load) ** (math.log(first) / math.log(first / second)))
        else:
            edges.append(one.load + (1 - first) / (second - first) * (other.load - one.load))
    return edges


def _climb(bounds: Bounds, ordered: Sequence[Trial]) -> float:
    top = ordered[-1]
    passes = [trial for trial in ordered if trial.met]
    room = 1 / max([0.01, *top.used.values()])
    if len(passes) == 1:
        edge = top.load * room ** (1.5 if bounds.over == "concurrency" else 1)
    elif bounds.over == "concurrency":
        edge = min(_edges(bounds, passes[-2], top), default=math.inf)
    else:
        # Short points at near rates differ mostly by chance.
        edge = min([top.load * room**2, *_edges(bounds, passes[-2], top), *_edges(bounds, passes[0], top)])
    # On a curve that is flat just under a limit, short steps would never arrive.
    least = top.load * (1 + bounds.within) ** (2 ** max(0, len(passes) - 3)) if len(passes) < 9 else math.inf
    edge = min(max(edge, least), top.load * MOST_STEP[bounds.over] * math.sqrt(1 + bounds.within))
    return min(bounds.max, max(_aim(bounds, edge), _above(bounds, top.load)))


def _descend(bounds: Bounds, trials: Sequence[Trial]) -> Optional[float]:
    ordered = standing(trials)
    bottom = ordered[0]
    if bottom.load <= bounds.min:
        return None
    if bottom.capacity:
        edge = 0.8 * min(bottom.capacity, bottom.load)
    else:
        guess = bottom.load / min(MOST_STEP[bounds.over], max([1.1, *bottom.used.values()]) ** 1.5)
        edges = _edges(bounds, bottom, ordered[1]) if len(ordered) > 1 else []
        edge = max(min(edges, default=guess), bottom.load / MOST_STEP["concurrency"])
    # Steps grow with each miss in a row. A pass that did not hold was near the answer, so they then start anew.
    misses = sum(1 for _ in takewhile(lambda trial: not trial.met, reversed(trials)))
    most = bottom.load / (1 + bounds.within) ** (2 ** min(6, misses - 1))
    return max(bounds.min, min(_aim(bounds, min(edge, most)), _below(bounds, bottom.load)))


def _narrow(bounds: Bounds, trials: Sequence[Trial], low: Trial, high: Trial) -> float:
    # It was within its limits, but too near them to be sure, so the answer lies just below it.
    if not high.capacity and 0.8 < max(high.used.values(), default=0) < 1 and trials[-1] == high:
        return max(_below(bounds, high.load), _rounded(bounds, low.load * 1.00001, 1))
    middle = math.sqrt(low.load * high.load)
    edges = [edge for edge in _edges(bounds, low, high) if low.load <= edge <= high.load]
    load = _aim(bounds, min(edges)) if edges else _rounded(bounds, middle)
    # At a cliff, the estimate would creep up on it from one side.
    if len(trials) > 2 and trials[-1].met == trials[-2].met and len({trial.met for trial in trials[:-1]}) > 1:
        load = (max if trials[-1].met else min)(load, _rounded(bounds, middle))
    nearest = sorted([_above(bounds, low.load), _below(bounds, high.load)])
    load = min(max(load, nearest[0]), nearest[1])
    return load if low.load < load < high.load else _above(bounds, low.load)


def _past_a_dip(bounds: Bounds, trials: Sequence[Trial], high: Trial) -> Optional[float]:
    """Latency can fall again as batches fill, and a miss can be bad luck. So a second miss must back the first."""
    if bounds.over != "concurrency" or max(high.used.values(), default=math.inf) > 3:
        return None
    if any(1.2 <= trial.load / high.load <= 2 for trial in trials):
        return None
    load = min(bounds.max, _rounded(bounds, high.load * DIP, 1))
    return None if any(trial.load == load for trial in trials) else load
