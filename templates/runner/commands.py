"""What the scripts call: `python3 lib/runner COMMAND ARGUMENT...`, in the run's folder.

Each command imports its own work, since the scripts call the small ones often.
"""

import errno
import json
import sys
import time
import traceback
from pathlib import Path
from typing import Callable

from runner.plan import Json, read_plan, secrets_of


def hide(plan: Json) -> None:
    """Copies the input, without secrets."""
    sys.stdout.write(secrets_of(plan).hide(sys.stdin.buffer.read().decode(errors="replace")))


def guard(plan: Json) -> None:
    from runner import guard

    guard.guard(plan)


def record_node(plan: Json) -> None:
    from runner import record

    record.record_node(plan)


def _service_facts(plan: Json, name: str, interface: str, *argv: str) -> Json:
    """The input has the service's variables, each ended by a NUL."""
    from runner import record

    entries = sys.stdin.buffer.read().decode(errors="replace").split("\0")[:-1]
    environ = {key: value for key, _, value in (entry.partition("=") for entry in entries)}
    return record.service_facts(plan, name, interface, list(argv), environ)


def record_service(plan: Json, name: str, *words: str) -> None:
    from runner import record

    record.record_service(plan, name, _service_facts(plan, name, *words))


def plan_resume(plan: Json, run: str, model_dir: str) -> None:
    """In the job's folder, at submission. Prints resume.json, or the reason for a refusal."""
    from runner import resume_plan

    notes: list[str] = []
    try:
        stored = resume_plan.plan_resume(plan, Path(), Path(run), model_dir, notes)
    except resume_plan.CannotResume as refusal:
        print(secrets_of(plan).hide(str(refusal)))
        sys.exit(1)
    except (OSError, LookupError, TypeError, AttributeError) as error:
        print(f"its files are not as a run leaves them ({type(error).__name__}: {error})")
        sys.exit(1)
    for note in (*notes, f"keeping {len(stored['kept'])} of the steps of {run}"):
        print(secrets_of(plan).hide(note), file=sys.stderr)
    print(json.dumps(stored, indent=2))


def check_resumed_node(plan: Json, *granted_gpus: str) -> None:
    from runner import machine, record, resume

    facts = {**record.node_facts(plan), "imageId": machine.image_id(plan, 15)}
    resume.check_node(plan, facts, machine.image(), list(granted_gpus))


def check_resumed_service(plan: Json, name: str, *words: str) -> None:
    from runner import resume

    resume.check_service(name, _service_facts(plan, name, *words)["differences"])


def keep_caches(plan: Json, told: str) -> None:
    from runner import caches

    caches.keep(plan, Path(told))


def call(plan: Json, *words: str) -> None:
    from runner.job import Job

    Job(plan).call(list(words))


def await_before(plan: Json, seconds: str, name: str) -> None:
    """Waits for the services that this one starts after."""
    from runner.job import Job
    from runner.readiness import await_services

    job, wanted = Job(plan), next(service["after"] for service in plan["services"] if service["name"] == name)
    await_services(
        job, [service for service in job.services if service.name in wanted], time.monotonic() + int(seconds)
    )


def run_node(plan: Json, seconds: str, *started: str) -> None:
    """All that follows the start of a node's services. `started` has the NAME and PID of those that must listen."""
    from runner.job import Job
    from runner.launcher import rank
    from runner.listeners import refuse_strangers

    job, leaders = Job(plan), [int(pid) for pid in started[1::2]]
    own = [service for service in job.services if service.name in started[::2]]
    if rank() == plan["coordinator"]:
        from runner.steps import run_steps

        run_steps(job, int(seconds), lambda: refuse_strangers(own, leaders, 5))
    else:
        # Later than the coordinator's deadline, which names a better cause.
        refuse_strangers(own, leaders, int(seconds) + 60)


def report_failure(plan: Json, program: str, reason: str, log: str) -> None:
    from runner.failure import Failure, report

    report(plan, Failure(program, reason, log))


def report_services(plan: Json, *words: str) -> None:
    from runner import faults

    faults.report_services(plan, *words)


def watch_logs(plan: Json, *names: str) -> None:
    from runner import faults

    faults.watch_logs(plan, *names)
    sys.exit(1)


def launch_error(plan: Json) -> None:
    """The input is what srun or the container runtime printed."""
    from runner import launch_errors

    print(launch_errors.launch_error(secrets_of(plan).hide(sys.stdin.buffer.read().decode(errors="replace"))))


COMMANDS: dict[str, Callable[..., None]] = {
    "await-before": await_before,
    "call": call,
    "check-resumed-node": check_resumed_node,
    "check-resumed-service": check_resumed_service,
    "guard": guard,
    "hide": hide,
    "keep-caches": keep_caches,
    "launch-error": launch_error,
    "plan-resume": plan_resume,
    "record-node": record_node,
    "record-service": record_service,
    "report": report_failure,
    "report-services": report_services,
    "run-node": run_node,
    "watch-logs": watch_logs,
}


def main(arguments: list[str]) -> int:
    plan = read_plan()
    try:
        COMMANDS[arguments[0]](plan, *arguments[1:])
    except Exception as error:
        from runner.failure import Failure, report

        if not isinstance(error, (Failure, OSError)):
            print(secrets_of(plan).hide(traceback.format_exc()), file=sys.stderr)
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            report(plan, Failure("disk", f"cannot write to {Path.cwd()}: the disk is full, or a quota is spent"))
        else:
            report(plan, error if isinstance(error, Failure) else Failure("runner", f"{type(error).__name__}: {error}"))
        return 1
    return 0
