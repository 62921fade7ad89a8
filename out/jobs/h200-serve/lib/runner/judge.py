"""The one judge of a point. Reports, comparisons and resumed runs trust its record."""

import math
from statistics import median
from typing import NamedTuple, Optional

from runner import figures as measure
from runner import slo
from runner.figures import Figures, Steady
from runner.metrics import ANSWERING, PREFILLING
from runner.plan import Json
from runner.points import Observation, Point
from runner.requests import Request

# How far a client's tokens may lie from the engines'. A client that is not hooked may count by encoding the text again.
HOOKED_TOLERANCE = 0.002
TOLERANCE = 0.03
# A chat template's tokens are in each prompt, and so in the prefix cache.
TEMPLATE_TOKENS = 128
# A command may take its duration from a clock that was set meanwhile.
CLOCK_STEP_SECONDS = 60


class Totals(NamedTuple):
    requested: int
    completed: int
    input_tokens: Optional[float]
    output_tokens: Optional[float]


def judge(point: Point, seen: Observation) -> Json:
    """Gives the point's record."""
    totals = _totals(point, seen)
    requests = with_waits(point, seen)
    steady = measure.steady_part(requests) if requests else None
    figures = _figures(point, seen, totals, requests)
    status, reason = _verdict(point, seen, totals, requests, figures)
    target = _against_target(point, seen, totals, requests, steady, status)
    if target and target.attainment is not None:
        figures.update(attainment=target.attainment, goodput=slo.goodput(target, requests, steady))
    return {
        "format": 1,
        "name": point.name,
        "workload": point.workload.get("name"),
        "client": point.workload["client"],
        "concurrency": point.concurrency,
        "requestRate": point.rate,
        "repeat": point.planned.get("repeat"),
        "result": str(point.result),
        "status": status,
        "reason": reason,
        "warnings": seen.warnings + ([] if status == "failed" else _warnings(point, seen, totals)),
        "requested": totals.requested if totals else point.prompts,
        "completed": totals.completed if totals else None,
        "startedAt": seen.started_at,
        "endedAt": seen.ended_at,
        "endedBy": seen.ended_by,
        "figures": figures,
        "slo": target and target.stored(),
        "steady": steady
        and {
            "from": steady.start,
            "to": steady.end,
            "requests": len(steady.requests),
            "figures": steady.figures,
            "uncertainty": steady.uncertainty,
        },
        "engines": {
            "requests": seen.gained.total("finished", *ANSWERING),
            "inputTokens": seen.gained.total("prompt", *ANSWERING),
            "outputTokens": seen.gained.total("generated", *ANSWERING),
            "cacheHits": seen.gained.total("cache_hits", *PREFILLING),
            "preemptions": seen.gained.total("preemptions"),
        },
    }


def _against_target(
    point: Point,
    seen: Observation,
    totals: Optional[Totals],
    requests: list[Request],
    steady: Optional[Steady],
    status: str,
) -> Optional[slo.Verdict]:
    if "slo" not in point.workload or not totals or not totals.requested or not seen.result:
        return None
    if requests:
        # A client's lists may leave out those that failed.
        absent = max(0, totals.requested - len(requests))
        verdict = slo.of_requests(point, requests, steady, len(seen.unsent) + absent)
    else:
        verdict = slo.of_summary(point, seen.result, totals.requested)
    return verdict._replace(met=False, doubt=None) if status in ("overloaded", "failed") else verdict


def _totals(point: Point, seen: Observation) -> Optional[Totals]:
    result = seen.result
    if result is None:
        return None
    planned = result.completed if point.is_conversations else point.prompts if seen.sent is None else seen.sent
    requested = max(planned, result.requested or 0)
    # A client may take an answer with no token for a success.
    completed = min(result.completed, len(measure.completed(seen.requests)) if seen.requests else result.completed)
    # The figures that are reported must be backed, whatever the totals beside them say.
    rates, seconds = result.figures or {}, result.seconds or 0
    output = max(filter(None, [result.output_tokens, rates.get("output_throughput", 0) * seconds]), default=None)
    return Totals(requested, completed, result.input_tokens, result.output_tokens if output is None else output)


def with_waits(point: Point, seen: Observation) -> list[Request]:
    """A client's file does not say when a request was due. Where it sent them too slowly, the rate tells."""
    requests, rate = sorted(seen.requests or []), point.rate
    if seen.is_hooked or not rate or not requests:
        return requests
    if not _is_late(requests[-1].sent, len(requests) / rate, _chance(len(requests))):
        return requests
    return [request._replace(due=min(request.sent, at / rate)) for at, request in enumerate(requests)]


def _chance(count: int) -> float:
    """How much longer than their mean this many random intervals may take."""
    return 3 / math.sqrt(count)


def _is_late(took: float, allowed: float, chance: float = 0) -> bool:
    return took > allowed * (1.1 + chance) + 0.5


