"""Watches every service from the coordinator, for one that lives and does nothing."""

import time
from concurrent.futures import ThreadPoolExecutor
from threading import Thread
from typing import NamedTuple, NoReturn, Optional

from runner.failure import Failure
from runner.job import Job, Service
from runner.metrics import counts_in
from runner.readiness import completion
from runner.web import answers, diagnose, fetch


class Sight(NamedTuple):
    answers: bool
    requests: int = 0
    # Changes as an engine works. None where its metrics do not tell.
    progress: Optional[tuple[Optional[float], ...]] = None


class Watch:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._limit = job.plan["timeoutSeconds"]["stall"]
        self._every = min(30, max(1, self._limit // 20))
        self._patience = min(30, max(2, self._limit // 4))
        # Only the seconds that this process saw, so that a job that was suspended has lost none.
        self._clock = 0.0
        self._answered_at: dict[Service, float] = {}
        self._moved_at: dict[Service, float] = {}
        self._waiting_since: dict[Service, float] = {}
        self._progress: dict[Service, object] = {}
        self._nudges: dict[str, tuple[Thread, float]] = {}

    def run(self) -> NoReturn:
        services = self._job.services
        while True:
            began = time.monotonic()
            time.sleep(self._every)
            with ThreadPoolExecutor(min(256, len(services))) as pool:
                sights = dict(zip(services, pool.map(self._look_at, services)))
            spent = time.monotonic() - began
            self._clock += self._every if spent > self._every + 2 * self._patience + 2 else spent
            for service, sight in sights.items():
                self._judge(service, sight)
            self._nudge_when_still(sights)
            self._judge_entry()

    def _look_at(self, service: Service) -> Sight:
        if not answers(service.address, service.path, self._patience):
            return Sight(False)
        counts = counts_in(self._job, fetch(service.address, "/metrics", self._patience).text) if service.role else {}
        if "generated" not in counts:
            return Sight(True)
        progress = tuple(counts.get(name) for name in ("generated", "prompt", "transfers", "activity"))
        return Sight(True, round(counts.get("requests", 0)), progress)

    def _judge(self, service: Service, sight: Sight) -> None:
        limit = f"{self._limit} s (timeouts.stall)"
        if not sight.answers:
            if self._clock - self._answered_at.get(service, 0) >= self._limit:
                reason = f"has not answered for {limit}: {diagnose(service.address, service.path)}"
                raise Failure(service.name, reason, service.name, service.node)
            return
        self._answered_at[service] = self._clock
        if sight.progress is None:
            return
        if sight.progress != self._progress.get(service):
            self._progress[service] = sight.progress
            self._moved_at[service] = self._waiting_since[service] = self._clock
        elif not sight.requests and self._nudged_at(service.name) is None:
            self._waiting_since[service] = self._clock
        elif self._clock - self._waiting_since[service] >= self._limit:
            work = f"{sight.requests} requests" if sight.requests > 1 else "a request"
            reason = f"stalled: it has {work}, and moved no token for {limit}"
            raise Failure(service.name, reason, service.name, service.node)

    def _judge_entry(self) -> None:
        """Later than an engine's own turn, which names a better cause."""
        since = self._nudged_at("")
        if since is not None and self._clock - since >= self._limit + 2 * self._every:
            entry = self._job.entry
            reason = f"gave a request no answer for {self._limit} s (timeouts.stall)"
            raise Failure(entry["program"], reason, entry["service"])

    def _nudge_when_still(self, sights: dict[Service, Sight]) -> None:
        """An engine that froze while idle counts no request, and a frozen router hides them, so each gets one."""
        quiet = self._limit // 4 + 1
        if not self._moved_at:
            return
        is_still = self._clock - max(self._moved_at.values()) >= quiet
        # Beside a client, only once no engine moves, so that nothing that is measured is disturbed.
        if not is_still and self._job.phase != "serve":
            return
        for service, sight in sights.items():
            is_idle = sight.progress is not None and not sight.requests
            if is_idle and not self._job.entry.get("hidesEngines") and self._clock - self._moved_at[service] >= quiet:
                self._nudge(service.name, service.address)
        # Its token would pass for progress in an engine whose own requests are stuck.
        if is_still and not any(sight.requests for sight in sights.values()):
            self._nudge("", self._job.entry_address)

    def _nudge(self, name: str, address: str) -> None:
        if self._nudged_at(name) is None:
            request = (address, "/v1/completions", 3 * self._limit + 10, completion(self._job, "Hello", 1))
            self._nudges[name] = Thread(target=fetch, args=request, daemon=True), self._clock
            self._job.nudges += 1
            self._nudges[name][0].start()

    def _nudged_at(self, name: str) -> Optional[float]:
        """Of a nudge that still waits for its answer."""
        thread, since = self._nudges.get(name, (None, None))
        return since if thread and thread.is_alive() else None
