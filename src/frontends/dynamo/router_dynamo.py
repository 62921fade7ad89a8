"""What the runner knows of Dynamo."""

from typing import Optional

from runner.job import Job, Service
from runner.versions import python_version
from runner.web import fetch


def lacks_workers(job: Job, prefills: str, others: str, model: str, planned_address: str) -> str:
    """Its /health passes with no worker at all, and some releases then serve from decode alone."""
    address = job.address(planned_address)
    instances = fetch(address, "/health").fields.get("instances") or ()
    components = [one.get("component") for one in instances if one.get("endpoint") == "generate"]
    prefill, other = components.count("prefill"), components.count("backend")
    if prefill < int(prefills) or other < int(others):
        return f"{prefill} of {prefills} prefill workers and {other} of {others} others have registered at {address}"
    is_listed = fetch(address, "/v1/models").fields.get("data")
    if not is_listed or fetch(address, f"/v1/models/{model}/ready").fields.get("ready") is False:
        return f"its workers have registered, but {address} does not serve their model"
    return ""


def version(_job: Job, service: Service) -> Optional[str]:
    if service.name == "etcd":
        return fetch(service.address, "/version").fields.get("etcdserver")
    return python_version("ai-dynamo") if service.name.startswith("dynamo-frontend") else None
