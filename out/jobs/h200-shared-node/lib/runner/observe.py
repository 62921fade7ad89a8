"""Runs one point's client, and gathers what it and the engines say of the load."""

import time
from typing import Optional

from runner import programs, stopping
from runner.clients import Client, Clients, Event
from runner.job import Job, plugin
from runner.launcher import say
from runner.metrics import ANSWERING, Counters, Reading
from runner.points import Observation, Point
from runner.requests import Request, error_in
from runner.results import BadResult

TICK_SECONDS = 0.1
PROGRESS_SECONDS = 30
# With one of these, the user has asked for each request in the client's own file.
DETAIL_FLAGS = {"--save-detailed", "--output-details"}


class Observer:
    def __init__(self, job: Job, counters: Counters, clients: Clients, point: Point) -> None:
        self._job, self._counters, self._clients, self._point = job, counters, clients, point
        self._requests: list[Request] = []
        self._origin: Optional[float] = None
        self._next_look = self._next_news = 0.0
        self._is_sending = False
        self._nudges = job.nudges
        self.seen = Observation()
        # The engines' counts before the load.
        self.before = Reading({}, False)

    def run(self) -> None:
        point, seconds = self._point, self._job.plan["timeoutSeconds"]["benchmark"]
        deadline, status = time.monotonic() + seconds, None
        client = self._clients.take(point)
        while status is None and time.monotonic() < deadline:
            event = client.next_event(TICK_SECONDS)
            if event and event[0] == "exited":
                status = event[1]
            elif event:
                self._on_event(client, event)
            if self._origin is not None:
                self._look(client, time.monotonic() - self._origin)
        self.seen.ran_for = time.monotonic() - (deadline - seconds)
        client.end()
        self._clients.pause(False)
        problem = programs.outcome(self._job.plan, point.name, status, seconds)
        self.seen.problem = problem and f"the client {problem}"
        self._read_result()

    def count(self, step: str = "") -> None:
        """Reads what the engines have done since the load began."""
        self.seen.gained = self._counters.read(step).since(self.before)
        self.seen.own_requests = self._job.nudges - self._nudges

    def _on_event(self, client: Client, event: Event) -> None:
        kind, point, seen = event[0], self._point, self.seen
        if kind == "ready":
            client.go_on()
        elif kind in ("warm", "unhooked"):
            seen.is_hooked = kind == "warm"
            self._clients.pause(True)
            self.before, self._nudges = self._counters.read(), self._job.nudges
            client.go_on({"most": stopping.most_requests(point), "timed": point.is_trace})
            self._origin, self._next_news = time.monotonic(), PROGRESS_SECONDS
        elif kind == "started":
            self._origin, self._is_sending, seen.started_at = time.monotonic(), True, event[1]
        elif kind == "request":
            error = "" if event[7] is None else self._job.secrets.hide(error_in(event[7]))
            self._requests.append(Request(*event[1:7], error=error))  # type: ignore[misc]
        elif kind == "sent":
            self._is_sending, seen.unsent = False, event[2]
            if seen.ended_by or stopping.has_own_length(point):
                seen.sent = event[1]

    def _look(self, client: Client, now: float) -> None:
        if self._is_sending and now >= self._next_look:
            began = time.monotonic()
            seconds = self._job.plan["timeoutSeconds"]["benchmark"]
            self.seen.ended_by = stopping.reason_to_end(self._point, self._requests, now, seconds)
            if self.seen.ended_by:
                self._is_sending = False
                client.go_on("stop")
            # This must stay a small part of one processor, however many requests there are.
            self._next_look = now + max(TICK_SECONDS, 20 * (time.monotonic() - began))
        if now >= self._next_news:
            self._next_news = now + max(PROGRESS_SECONDS, now / 5)
            news = stopping.progress(self._point, self._done(), now)
            if self.seen.ended_by:
                news = f"{self._done()} requests; sending has ended, and the rest are finishing"
            say(f"{self._point}: {news}")

    def _done(self) -> int:
        if self.seen.is_hooked:
            return len(self._requests)
        finished = self._counters.read().since(self.before).total("finished", *ANSWERING) or 0
        return finished if self._point.is_conversations else min(self._point.prompts, finished)

    def _add_problem(self, fault: BadResult) -> None:
        self.seen.problem = f"{self.seen.problem}, and {fault}" if self.seen.problem else str(fault)

    def _read_result(self) -> None:
        point, seen = self._point, self.seen
        reader = plugin(f"client_{point.workload['client']}")
        if hasattr(reader, "collect"):
            try:
                reader.collect(point.result, self._job.secrets.hide_in_file)
            except BadResult as fault:
                self._add_problem(fault)
        if point.result.is_file():
            written_at = point.result.stat().st_mtime
            try:
                seen.result = reader.read(point.result, seen.sent, not DETAIL_FLAGS.isdisjoint(point.workload["argv"]))
            except BadResult as fault:
                self._add_problem(fault)
            self._job.secrets.hide_in_file(point.result)
        elif not getattr(reader, "RESULT_IS_OPTIONAL", False):
            seen.problem = seen.problem or "the client wrote no result"
        if seen.is_hooked and seen.started_at and self._requests:
            seen.requests = self._requests
            seen.ended_at = seen.started_at + max(request.end for request in self._requests)
        elif seen.result:
            seen.requests = seen.result.requests and [
                request._replace(error=request.error and self._job.secrets.hide(request.error))
                for request in seen.result.requests
            ]
            seen.started_at, seen.ended_at = seen.result.span(written_at)
        if not seen.is_hooked and hasattr(reader, "HOOK") and stopping.has_own_length(point):
            seen.warnings.append(
                "the client could not be ended in time or by precision, so it sent its count of prompts"
            )
