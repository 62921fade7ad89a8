"""An engine's resolved configuration as flat JSON, without what differs from run to run."""

from __future__ import annotations

import dataclasses
import enum
import math
import re
from typing import Any

PASSING = re.compile(r"^_|(?:^|_)(?:port|port_list|instance_id|engine_id|random_seed|api_key|hf_token|password)$")


def flatten(values: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in values.items():
        # Transformers' configuration is the model's, and no choice of the engine.
        if PASSING.search(name) or hasattr(value, "to_diff_dict"):
            continue
        if dataclasses.is_dataclass(value) and prefix.count(".") < 2:
            flat.update(flatten(fields_of(value), f"{prefix}{name}."))
        else:
            flat[prefix + name] = plain(value)
    return flat


def fields_of(record: Any) -> dict[str, Any]:
    return {field.name: getattr(record, field.name, None) for field in dataclasses.fields(record)}


def plain(value: Any) -> Any:
    if isinstance(value, enum.Enum):
        return value.name
    if value is None or isinstance(value, (str, int)) or (isinstance(value, float) and math.isfinite(value)):
        return value
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    if isinstance(value, (set, frozenset)):
        return sorted(map(str, value))
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    return str(value).removeprefix("torch.") if type(value).__name__ in ("dtype", "float") else type(value).__name__
