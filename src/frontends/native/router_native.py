"""What the runner knows of an engine's own router."""

from typing import Optional

from runner.job import Job, Service
from runner.versions import python_version
from runner.web import fetch


def lacks_engines(job: Job, count: str, planned_address: str) -> str:
    """Its /health passes before it has taken in every engine."""
    address = job.address(planned_address)
    healthy = sum(worker.get("is_healthy") is True for worker in fetch(address, "/workers").fields.get("workers", ()))
    return f"the router at {address} has {healthy} healthy engines of {count}" if healthy < int(count) else ""


def version(job: Job, service: Service) -> Optional[str]:
    kind = job.plan["router"]["kind"]
    return python_version(kind) if service.name.startswith(kind) else None