def _figures(point: Point, seen: Observation, totals: Optional[Totals], requests: list[Request]) -> Figures:
    if not seen.result or not totals or not totals.completed:
        return {}
    figures = {**(seen.result.figures or {}), **measure.latencies(requests)}
    lengths = {"mean_isl": totals.input_tokens, "mean_osl": seen.result.output_tokens}
    figures.update({name: tokens / seen.result.completed for name, tokens in lengths.items() if tokens})
    by_summary = seen.result.seconds and totals.completed / seen.result.seconds
    if (point.rate or point.is_trace) and (achieved := measure.achieved_rate(requests) or by_summary):
        figures["achieved_rate"] = achieved
    return figures


def _verdict(
    point: Point, seen: Observation, totals: Optional[Totals], requests: list[Request], figures: Figures
) -> tuple[str, Optional[str]]:
    fault = _fault(point, seen, totals)
    if fault:
        return "failed", fault
    # Without a duration, no rate can be held against the engines' counts.
    if not totals or not figures.get("output_throughput") or not (seen.result and seen.result.seconds):
        counts = [seen.gained.total(count, *ANSWERING) for count in ("finished", "generated")]
        work = "" if None in counts else f"; the engines answered {counts[0]} requests with {counts[1]} tokens"
        lacks = "duration" if figures.get("output_throughput") else "throughput" if totals else "result"
        return "unmeasured", f"the client wrote no {lacks}{work}"
    if shortfall := _shortfall(point, seen, totals, requests, figures):
        return "overloaded", shortfall
    if distortion := _wrong_lengths(point, figures) or _unplanned_hits(point, seen, totals):
        return "distorted", distortion
    if totals.completed < totals.requested:
        return "partial", f"{totals.completed} of {totals.requested} requests completed"
    return "ok", None


def _fault(point: Point, seen: Observation, totals: Optional[Totals]) -> str:
    if totals and totals.completed < (least := point.must_complete(totals.requested)):
        errors = [request.error for request in seen.requests or () if request.error]
        first = f"; the first error was: {errors[0]}" if errors else ""
        return f"only {totals.completed} of {totals.requested} requests completed, and {least} must{first}"
    if seen.problem:
        return seen.problem
    if totals and not totals.completed:
        return "no request completed"
    if totals and totals.output_tokens == 0:
        return f"{totals.completed} requests completed, and they produced no output tokens"
    if seen.result and (seen.result.figures or {}).get("output_throughput") == 0:
        return "the result's throughput is 0"
    seconds = (seen.result and seen.result.seconds) or 0
    if point.workload["client"] == "command" and seconds > seen.ran_for + CLOCK_STEP_SECONDS:
        return f"the result's duration is {seconds:,.0f} s, and the command ran for {seen.ran_for:,.1f} s"
    return disagreement(point, seen)


def disagreement(point: Point, seen: Observation) -> str:
    """Holds what the client claims against what the engines counted."""
    totals, gained = _totals(point, seen), seen.gained
    generated, finished, prompt = (gained.total(count, *ANSWERING) for count in ("generated", "finished", "prompt"))
    if generated is None or not gained.is_whole:
        return ""
    generated -= seen.own_requests
    if generated <= 0:
        return "the engines generated no token during the point"
    if totals is None:
        return ""
    tolerance = HOOKED_TOLERANCE if seen.is_hooked else TOLERANCE
    claimed = totals.output_tokens
    counts = f"the client counts {claimed or 0:,.0f} output tokens, and the engines generated {generated:,}"
    if claimed and claimed > (generated + seen.own_requests) * (1 + tolerance) + 1:
        return f"{counts}: it took requests that failed or were cut short for whole"
    if finished is not None and totals.completed > finished * (1 + tolerance):
        return f"the client counts {totals.completed:,} completed requests, and the engines finished {finished:,}"
    # Without the hook, the engines' counts also hold a warm-up. A failed request may have had any share of its answer.
    if (
        seen.is_hooked
        and claimed
        and totals.completed == totals.requested
        and generated > claimed * (1 + TOLERANCE) + 1
    ):
        return f"{counts}: they also served something else"
    read = max(prompt or 0, gained.total("prompt", *PREFILLING) or 0)
    if read and totals.input_tokens and totals.input_tokens > read * 1.1 + 2 * totals.completed:
        return f"the client counts {totals.input_tokens:,.0f} input tokens, and the engines read {read:,}"
    return _unbacked_rate(seen, totals, finished, read and read + generated)


def _unbacked_rate(seen: Observation, totals: Totals, requests: Optional[int], tokens: int) -> str:
    """Reports show the client's rates, whatever the totals beside them say."""
    rates, seconds = (seen.result.figures or {}, seen.result.seconds or 0) if seen.result else ({}, 0)
    for name, counted, unit, slack in (
        ("request_throughput", requests, "requests", 1),
        ("total_token_throughput", tokens, "tokens", 2 * totals.completed),
    ):
        claimed = rates.get(name, 0) * seconds
        if counted and claimed > counted * 1.1 + slack:
            return f"the result's `{name}` comes to {claimed:,.0f} {unit}, and the engines counted {counted:,}"
    return ""


