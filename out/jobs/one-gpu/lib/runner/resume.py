"""What a resumed run keeps, as its resume.json says, and the checks that this would not mix with what it measures."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Optional

from runner.differences import ADDRESS, between, is_timeout, listed
from runner.failure import Failure
from runner.launcher import rank, say
from runner.plan import Json

FILE = Path("resume.json")
NODE_FACTS = {
    "driver": "the driver",
    "cpu": "the CPU",
    "imageId": "the image's id",
    "engine": "the engine's installed version",
    "weights": "the weights' fingerprint",
}


def _read() -> Json:
    stored: Json = json.loads(FILE.read_bytes()) if FILE.exists() else {"kept": [], "records": [], "runs": []}
    return stored


def passed_before(step: str) -> bool:
    """`step` is a result's name, or `eval`."""
    return step in _read()["kept"]


def earlier_records(workload_name: Optional[str]) -> list[Json]:
    """Those of the workload's kept points, oldest first. Ask after the boot, which can show that none stands."""
    return [record for record in _read()["records"] if record.get("workload") == workload_name]


def check_node(plan: Json, facts: Json, image: Optional[Json], granted: list[str]) -> None:
    """`facts` are this node's, as record.json will have them. What an earlier release did not record is let pass."""
    own = [gpu for service in plan["services"] if service["node"] == rank() for gpu in service["gpus"]]
    used = [granted[gpu] if gpu < len(granted) else str(gpu) for gpu in own]
    for run in _read()["runs"]:
        record = run["record"]
        node: Json = next((node for node in record["nodes"] if node["node"] == rank()), {})
        services = [service for service in record.get("services", {}).values() if service["node"] == rank()]
        was_used = [gpu for service in services for gpu in service["gpus"]]
        before = {label: node[key] for key, label in NODE_FACTS.items() if node.get(key)}
        now = {label: facts.get(key) or "unknown" for key, label in NODE_FACTS.items() if label in before}
        if "gpus" in node:
            before["the GPU"] = _models(node["gpus"], was_used)
            now["the GPU"] = _models(facts["gpus"], used if was_used else [])
        found = between(before, now) + between(record.get("image") or {}, image or {}, "the image's ")
        _refuse(run, found + between(node.get("expanded") or facts["expanded"], facts["expanded"], "$"))
        if rank() == plan["coordinator"]:
            _check_datasets(run, node.get("datasets", {}), facts["datasets"])


def _models(gpus: list[Json], used: list[str]) -> str:
    """Of the GPUs that `used` names by index or UUID, and else of all."""
    named = [gpu for gpu in gpus if str(gpu.get("index")) in used or (gpu.get("uuid") or "").startswith(tuple(used))]
    return " and ".join(sorted({f"{gpu['name']} ({gpu['memoryMiB']} MiB)" for gpu in named or gpus})) or "none"


def _check_datasets(run: Json, before: Json, now: Json) -> None:
    for path, steps in run["datasets"].items():
        if path in before and before[path] != now.get(path):
            _drop(steps, f"{path} has changed")


def check_service(name: str, differences: list[Json]) -> None:
    """`differences` are the service's variables that the plan does not give."""

    def tuning(variables: list[Json]) -> Json:
        return {
            v["name"]: v["actual"] for v in variables if not is_timeout(v["name"]) and not ADDRESS.search(v["name"])
        }

    for run in _read()["runs"]:
        if service := run["record"].get("services", {}).get(name):
            _refuse(run, between(tuning(service["differences"]), tuning(differences), f"{name}'s "))


def _refuse(run: Json, differences: list[str]) -> None:
    if differences:
        raise Failure("resume", f"{listed(differences)}. Undo that to keep the points of {run['folder']}, or run anew")


def check_versions(versions: Mapping[str, Optional[str]]) -> None:
    """The weights are loaded by now, so measuring again costs less than a refusal."""
    for run in _read()["runs"]:
        before = {name: version for name, version in run["record"].get("versions", {}).items() if version}
        if found := between(before, {name: versions.get(name) or "unknown" for name in before}, "the version of "):
            _drop(run["steps"], listed(found))


def _drop(steps: Iterable[str], reason: str) -> None:
    stored = _read()
    dropped = set(steps) & set(stored["kept"])
    if not dropped:
        return
    say(f"measuring {len(dropped)} of the kept steps again: {reason}")
    stored["kept"] = [step for step in stored["kept"] if step not in dropped]
    stored["records"] = [record for record in stored["records"] if record["result"] not in dropped]
    draft = FILE.with_suffix(".tmp")
    draft.write_text(json.dumps(stored, indent=2) + "\n")
    draft.replace(FILE)
