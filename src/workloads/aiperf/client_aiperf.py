"""Reads what aiperf wrote. It exits with 0, and calls a run complete, however many of its requests failed."""

import json
from pathlib import Path
from typing import Callable, Optional

from runner.figures import PERCENTILES
from runner.plan import Json
from runner.requests import Request, error_in
from runner.results import BadResult, Result, load, number

# Its ITL is a request's TPOT.
LATENCIES = {"ttft": "time_to_first_token", "tpot": "inter_token_latency", "e2el": "request_latency"}
THROUGHPUTS = {
    "request_throughput": "request_throughput",
    "output_throughput": "output_token_throughput",
    "total_token_throughput": "total_token_throughput",
}


def _own_file(result: Path, name: str) -> Path:
    return result.parent / "aiperf" / result.stem / name


def collect(result: Path, hide_secrets: Callable[[Path], None]) -> None:
    """Moves the summary to where the point's result belongs."""
    # Every prompt, which can take gigabytes. The seed makes them again.
    _own_file(result, "inputs.json").unlink(missing_ok=True)
    # Several of them repeat its command line.
    for path in _own_file(result, "").rglob("*"):
        if path.is_file():
            hide_secrets(path)
    summary = _own_file(result, "profile_export_aiperf.json")
    if summary.is_file():
        summary.replace(result)
    elif errors := [request.error for request in _requests(result)[1] if request.error]:
        raise BadResult(f"{len(errors)} of its requests failed; the first error was: {errors[0]}")


def read(path: Path, _sent: Optional[int] = None, _keep_lists: bool = True) -> Result:
    fields = load(path)
    if fields.get("was_cancelled"):
        raise BadResult("aiperf was cancelled before its load ended")

    def figure(metric: str, statistic: str = "avg") -> Optional[float]:
        found = fields.get(metric)
        return number({metric: found.get(statistic)} if isinstance(found, dict) else fields, metric)

    # `completed_request_count` holds the failed ones too.
    count, failed = figure("request_count"), figure("error_request_count")
    if count is None and failed is None:
        raise BadResult("the result has no `request_count`")
    completed, rate = round(count or 0), figure("request_throughput")
    figures = {name: value for name, metric in THROUGHPUTS.items() if (value := figure(metric)) is not None}
    percentiles = {
        name: {float(at): ms / 1000 for at in (50, 75, 90, 95, 99) if (ms := figure(metric, f"p{at}")) is not None}
        for name, metric in LATENCIES.items()
    }
    for name, metric in LATENCIES.items():
        for statistic, key in {"mean": "avg", **{own: f"p{at}" for own, at in PERCENTILES.items()}}.items():
            if (ms := figure(metric, key)) is not None:
                figures[f"{statistic}_{name}"] = ms / 1000
    started_at, requests = _requests(path)
    return Result(
        completed=completed,
        requested=completed + round(failed or 0),
        # The time that its throughputs are over.
        seconds=completed / rate if rate else None,
        input_tokens=figure("total_isl"),
        output_tokens=figure("total_osl"),
        figures=figures,
        requests=requests or None,
        started_at=started_at,
        percentiles=percentiles,
    )


def _requests(result: Path) -> tuple[Optional[float], list[Request]]:
    """When the load began, in seconds since 1970, and its requests without the warm-up's."""
    path = _own_file(result, "profile_export.jsonl")
    if not path.is_file():
        return None, []
    try:
        with path.open("rb") as file:
            records = (json.loads(line) for line in file if line.strip())
            timed = [_timed(own) for own in records if own["metadata"]["benchmark_phase"] == "profiling"]
    except (ValueError, KeyError, TypeError, AttributeError):
        raise BadResult(f"{path} is cut short, or is not as aiperf 0.13 writes it") from None
    origin = min((start for start, _ in timed), default=0)
    requests = []
    for start, request in timed:
        sent = (start - origin) / 1e9
        requests.append(Request(sent, sent, sent + request.first_token, sent + request.end, *request[4:]))
    return origin / 1e9 or None, requests


def _timed(record: Json) -> tuple[int, Request]:
    """A request's start in nanoseconds, and the request as if that were 0."""
    start, end = (int(record["metadata"][f"request_{which}_ns"]) for which in ("start", "end"))
    values = {name: metric["value"] for name, metric in record["metrics"].items()}
    prompt, answer = (int(number(values, f"{side}_sequence_length") or 0) for side in ("input", "output"))
    first, last = (number(values, LATENCIES[name]) for name in ("ttft", "e2el"))
    if (error := record.get("error")) or first is None or last is None or not answer:
        took, said = (
            (end - start) / 1e9,
            error and " ".join(str(error[key]) for key in ("code", "message") if error.get(key)),
        )
        return start, Request(0, 0, took, took, prompt, 0, error_in(said))
    return start, Request(0, 0, first / 1000, last / 1000, prompt, answer)