def _shortfall(point: Point, seen: Observation, totals: Totals, requests: list[Request], figures: Figures) -> str:
    achieved, done = figures.get("achieved_rate"), measure.completed(requests)
    if not achieved:
        return ""
    if done and (seen.is_hooked or point.rate):
        # Under a load that is kept up with, the last requests wait no longer than the first.
        count = max(1, len(done) // 10)
        first, last = done[:count], done[-count:]
        due = median(r.due for r in last) - median(r.due for r in first)
        took = median(r.first_token for r in last) - median(r.first_token for r in first)
        is_short = bool(seen.unsent) or seen.ended_by == "overload" or _is_late(took, due)
    elif point.rate and seen.result and seen.result.seconds:
        # The duration also holds the last request's latency.
        sending = seen.result.seconds - figures.get("p99_e2el", figures.get("median_e2el", 0))
        is_short = _is_late(sending, totals.requested / point.rate, _chance(totals.requested))
    else:
        return ""
    asked = f"{point.rate:g} requests/s were asked for" if point.rate else "it fell behind the trace's times"
    is_capped = point.concurrency and any(request.sent - request.due > 0.1 for request in requests)
    cap = f"; they waited for the concurrency of {point.concurrency}" if is_capped else ""
    return f"{asked}, and it reached {achieved:.3g} requests/s{cap}" if is_short else ""


def _wrong_lengths(point: Point, figures: Figures) -> str:
    """Lengths are drawn from ratio x length to length. A tenth and a template's tokens beyond that are near enough."""
    for key, what in (("isl", "prompts"), ("osl", "answers")):
        longest, mean = point.workload.get(key), figures.get(f"mean_{key}")
        if not longest or mean is None or point.is_trace:
            continue
        shortest = math.floor(longest * point.workload["randomRangeRatio"])
        template = TEMPLATE_TOKENS if key == "isl" and point.workload.get("chatTemplate") else 32
        if not 0.9 * shortest - 1 <= mean <= 1.1 * longest + template:
            asked = f"{shortest} to {longest}" if shortest < longest else longest
            return f"the {what} had {mean:.0f} tokens on average, and {asked} were asked for"
    return ""


def _hit_share(point: Point, seen: Observation, totals: Optional[Totals]) -> Optional[float]:
    """The least share of the measured prompts that came from the prefix cache."""
    hits, queries = (seen.gained.total(count, *PREFILLING) for count in ("cache_hits", "cache_queries"))
    if not totals or not totals.input_tokens or not totals.completed or not queries:
        return None
    # A client's own warm-up repeats one of the prompts, and is not measured.
    warm_up = 0 if seen.is_hooked else max(0, queries - totals.input_tokens) + totals.input_tokens / totals.completed
    template = TEMPLATE_TOKENS * totals.completed if point.workload.get("chatTemplate") else 0
    return max(0, (hits or 0) - warm_up - template) / totals.input_tokens


def _planned_share(point: Point) -> float:
    shared = point.workload.get("sharedPrefix")
    return (
        min(1.0, float(shared / (point.workload["isl"] * point.workload["randomRangeRatio"] or shared)))
        if shared
        else 0
    )


def _unplanned_hits(point: Point, seen: Observation, totals: Totals) -> str:
    share, planned = _hit_share(point, seen, totals), _planned_share(point)
    if share is None or "dataset" in point.workload or share <= planned + 0.05:
        return ""
    shares = f"at most {planned:.0%}" if planned else "none"
    return f"at least {share:.0%} of the prompts' tokens came from the prefix cache, and the recipe shares {shares}"


def _warnings(point: Point, seen: Observation, totals: Optional[Totals]) -> list[str]:
    """What is true of the deployment or of the user's own prompts, and explains its figures."""
    warnings = []
    if preemptions := seen.gained.total("preemptions"):
        warnings.append(f"requests were preempted {preemptions} times, so the KV cache is too small for this load")
    if seen.gained.total("generated", *ANSWERING) is None or not seen.gained.is_whole:
        warnings.append("the engines' metrics do not say what they generated, so nothing backs the client's figures")
    share = _hit_share(point, seen, totals)
    is_replay = point.is_trace or point.is_conversations
    if share is not None and "dataset" in point.workload and not is_replay and share > 0.05:
        warnings.append(f"at least {share:.0%} of the prompts' tokens came from the prefix cache")
    if (
        share is not None
        and seen.is_hooked
        and share < _planned_share(point) / 4
        and not point.workload.get("chatTemplate")
    ):
        warnings.append(
            f"only {share:.0%} of the prompts' tokens came from the prefix cache, though they share a prefix"
        )
    return warnings
