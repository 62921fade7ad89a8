"""What is to be measured, and what was seen of it."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Optional

from runner.metrics import Reading
from runner.plan import Json
from runner.requests import Request
from runner.results import Result


@dataclass(frozen=True, eq=False)
class Point:
    """One load of a workload, as `plan.json` has them."""

    workload: Json
    planned: Json

    @property
    def name(self) -> str:
        """Also names its log, its record and its metrics."""
        return str(self.planned["name"])

    @property
    def result(self) -> Path:
        return Path(self.planned["result"])

    @property
    def concurrency(self) -> Optional[int]:
        return self.planned.get("concurrency")

    @property
    def rate(self) -> Optional[float]:
        rate: Optional[float] = self.planned.get("requestRate", self.workload.get("requestRate"))
        return rate

    @property
    def prompts(self) -> int:
        return int(self.planned["prompts"])

    @property
    def is_trace(self) -> bool:
        return self.workload.get("dataset", {}).get("format") in ("trace", "mooncake")

    @property
    def is_conversations(self) -> bool:
        """Then `prompts` counts those, and only the client knows their requests."""
        return bool(self.workload.get("dataset", {}).get("format") == "weka")

    def must_complete(self, requested: int) -> int:
        # The small step keeps 0.95 x 20 from rounding up to 20.
        return math.ceil(requested * float(self.workload["minCompletedShare"]) - 1e-9)

    def __str__(self) -> str:
        is_swept = "requestRate" in self.planned
        load = f"{self.rate:g} requests/s" if is_swept else f"concurrency {self.concurrency}"
        if is_swept and self.concurrency:
            load += f" at concurrency {self.concurrency}"
        of = f" of {self.workload['name']}" if "name" in self.workload else ""
        return load + of + (f" (repeat {self.planned['repeat']})" if "repeat" in self.planned else "")


@dataclass
class Observation:
    # Why the client did not end well.
    problem: str = ""
    result: Optional[Result] = None
    # By the runner's own clock, in seconds.
    ran_for: float = math.inf
    requests: Optional[list[Request]] = None
    # Set where the load ended by itself, and not at the point's count of prompts.
    sent: Optional[int] = None
    # Why the runner ended it, from `stopping.reason_to_end`.
    ended_by: Optional[str] = None
    # When the requests that were never sent were due, in an overloaded point that was ended early.
    unsent: list[float] = field(default_factory=list)
    # Whether the hook watched it: `gained` is then of the load alone, and the requests have their waits.
    is_hooked: bool = False
    gained: Reading = field(default_factory=lambda: Reading({}, False))
    # The job's own, of one token each, which the engines counted too.
    own_requests: int = 0
    # Of the load, in seconds since 1970.
    started_at: Optional[float] = None
    ended_at: Optional[float] = None
    warnings: list[str] = field(default_factory=list)
