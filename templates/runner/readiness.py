"""Waits until the services answer, and a request passes through them."""

import time
from collections.abc import Iterable
from pathlib import Path

from runner.failure import Failure
from runner.hand_over import prove, prove_transfers
from runner.job import Job, Service
from runner.metrics import Counters
from runner.plan import Json
from runner.web import Answer, answers, diagnose, fetch

POLL_SECONDS = 0.1


def await_services(job: Job, services: Iterable[Service], deadline: float, late: str = "") -> None:
    for service in services:
        while not answers(service.address, service.path):
            if time.monotonic() > deadline:
                reason = f"{late or _not_ready(job)}: {diagnose(service.address, service.path)}"
                raise Failure(service.name, reason, service.name, service.node)
            time.sleep(POLL_SECONDS)


def await_router(job: Job, deadline: float) -> None:
    """Each of the router's calls gives what it still lacks."""
    for call in job.entry["readiness"]:
        while lacking := job.call(call):
            if time.monotonic() > deadline:
                raise Failure(job.entry["service"], f"{_not_ready(job)}: {lacking}", job.entry["service"])
            time.sleep(POLL_SECONDS)


def _not_ready(job: Job) -> str:
    return f"was not ready within {job.plan['timeoutSeconds']['ready']} s"


def completion(job: Job, prompt: object = "The capital of France is", tokens: int = 4) -> Json:
    return {"model": job.plan["model"]["name"], "prompt": prompt, "max_tokens": tokens}


def _send_completion(job: Job, seconds: float) -> Answer:
    answer = fetch(job.entry_address, "/v1/completions", seconds, completion(job))
    answer = answer._replace(text=job.secrets.hide(answer.text))
    Path("logs/test-request.log").write_text(answer.text)
    return answer


def pass_first_request(job: Job, counters: Counters, deadline: float) -> None:
    """Prefill and decode first meet on a real request, so healthy engines alone prove little."""
    before = counters.read("ready")
    for pause in (0.1, 0.3, 0.5, 0.7, 0):
        answer = _send_completion(job, max(5, deadline - time.monotonic()))
        if answer.status == 200:
            prove(job, counters, "first-completion", before, completed=1)
            return
        prove_transfers(job, counters.read("first-completion").since(before))
        if time.monotonic() > deadline:
            break
        time.sleep(pause)
    if not answer.status:
        raise Failure(job.entry["program"], "the first completion got no answer in time", job.entry["service"])
    raise Failure(job.entry["program"], f"the first completion failed with {answer.reason}", "test-request")


def check_requests_pass(job: Job, problem: str) -> None:
    """A deadlocked engine can look healthy, and each further point would wait out its time limit."""
    seconds = min(120, job.plan["timeoutSeconds"]["benchmark"])
    await_worse_news()
    if _send_completion(job, seconds).timed_out:
        reason = f"{problem}, and then a single request got no answer in {seconds} s"
        raise Failure(job.entry["program"], reason, job.entry["service"])


def await_worse_news() -> None:
    """When a client fails because a server died, the death is the cause: its node needs time to report it."""
    time.sleep(0.5)
