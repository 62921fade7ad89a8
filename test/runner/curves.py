"""Runs the search, and plain doubling and bisection, over measured curves. Run it with a file of them for a table."""

import json
import math
import random
import sys
from pathlib import Path
from statistics import median

import support

from runner import bracket
from runner.figures import percentile
from runner.stopping import FAR_INSIDE

OWN_CURVES = support.ROOT / "test/fixtures/curves/h200.json"
# Three repeats on an H200 spread 9% in TTFT and 2% in TPOT, and three draws spread 1.69 standard deviations.
NOISE = {"ttft": 0.09 / 1.69, "tpot": 0.02 / 1.69}
WITHIN, MOST = 0.1, 16_384


class Curve:
    """Takes `{points: [[concurrency, TTFT, TPOT], ...]}`, or points in the form of our own."""

    def __init__(self, stored):
        rows = [
            row if isinstance(row, list) else [row["concurrency"], row["ttftMs"]["p50"], row["tpotMs"]["p50"]]
            for row in stored["points"]
        ]
        self.rows = sorted({row[0]: row for row in rows if min(row) > 0}.values())
        self.gpus = math.prod(stored.get(key) or 1 for key in ("tp_size", "pp_size", "attention_dp_size"))

    def at(self, load):
        """Straight in log-log between its points, flat below them, and in proportion above."""
        low = max((row for row in self.rows if row[0] <= load), default=self.rows[0])
        high = next((row for row in self.rows if row[0] >= load), [load, *(v * load / low[0] for v in low[1:])])
        share = math.log(load / low[0]) / math.log(high[0] / low[0]) if high[0] > low[0] else 0
        return {key: low[at] * (high[at] / low[at]) ** share for at, key in enumerate(NOISE, 1)}

    def highest_within(self, limits, known):
        def meets(load):
            return all(time <= limits[key] for key, time in self.at(load).items())

        loads = [known, *(row[0] for row in self.rows), MOST]
        low = max(load for load in loads if meets(load))
        high = min((load for load in loads if load > low), default=low)
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if meets(middle) else (low, middle)
        return low


def start_of(curve):
    """As the generator plans it."""
    return round(32 * math.sqrt(curve.gpus))


def search(measure, start):
    bounds, trials = bracket.Bounds("concurrency", 1, MOST, WITHIN, start), []
    while load := bracket.next_load(bounds, trials):
        used = measure(load)
        ends_early = bracket.is_climbing(bounds, trials, load) and max(used.values()) <= FAR_INSIDE
        trials.append(bracket.Trial(load, max(used.values()) <= 1, used, not ends_early))
    low = bracket.bracket(trials)[0]
    return low.load if low else 0


def double_and_bisect(measure, start):
    low, high, load = 0, None, start
    while high is None or high > max(low + 1, low * (1 + WITHIN)):
        low, high = (load, high) if max(measure(load).values()) <= 1 else (low, load)
        load = 2 * load if high is None else (low + high) // 2
    return low


METHODS = {
    "search": lambda measure, curve: search(measure, start_of(curve)),
    "doubling from 4, then bisection": lambda measure, _: double_and_bisect(measure, 4),
    "the same, from the search's start": lambda measure, curve: double_and_bisect(measure, start_of(curve)),
}


def cases(path, each):
    """Targets that a load on the curve just meets: by TPOT, by TTFT, or by both."""
    draw = random.Random(1)
    for curve in map(Curve, json.loads(Path(path).read_bytes())):
        for at in range(each if len(curve.rows) > 1 else 0):
            load = math.exp(draw.uniform(math.log(curve.rows[0][0]), math.log(curve.rows[-1][0])))
            times = {key: max(time, curve.at(int(load))[key]) for key, time in curve.at(load).items()}
            room = [(4, 1), (1, 4), (1, 1)][at % 3]
            yield curve, int(load), {key: time * more * (1 + 1e-9) for (key, time), more in zip(times.items(), room)}


def run(method, path, each):
    """Gives each case's count of loads, and its answer's distance from the highest load that truly meets the target."""
    draw, counts, errors = random.Random(2), [], []
    for curve, known, limits in cases(path, each):
        counts.append(0)

        def measure(load, curve=curve, limits=limits):
            counts[-1] += 1
            return {
                key: time * draw.lognormvariate(0, NOISE[key]) / limits[key] for key, time in curve.at(load).items()
            }

        errors.append(abs(METHODS[method](measure, curve) / curve.highest_within(limits, known) - 1))
    return sorted(counts), sorted(errors)


def main(path=OWN_CURVES):
    each = 3 * math.ceil(300 / len(json.loads(Path(path).read_bytes())))
    print("| Method | Searches | Loads: median | p90 | most | Error: median | p90 | Within 10% |")
    print("| --- " * 8 + "|")
    for method in METHODS:
        counts, errors = run(method, path, each)
        near = sum(error <= WITHIN for error in errors) / len(errors)
        loads = f"{len(counts)} | {median(counts):g} | {percentile(counts, 90):g} | {counts[-1]}"
        print(f"| {method} | {loads} | {median(errors):.1%} | {percentile(errors, 90):.1%} | {near:.0%} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
