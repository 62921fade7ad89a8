"""What a resumed run leaves out."""

import json
from pathlib import Path
from typing import Optional

from runner.plan import Json


def passed_before(step: str) -> bool:
    """`step` is a result's name, or `eval`."""
    path = Path("resume.txt")
    return path.exists() and step in path.read_text().splitlines()[1:]


def earlier_records(workload_name: Optional[str]) -> list[Json]:
    """Those of the workload's kept points, oldest first. Ask after the boot, which can show that none stands."""
    path = Path("resume.json")
    records = json.loads(path.read_bytes())["records"] if path.exists() else []
    return [record for record in records if record.get("workload") == workload_name]
