"""The job, as `plan.json` and the node's variables give it."""

import json
import os
from pathlib import Path
from typing import Any

from runner.secrets import Secrets

Json = dict[str, Any]

# The scripts keep a variable in lower case under this prefix, since their own could hide it.
KEPT = "RIGSMITH_KEPT_"


def read_plan(folder: Path = Path()) -> Json:
    plan: Json = json.loads((folder / "plan.json").read_bytes())
    return plan


def workloads_of(plan: Json) -> list[Json]:
    return [plan["benchmark"]] if "benchmark" in plan else list(plan.get("benchmarks", ()))


def port_of(plan: Json, planned: int, offset: int) -> int:
    """Where a planned port is in a run with this `PORT_OFFSET`."""
    return planned if planned in plan.get("fixedPorts", ()) else planned + offset


def secrets_of(plan: Json) -> Secrets:
    kept = {name.removeprefix(KEPT): value for name, value in os.environ.items() if name.startswith(KEPT)}
    return Secrets({**os.environ, **kept}, plan.get("secrets", ()), plan.get("expanded", ()))
