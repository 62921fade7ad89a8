"""What the rollout asks of a seat's service, as Compose reads it.

service.py describe SERVICE MODEL [IGNORED_VARIABLE...] <CONFIG_JSON
service.py yaml-digest SERVICE [IGNORED_VARIABLE...] <CONFIG_YAML
"""

from __future__ import annotations

import hashlib
import json
import re
import sys
from collections.abc import Iterator
from decimal import Decimal

from differences import Json, command_of, read_config

DECIMAL = r"\d+\.?\d*|\.\d+"


def strings_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, (list, dict)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)


def words_in(value: object) -> list[str]:
    """A list and a line for a shell give the same words."""
    return re.findall(r"""[^\s="'\\;)]+""", " ".join(strings_in(value)))


def flag_value(service: Json, flag: str) -> str:
    """Of the last such flag in its own command: the same number elsewhere proves nothing. vLLM takes a prefix too."""
    words = words_in(command_of(service))
    values = [
        value for name, value in zip(words, words[1:]) if len(name) > 4 and flag.startswith(name.replace("_", "-"))
    ]
    return values[-1] if values else ""


def size_in_bytes(size: str) -> int:
    """0 for what is no size. In vLLM, lower-case suffixes are decimal and upper-case ones binary."""
    match = re.fullmatch(f"({DECIMAL})([kmgtKMGT]?)", size)
    if not match:
        return 0
    number, suffix = match.groups()
    return int(Decimal(number) * (1024 if suffix.isupper() else 1000) ** ["", *"kmgt"].index(suffix.lower()))


def has_empty_api_key(service: Json) -> bool:
    command = command_of(service)
    return (
        service.get("environment", {}).get("VLLM_API_KEY") == ""
        or any(re.search(r"--api.key=$", text, re.MULTILINE) for text in strings_in(service))
        or any(re.fullmatch(r"--api.key", flag) and not value for flag, value in zip(command, command[1:]))
    )


def digest(service: Json, ignored: list[str]) -> str:
    kept = {name: value for name, value in service.get("environment", {}).items() if name not in ignored}
    return hashlib.sha256(json.dumps({**service, "environment": kept}, sort_keys=True).encode()).hexdigest()


def yaml_digest(name: str, ignored: list[str]) -> str:
    """`digest` as earlier releases stored it on a host: of the service's lines in Compose's YAML."""
    services = sys.stdin.read().partition("\nservices:\n")[2]
    body = re.search(rf"""^  ["']?{re.escape(name)}["']?:\n((?:(?:   .*)?\n)*)""", services, re.MULTILINE)
    kept = re.sub(rf"^ +({'|'.join(ignored)}): .*\n", "", body[1] if body else "", flags=re.MULTILINE)
    return hashlib.sha256(f"{kept}\n".encode()).hexdigest()


def describe(config: Json, name: str, model: str, ignored: list[str]) -> dict[str, object]:
    service = config["services"][name]
    utilization = flag_value(service, "--gpu-memory-utilization")
    return {
        "project": config.get("name", ""),
        "image": service.get("image", ""),
        "pull-policy": service.get("pull_policy", ""),
        "builds": "build" in service,
        "profile": next(iter(service.get("profiles", [])), ""),
        "kv-bytes": size_in_bytes(flag_value(service, "--kv-cache-memory-bytes")),
        "utilization": utilization if re.fullmatch(DECIMAL, utilization) else "",
        "names-model": model in words_in(service),
        "empty-api-key": has_empty_api_key(service),
        "digest": digest(service, ignored),
    }


def main(action: str, name: str, *rest: str) -> None:
    if action == "yaml-digest":
        print(yaml_digest(name, list(rest)))
        return
    for key, value in describe(read_config(), name, rest[0], list(rest[1:])).items():
        print(key, json.dumps(value) if isinstance(value, bool) else value)


if __name__ == "__main__":
    main(*sys.argv[1:])
