"""What the coordinator does once its services have been started."""

import json
import os
import time
from collections.abc import Callable
from pathlib import Path
from threading import Event, Thread

from runner import programs
from runner.clients import start_plain
from runner.failure import Failure, report
from runner.hand_over import prove
from runner.job import Job, plugin
from runner.launcher import say, tell
from runner.metrics import Counters
from runner.plan import Json, workloads_of
from runner.points import Point
from runner.readiness import await_router, await_services, await_worse_news, pass_first_request
from runner.results import BadResult
from runner.resume import check_versions, passed_before
from runner.stalls import Watch
from runner.sweep import Sweep
from runner.web import fetch


def run_steps(job: Job, seconds_to_boot: float, prove_listeners: Callable[[], None]) -> None:
    deadline, counters = time.monotonic() + seconds_to_boot, Counters(job)
    sweep = Sweep(job, counters)
    await_services(job, job.services, deadline)
    prove_listeners()
    Thread(target=_watch_for_stalls, args=[job], daemon=True).start()
    job.begin("routing", "all services are up")
    await_router(job, deadline)
    pass_first_request(job, counters, deadline)
    _record_versions(job)
    sweep.run()
    if "eval" in job.plan:
        _evaluate(job, counters, job.plan["eval"])
    for workload in workloads_of(job.plan):
        if "profile" in workload and not passed_before(workload["profile"]["result"]):
            _profile(job, Point(workload, workload["profile"]))
    if job.plan["serve"]:
        _serve(job)
    if sweep.first_failure:
        raise sweep.first_failure


def _watch_for_stalls(job: Job) -> None:
    try:
        Watch(job).run()
    except Failure as failure:
        report(job.plan, failure)
        os._exit(1)


def _record_versions(job: Job) -> None:
    versions = {}
    for service in job.services:
        if service.role:
            version = job.engine.version(service)
        else:
            version = job.call([job.entry["versions"]], service) if "versions" in job.entry else None
        versions[service.name] = version[:200] if isinstance(version, str) and version else None
        tell("record", "-", service.name, json.dumps(versions[service.name]))
    check_versions(versions)
    tell("recorded")


def _evaluate(job: Job, counters: Counters, step: Json) -> None:
    if passed_before("eval"):
        say("lm-eval: passed before")
        return
    job.begin("eval", "running lm-eval")
    Path("meta_env.json").write_text(json.dumps(step["metadata"]) + "\n")
    before, scores, state = counters.read(), plugin("scores"), "failed"
    problem = programs.run_to_end(job.plan, programs.start("eval", "eval"), "eval", job.plan["timeoutSeconds"]["eval"])
    for path in scores.result_files():
        job.secrets.hide_in_file(path)
    if problem:
        await_worse_news()
    else:
        prove(job, counters, "eval", before)
        state, problem = scores.judge(step)
    tell("evaluated", json.dumps({"state": state, "reason": problem[:700] or None}))
    if state != "failed":
        tell("resumable", int(state == "passed"))
    if problem:
        raise Failure("lm_eval", problem, "eval")


def _profile(job: Job, point: Point) -> None:
    """A profiler slows the engines, so this comes after all that is measured, and its result is not kept."""
    seconds = job.plan["timeoutSeconds"]["benchmark"]

    def switch(path: str) -> None:
        # An engine answers the call to stop once it has written its trace.
        for engine in job.engines:
            if (status := fetch(engine.address, path, seconds, {}).status) != 200:
                raise Failure(engine.name, f"answered {path} with HTTP {status:03}", engine.name, engine.node)

    job.begin("profile", f"profiling {point.name}")
    switch(job.plan["profiler"]["start"])
    problem = programs.run_to_end(job.plan, start_plain(point), point.name, seconds)
    problem = problem and f"the client {problem}"
    try:
        if point.result.exists() and not plugin(f"client_{point.workload['client']}").read(point.result).completed:
            problem = "no request completed"
    except BadResult as fault:
        problem = problem or str(fault)
    point.result.unlink(missing_ok=True)
    switch(job.plan["profiler"]["stop"])
    if problem:
        raise Failure("profile", problem, point.name)
    tell("profiled", json.dumps({"result": str(point.result), "state": "passed"}))


def _serve(job: Job) -> None:
    host, port = os.environ["HOSTNAME"], job.entry_address.rpartition(":")[2]
    is_local = job.plan["router"]["listen"] == "127.0.0.1"
    url = f"http://{'127.0.0.1' if is_local else os.environ['NODE_EXTERNAL_IP']}:{port}"
    job.begin("serve", f"serving at {url} on {host} until cancelled")
    if is_local:
        say(f"to reach it from elsewhere: ssh -L {port}:127.0.0.1:{port} {host}")
    tell("url", url)
    Event().wait()
