"""The engines' own counts, from /metrics on the port of each one's probe.

An engine's `METRICS` names the metrics that add up to each of these. What it lacks is not judged.

  requests                   running or waiting now
  finished                   requests so far
  prompt, generated          tokens so far
  cache_queries, cache_hits  tokens, of the prefix cache
  preemptions
  transfers, failed_transfers, transferred_bytes  of KV, on whichever side counts them
  activity                   anything else whose change shows progress
"""

import math
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple, Optional

from runner.job import Job, Service
from runner.web import fetch

Counts = dict[str, float]

SAMPLE = re.compile(r"^([A-Za-z_:][\w:]*)(?:\{(.*)\})?[ \t]+(\S+)", re.MULTILINE)
ANSWERING = ("decode", "aggregated")
PREFILLING = ("prefill", "aggregated")


def samples(text: str) -> Iterator[tuple[str, str, float]]:
    """The name, labels and value of each line in Prometheus's format."""
    for name, labels, digits in SAMPLE.findall(text):
        try:
            value = float(digits)
        except ValueError:
            continue
        if math.isfinite(value):
            yield name, labels, value


def counts_in(job: Job, text: str) -> Counts:
    sums: Counts = {}
    for name, _, value in samples(text):
        sums[name] = sums.get(name, 0) + value
    counts = {
        count: sum(sums.get(name, 0) for name in names)
        for count, names in job.engine.METRICS.items()
        if not sums.keys().isdisjoint(names)
    }
    if hasattr(job.engine, "adjust"):
        job.engine.adjust(counts, sums)
    return counts


class Reading(NamedTuple):
    by_engine: dict[Service, Counts]
    # Whether every engine answered.
    is_whole: bool

    def since(self, earlier: "Reading") -> "Reading":
        gains = {
            engine: {name: value - earlier.by_engine[engine].get(name, 0) for name, value in counts.items()}
            for engine, counts in self.by_engine.items()
            if engine in earlier.by_engine
        }
        return Reading(gains, self.is_whole and earlier.is_whole)

    def total(self, count: str, *roles: str) -> Optional[int]:
        """Over the engines of these roles, or over all. None if none has the count."""
        values = [c[count] for e, c in self.by_engine.items() if count in c and (not roles or e.role in roles)]
        return round(sum(values)) if values else None


class Counters:
    def __init__(self, job: Job) -> None:
        self._job = job

    def read(self, step: str = "") -> Reading:
        """With a step's name, each engine's metrics are kept in `metrics/STEP/`."""
        engines = self._job.engines
        with ThreadPoolExecutor(32) as pool:
            answers = list(pool.map(lambda engine: fetch(engine.address, "/metrics", 10), engines))
        texts = {engine: answer.text for engine, answer in zip(engines, answers) if answer.status == 200}
        for engine, text in texts.items() if step else ():
            Path("metrics", step).mkdir(parents=True, exist_ok=True)
            Path("metrics", step, f"{engine.name}.prom").write_text(self._job.secrets.hide_values(text))
        return Reading({e: counts_in(self._job, text) for e, text in texts.items()}, len(texts) == len(engines))
