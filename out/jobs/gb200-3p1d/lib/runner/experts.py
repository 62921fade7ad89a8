"""An engine finds out that a model has no experts only after it has begun to load."""

import os
import re
from pathlib import Path

from runner.failure import Failure
from runner.job import Job
from runner.web import object_in

# These families may leave their experts to a default.
FAMILIES = re.compile("moe|mixtral|llama4|dbrx|jamba", re.IGNORECASE)


def check(_job: Job, role: str) -> None:
    folder = os.environ["MODEL_DIR"]
    path = Path(folder, "config.json")
    settings = _flattened(object_in(path.read_text("utf-8-sig", "replace"))) if os.access(path, os.R_OK) else []
    # A file without layers says nothing.
    if any(key == "num_hidden_layers" for key, _ in settings) and not any(_shows_experts(*one) for one in settings):
        reason = f"expert parallel is on, but the model in {folder} has no experts"
        raise Failure("preflight", f"{reason}; set {role}.enable-expert-parallel: false")


def _flattened(value: object, key: str = "") -> list[tuple[str, object]]:
    if isinstance(value, dict):
        return [one for name, inner in value.items() for one in _flattened(inner, name)]
    if isinstance(value, list):
        return [one for inner in value for one in _flattened(inner, key)]
    return [(key, value)]


def _shows_experts(key: str, value: object) -> bool:
    if key == "model_type":
        return bool(FAMILIES.search(str(value)))
    return "expert" in key and type(value) is int and value > 0
