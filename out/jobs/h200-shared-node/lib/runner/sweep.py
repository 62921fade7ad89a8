"""Measures a workload's points in turn. The next load is a function of the points so far."""

import json
import time
from pathlib import Path
from typing import Optional

from runner import requests, slo, stopping
from runner.clients import Clients
from runner.failure import Failure
from runner.hand_over import prove, transfers_in
from runner.job import Job, plugin
from runner.judge import disagreement, judge, with_waits
from runner.launcher import say, tell
from runner.metrics import Counters
from runner.observe import Observer
from runner.plan import Json, workloads_of
from runner.points import Observation, Point
from runner.readiness import await_services, check_requests_pass
from runner.refusals import why_refused
from runner.resume import earlier_records, passed_before
from runner.search import Search, deadline_of


def listed_points(workload: Json) -> list[Point]:
    points = workload["points"]
    if "wholeTrace" in workload:
        count = plugin("datasets").requests_in(workload["dataset"]["path"])
        flags = [] if workload["client"] in ("aiperf", "command") else ["--num-prompts", str(count)]
        points = [{**point, "prompts": count, "argv": point["argv"] + flags} for point in points]
    return [Point(workload, point) for point in points]


def _known_ahead(workload: Json, listed: list[Point]) -> list[Point]:
    """A search's first point has its client imported, which then serves the others."""
    first = Search(workload).next_point() if "search" in workload else None
    return [first] if first else [point for point in listed if not passed_before(str(point.result))]


class Sweep:
    def __init__(self, job: Job, counters: Counters) -> None:
        """The clients begin to prepare at once, while the engines load."""
        self._job, self._counters = job, counters
        self._workloads = [(workload, listed_points(workload)) for workload in workloads_of(job.plan)]
        self._clients = Clients([point for own in self._workloads for point in _known_ahead(*own)])
        self._deadline = deadline_of(job.plan)
        # A point that fails does not stop the next.
        self.first_failure: Optional[Failure] = None

    def run(self) -> None:
        for workload, points in self._workloads:
            if "search" in workload:
                self._search(Search(workload))
            for point in points:
                if passed_before(str(point.result)):
                    say(f"{point}: passed before")
                elif (record := self._measure(point))["status"] == "failed":
                    self._fail(f"at {point}, {record['reason']}", point.name)
        self._clients.end()

    def _search(self, search: Search) -> None:
        search.records += earlier_records(search.workload.get("name"))
        if search.records:
            say(f"the search goes on from {len(search.records)} points that passed before")
        while point := search.next_point(self._deadline - time.time()):
            search.add(self._measure(point))
        tell("search", json.dumps(search.outcome()))
        say(search.in_words())
        if fault := search.fault():
            self._fail(f"the search stopped at {fault[0]['name']}: {fault[1]}", fault[0]["name"])

    def _fail(self, problem: str, log: str) -> None:
        self.first_failure = self.first_failure or Failure("benchmark", problem, log)

    def _measure(self, point: Point) -> Json:
        job, began = self._job, time.monotonic()
        job.begin("benchmark", f"{point}: {stopping.planned_length(point)}")
        observer = Observer(job, self._counters, self._clients, point)
        observer.run()
        seen, disproof = observer.seen, None
        try:
            prove(job, self._counters, point.name, observer.before, seen.result.completed if seen.result else 0)
        except Failure as failure:
            disproof = failure
        observer.count()
        # An engine may count a request a moment after it has answered.
        for pause in (0.2, 0.8, 2):
            if not seen.problem and not disproof and disagreement(point, seen):
                time.sleep(pause)
                observer.count(point.name)
        record = judge(point, seen)
        if disproof:
            record.update(status="failed", reason=disproof.reason)
        elif record["status"] == "failed":
            record["reason"] += why_refused(job, point, record)
        self._keep(point, seen, {**record, "seconds": round(time.monotonic() - began, 3)})
        if disproof:
            raise disproof
        if record["status"] == "failed":
            check_requests_pass(job, f"at {point}, {record['reason']}")
        await_services(job, job.services, time.monotonic() + 10, "stopped answering during the sweep")
        return record

    def _keep(self, point: Point, seen: Observation, record: Json) -> None:
        path = Path("points", f"{point.name}.json")
        path.parent.mkdir(exist_ok=True)
        table = path.with_name(f"{point.name}.csv.gz") if seen.requests else None
        if table:
            requests.save(with_waits(point, seen), table)
        hide = self._job.secrets.hide
        reason, warnings = record["reason"] and hide(record["reason"])[:700], record["warnings"]
        draft = path.with_suffix(".tmp")
        draft.write_text(json.dumps({**record, "reason": reason, "requests": table and str(table)}, indent=2) + "\n")
        draft.replace(path)
        is_failed = record["status"] == "failed"
        entry = {
            **{key: record[key] for key in ("concurrency", "result", "requested", "completed", "status")},
            "state": "failed" if is_failed else "passed",
            "record": str(path),
        }
        optional = {
            **{key: record[key] for key in ("workload", "repeat", "endedAt", "slo")},
            "requestRate": point.planned.get("requestRate"),
            "reason": reason if is_failed else None,
            "flags": warnings,
            "kvTransfers": transfers_in(self._job, seen.gained),
        }
        tell("point", json.dumps({**entry, **{key: value for key, value in optional.items() if value}}))
        if not is_failed:
            tell("resumable", 1)
        for warning in warnings:
            say(f"warning: at {point}, {warning}")
        news = [reason if is_failed else f"{record['status']}: {reason}"] if reason else []
        if record["slo"] and record["status"] not in ("failed", "overloaded"):
            news.append(slo.in_words(record))
        say(f"{point}: {'; '.join(news) or 'passed'}")
