"""Clients print a refusal's status and drop its reason, so this sends a request like theirs."""

import re
from pathlib import Path

from runner.job import Job
from runner.logs import end_of
from runner.plan import Json
from runner.points import Point
from runner.readiness import completion
from runner.web import fetch, object_in

REFUSAL = re.compile("Bad Request|Not Found|Unprocessable|Too Large|Client Error")


def why_refused(job: Job, point: Point, record: Json) -> str:
    """A clause for the end of a failed point's reason, or nothing."""
    log = end_of(Path("logs", f"{point.name}.log"))
    if not re.match("only |no request|the client exited", record["reason"]):
        return ""
    if record["completed"] != 0 and not REFUSAL.search(log + record["reason"]):
        return ""
    argv, length = point.workload["argv"] + point.planned["argv"], point.workload.get("isl", 1)
    body = {**completion(job, [100] * length, point.workload.get("osl", 1)), "stream": True}
    path = "/v1/completions"
    if any(word.endswith(("chat/completions", "-chat")) for word in argv):
        del body["prompt"]
        path, body["messages"] = "/v1/chat/completions", [{"role": "user", "content": " ".join("a" * length)}]
    for flag, value in zip(argv, argv[1:]):
        if flag in ("--model", "--served-model-name"):
            body["model"] = value
        elif flag in ("--extra-body", "--extra-request-body"):
            body.update(object_in(value))
    answer = fetch(job.entry_address, path, 10, body, most=4000)
    return f"; the server answers such a request with {answer.reason}" if answer.status >= 400 else ""
