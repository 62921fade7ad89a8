"""Reads the result of `vllm bench serve`. SGLang's and InferenceX's clients write the same form."""

import json
import re
import time
from pathlib import Path
from typing import Optional

from runner.figures import PERCENTILES
from runner.plan import Json
from runner.requests import Request, error_in
from runner.results import BadResult, Result, load, number

HOOK = "rigsmith_vllm"
FLAGS_WITHOUT_HOOK = ("--save-detailed",)

# These can take hundreds of megabytes. The point's own file of requests takes their place.
LISTS = ("input_lens", "output_lens", "start_times", "ttfts", "itls", "generated_texts", "errors")


def read(path: Path, sent: Optional[int] = None, keep_lists: bool = False) -> Result:
    """`sent` is given for a load that ended by itself, and so not at the count that the client was told."""
    fields = load(path)
    count = number(fields, "completed")
    if count is None:
        said = f", and it says: {error_in(fields['error'])}" if fields.get("error") else ""
        raise BadResult(f"the result has no `completed` count{said}")
    requests = _requests(fields)
    kept = {key: value for key, value in fields.items() if keep_lists or key not in LISTS}
    if sent is not None:
        kept["num_prompts"] = sent
    if kept != fields:
        path.write_text(json.dumps(kept) + "\n")
    requested, failed = number(kept, "num_prompts"), number(fields, "failed")
    if requested is None and failed is not None:
        requested = count + failed
    return Result(
        completed=round(count),
        requested=None if requested is None else round(requested),
        seconds=number(fields, "duration"),
        input_tokens=number(fields, "total_input_tokens"),
        output_tokens=number(fields, "total_output_tokens"),
        figures=_figures(fields) if count else {},
        requests=requests,
        started_at=_started_at(fields["start_times"]) if requests else None,
        percentiles=_percentiles(fields) if count else None,
    )


def _percentiles(fields: Json) -> dict[str, dict[float, float]]:
    found: dict[str, dict[float, float]] = {}
    for key in fields:
        named = re.fullmatch(r"p(\d+(?:\.\d+)?)_(ttft|tpot|e2el|e2e_latency)_ms", key)
        if named and (ms := number(fields, key)) is not None:
            found.setdefault(named[2].replace("e2e_latency", "e2el"), {})[float(named[1])] = ms / 1000
    return found


def _started_at(start_times: list[float]) -> Optional[float]:
    """They are on this machine's monotonic clock, unless the file comes from elsewhere."""
    ago = time.monotonic() - min(start_times)
    return time.time() - ago if ago > 0 else None


def _figures(fields: Json) -> dict[str, float]:
    figures = {
        "request_throughput": number(fields, "request_throughput"),
        "output_throughput": number(fields, "output_throughput"),
        "total_token_throughput": number(fields, "total_token_throughput", "total_throughput"),
    }
    for statistic in ("mean", *PERCENTILES):
        for metric, other_name in (("ttft", "ttft"), ("tpot", "tpot"), ("e2el", "e2e_latency")):
            ms = number(fields, f"{statistic}_{metric}_ms", f"{statistic}_{other_name}_ms")
            # It writes a TPOT of 0 where no answer had a second token.
            if ms or metric != "tpot":
                figures[f"{statistic}_{metric}"] = ms and ms / 1000
    return {name: figure for name, figure in figures.items() if figure is not None}


def _requests(fields: Json) -> Optional[list[Request]]:
    columns = [fields.get(key) for key in ("start_times", "ttfts", "itls", "input_lens", "output_lens")]
    if not all(isinstance(column, list) and column for column in columns):
        return None
    starts, *rest = (list(column or ()) for column in columns)
    errors = fields.get("errors") or [""] * len(starts)
    try:
        if any(len(column) != len(starts) for column in (*rest, errors)):
            raise BadResult("the result's lists of requests have unequal lengths")
        origin, requests = min(starts), []
        for start, ttft, gaps, prompt, answer, error in zip(starts, *rest, errors):
            sent, first = start - origin, start - origin + ttft
            end = first + sum(gaps)
            number({"time of a request": end + prompt + answer}, "time of a request")
            requests.append(
                Request(sent, sent, first, end, prompt, answer, error_in(error) if error or not answer else "")
            )
    except TypeError:
        raise BadResult("the result's lists of requests hold something that is no number") from None
    return requests
