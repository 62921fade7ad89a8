"""What the runner knows of Envoy."""

import os
import re
from pathlib import Path
from typing import Optional

from runner.job import Job, Service
from runner.plan import port_of
from runner.web import fetch


def move_ports(job: Job, copy: str) -> None:
    """Envoy reads no variables, so a run on other ports than the planned writes its own copy of the file."""
    offset = int(os.environ["PORT_OFFSET"])
    text = Path("envoy.yaml").read_text()
    moved = re.sub(r"(?m)(?<= port_value: )\d+$", lambda port: str(port_of(job.plan, int(port[0]), offset)), text)
    Path(copy).write_text(moved)


def version(service: Service) -> Optional[str]:
    return fetch(service.address, "/server_info").fields.get("version")
