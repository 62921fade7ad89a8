"""Searches a workload for the highest load that meets its target."""

import json
import math
import os
import re
import time
import zlib
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Optional

from runner import bracket, slo
from runner.bracket import Bounds, Trial
from runner.job import plugin
from runner.plan import Json
from runner.points import Point
from runner.stopping import most_in_flight

SECONDS_AT_A_RATE = 60
# A client that sends a fixed count sends this many times as many to be sure of an answer.
LONGER = 4
# For the job to stop its services, and write its verdict.
MOST_SPARE_SECONDS = 120


def deadline_of(plan: Json) -> float:
    """When the last point must have ended, in seconds since 1970."""
    began = time.time()
    with suppress(OSError, ValueError, KeyError):
        stamp = json.loads(Path("status.json").read_bytes())["startedAt"]
        began = datetime.strptime(stamp, "%Y-%m-%dT%H:%M:%S%z").timestamp()
    given = os.environ.get("SLURM_JOB_END_TIME", "")
    end = int(given) if given.isdigit() else began + (plan["slurm"].get("timeLimitSeconds") or math.inf)
    return end - min(MOST_SPARE_SECONDS, (end - began) / 6)


def _text(load: float) -> str:
    return f"{load:.10f}".rstrip("0").rstrip(".")


class Search:
    def __init__(self, workload: Json) -> None:
        self.workload, self._plan = workload, workload["search"]
        self._is_of_rate = self._plan["over"] == "request-rate"
        bounds = Bounds(*(self._plan[key] for key in Bounds._fields))
        most = bounds.max if self._is_of_rate else max(bounds.min, min(bounds.max, most_in_flight()))
        self._bounds = bounds._replace(max=most, start=min(bounds.start, most))
        # Those of the runs that this one resumes too, oldest first.
        self.records: list[Json] = []
        self._is_out_of_time = False

    def next_point(self, seconds_left: float = math.inf) -> Optional[Point]:
        if self.fault():
            return None
        trials = self._trials()
        load, low = bracket.next_load(self._bounds, trials), bracket.bracket(trials)[0]
        if load is None:
            return None
        # With time for few points, a sure answer is worth more than a close one.
        is_hurried = seconds_left < 3 * self._seconds_to_prove(low.load if low else load)
        if is_hurried and low and not low.is_final:
            load = low.load
        if self._is_out_of_time or seconds_left <= self._seconds_to_prove(load) * (0.5 if self._ends_itself() else 1.2):
            self._is_out_of_time = True
            return None
        is_climbing = not is_hurried and bracket.is_climbing(self._bounds, trials, load)
        return self._point(load, isClimbing=is_climbing, secondsLeft=seconds_left)

    def add(self, record: Json) -> None:
        self.records.append(record)
        self._is_out_of_time = record.get("endedBy") == "time-limit"

    def _load_of(self, record: Json) -> float:
        return float(record["requestRate" if self._is_of_rate else "concurrency"])

    def _ends_itself(self) -> bool:
        """A wrapper around a client may keep the hook out, which shows at the first point."""
        has_hook = hasattr(plugin(f"client_{self.workload['client']}"), "HOOK")
        return has_hook and all(record.get("endedBy") for record in self.records)

    def _repeat(self, load: float) -> int:
        return 1 + max((r.get("repeat") or 1 for r in self.records if self._load_of(r) == load), default=0)

    def _count(self, load: float) -> int:
        """For a client that the runner cannot end, by the rules of a listed point."""
        duration = self.workload.get("durationSeconds")
        least = 1 if duration and self._is_of_rate else self._plan["leastPrompts"]
        each = (duration or SECONDS_AT_A_RATE) if self._is_of_rate else self._plan["promptsPerConcurrency"]
        return int(max(least, math.ceil(load * each))) * (LONGER if self._repeat(load) > 1 and not duration else 1)

    def _seconds_to_prove(self, load: float) -> float:
        """Estimated from the nearest load that was measured."""
        measured = [record for record in self.records if record["figures"].get("request_throughput")]
        if not measured:
            return 0
        near = min(measured, key=lambda record: abs(math.log(self._load_of(record) / load)))
        latency, throughput = self._passing_latency(near), near["figures"]["request_throughput"]
        rate = load if self._is_of_rate else throughput * min(1, load / self._load_of(near))
        if not self._ends_itself():
            # Such a client starts anew, and makes its prompts, for each point.
            measuring = (near["endedAt"] or 0) - (near["startedAt"] or 0)
            starting = max(0, near.get("seconds", 0) - measuring) if measuring else 0
            return float(starting + self.workload.get("durationSeconds", self._count(load) / rate) + latency)
        latencies, seconds = slo.WINDOW_AT_A_RATE if self._is_of_rate else slo.WINDOW_AT_A_CONCURRENCY
        sending = max(self._plan["leastPrompts"] / rate, seconds, (latencies + 3) * latency)
        return float(min(sending, self.workload.get("durationSeconds", math.inf)) + latency)

    def _passing_latency(self, record: Json) -> float:
        """A miss has its queue in its latency, and a load that passes has no more than the target allows."""
        figures, limits = record["figures"], self.workload["slo"]
        no_limit = 0 if record["status"] == "overloaded" else math.inf
        ttft = min(figures.get("median_ttft", 0), limits.get("ttft", no_limit))
        tpot = min(figures.get("median_tpot", 0), limits.get("tpot", math.inf))
        return float(min(ttft + tpot * (figures.get("mean_osl", 1) - 1), limits.get("e2e", math.inf)))

    def _point(self, load: float, **more: object) -> Point:
        plan, template, repeat = self._plan, self._plan["point"], self._repeat(load)
        count, prefixes = self._count(load), self.workload.get("prefixes", 1)
        each = math.ceil((min(plan["pool"], 2 * count) if self._ends_itself() else count) / prefixes)
        concurrency = template.get("concurrency") if self._is_of_rate else int(load)
        warmups = plan["warmupsPerConcurrency"] * (concurrency or math.ceil(load))
        warmups = min(warmups, plan.get("mostWarmups", warmups))
        values = {
            "load": _text(load),
            "prompts": each * prefixes,
            "prompts-per-prefix": each,
            "seed": zlib.crc32(f"{template['name']} {load} {repeat}".encode()) >> 1,
            "warmups": warmups,
            "prompts-and-warmups": each * prefixes + warmups,
        }

        def filled(word: str, separator: str = "_") -> str:
            known = {**values, "repeat": f"{separator}r{repeat}" if repeat > 1 else ""}
            return re.sub(r"<point\.([a-z-]+)>", lambda found: str(known.get(found[1], found[0])), word)

        optional = {
            "concurrency": concurrency,
            "requestRate": json.loads(_text(load)) if self._is_of_rate else None,
            "repeat": repeat if repeat > 1 else None,
        }
        planned = {
            "name": filled(template["name"], "-"),
            "result": filled(template["result"]),
            "argv": [filled(word) for word in template["argv"]],
            "env": {name: filled(value) for name, value in template.get("env", {}).items()},
            "prompts": each * prefixes,
            "leastRequests": plan["leastPrompts"],
            **{key: value for key, value in optional.items() if value},
        }
        return Point(self.workload, {**planned, **more})

    def _counted(self) -> list[Json]:
        """A point that the time limit cut short says nothing, unless it was sure by then."""
        judged = [record for record in self.records if record.get("slo")]
        return [record for record in judged if record["slo"]["sure"] or record.get("endedBy") != "time-limit"]

    def _trials(self) -> list[Trial]:
        trials = []
        for record in self._counted():
            verdict, ended_by = record["slo"], record.get("endedBy")
            # A longer point may settle a doubt, but not past the recipe's `duration`, and only once.
            may_be_longer = ended_by == "inside" or not (record.get("repeat") or "durationSeconds" in self.workload)
            is_open = may_be_longer and ended_by not in ("length", "miss")
            met = bool(verdict["met"]) and (verdict["doubt"] in (None, "short") or is_open)
            capacity = record["figures"].get("achieved_rate") if record["status"] == "overloaded" else None
            trials.append(Trial(self._load_of(record), met, verdict["used"], verdict["sure"] or not is_open, capacity))
        return trials

    def fault(self) -> Optional[tuple[Json, str]]:
        """The record that keeps the search from an answer, and why."""
        for record in self.records:
            if record["status"] in ("failed", "unmeasured", "distorted") and not self._is_refused(record):
                return record, record["reason"]
            if record.get("slo") and record["slo"]["doubt"] == "unknown":
                return record, slo.DOUBTS["unknown"]
        trials = self._trials()
        if not any(trial.met for trial in trials) and bracket.next_load(self._bounds, trials) is None:
            lightest = min(self.records, key=self._load_of)
            return (lightest, lightest["reason"]) if lightest["status"] == "failed" else None
        return None

    def _is_refused(self, record: Json) -> bool:
        """Servers turn requests away under too high a load, which is a miss if a lighter one is served."""
        least = Point(self.workload, {}).must_complete(record["requested"])
        return bool(record.get("slo")) and record["completed"] is not None and record["completed"] < least

    def outcome(self) -> Json:
        """For status.json."""
        low, high = bracket.bracket(self._trials())
        last = {self._load_of(record): record for record in self._counted()}
        answer = low and last[low.load]
        if low and not low.is_final:
            proven = [record for record in last.values() if record["slo"]["met"] and record["slo"]["sure"]]
            answer = max(proven, key=self._load_of, default=None)
        is_over = bracket.next_load(self._bounds, self._trials()) is None
        key = "requestRate" if self._is_of_rate else "concurrency"
        return {
            "workload": self.workload.get("name"),
            "over": self._plan["over"],
            "state": "failed" if self.fault() else "finished" if is_over else "out-of-time",
            "answer": answer and answer[key],
            "sure": answer and answer["slo"]["sure"],
            "point": answer and answer["name"],
            "missed": high and last[high.load][key],
            "loads": len(last),
        }

    def in_words(self) -> str:
        outcome = self.outcome()

        def load(key: str) -> str:
            return f"{outcome[key]} requests/s" if self._is_of_rate else f"concurrency {outcome[key]}"

        facts = [f"{load('answer')} meets the target" if outcome["answer"] else "no load was shown to meet the target"]
        if outcome["answer"] and not outcome["sure"]:
            facts[0] += f", though {slo.DOUBTS['short']}"
        if outcome["missed"]:
            facts.append(
                f"{load('missed')} was not shown to" if outcome["answer"] else f"the lowest was {load('missed')}"
            )
        if outcome["state"] != "finished":
            is_failed = outcome["state"] == "failed"
            facts.append("the search failed" if is_failed else "the job's time ran out, so resume the run to go on")
        elif not outcome["answer"]:
            facts.append("that is the search's `min`")
        elif not outcome["missed"]:
            is_limited = self._bounds.max < self._plan["max"]
            facts.append("the limit on open files allows no more" if is_limited else "that is the search's `max`")
        of = f" of {self.workload['name']}" if "name" in self.workload else ""
        return f"search{of}, after {outcome['loads']} load{'' if outcome['loads'] == 1 else 's'}: {'; '.join(facts)}"
