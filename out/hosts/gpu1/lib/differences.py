"""What a running container has, against what Compose would give a new one.

    differences.py compare CONTAINER SERVICE [IGNORED_VARIABLE...] <CONFIG_JSON
    differences.py secrets CONTAINER

`rigsmith observe` sends this file alone, so it imports no other.
"""

from __future__ import annotations

import json
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator
from typing import Any

Json = dict[str, Any]
# By `image`, `ports`, `gpus`, `model`, a flag, or `env NAME`.
Settings = dict[str, str]

FLAG = re.compile(r"(--[A-Za-z][^=]*|-[a-z]{2,4})(?:=(.*))?", re.DOTALL)
SECRET_NAME = re.compile(r"(key|token|secret|password|passwd)$", re.IGNORECASE)
PLAIN_VALUE = re.compile(r"[\w./:,+()-]+( [\w./-]+)?", re.ASCII)
NO_VALUE = "on"


def read_config() -> Json:
    """The output of `docker compose config --format json`, which doubles every dollar."""
    config: Json = json.loads(sys.stdin.buffer.read().replace(b"$$", b"$"))
    return config


def command_of(service: Json) -> list[str]:
    return [*(service.get("entrypoint") or []), *(service.get("command") or [])]


def inspect(*arguments: str) -> Json:
    """Empty where Docker has no such object."""
    answer = subprocess.run(["docker", *arguments], stdin=subprocess.DEVNULL, capture_output=True, check=False)
    return json.loads(answer.stdout)[0] if answer.returncode == 0 else {}


def flag_settings(command: Iterable[str]) -> Settings:
    """A script for a shell is taken word by word too."""
    values: dict[str, list[str]] = {"model": []}
    name = "model"
    for item in command:
        for word in item.split() if " --" in item else [item]:
            if flag := FLAG.fullmatch(word):
                name = flag[1].replace("_", "-")
                values[name] = [flag[2]] if flag[2] else []
            elif word not in ("", "\\"):
                values[name].append(word)
    return {name: " ".join(words) or NO_VALUE for name, words in values.items() if words or name != "model"}


def device_settings(ports: Iterable[object], devices: Iterable[str]) -> Settings:
    # A device with `=` is CDI's, which Docker lists in other places from release to release.
    found = {"ports": {str(port) for port in ports if port}, "gpus": {name for name in devices if "=" not in name}}
    return {name: ",".join(sorted(items)) for name, items in found.items() if items}


def wanted_settings(service: Json) -> Settings:
    reserved = service.get("deploy", {}).get("resources", {}).get("reservations", {}).get("devices", [])
    return {
        **({"image": service["image"]} if "image" in service else {}),
        **{f"env {name}": value for name, value in service.get("environment", {}).items() if value is not None},
        **flag_settings(command_of(service)),
        **device_settings(
            (port.get("published") for port in service.get("ports", [])),
            (name for request in [*reserved, *service.get("gpus", [])] for name in request.get("device_ids", [])),
        ),
    }


def variable_settings(config: Json) -> Settings:
    pairs = (entry.partition("=") for entry in config.get("Env") or [])
    return {f"env {name}": value for name, equals, value in pairs if equals}


def live_settings(container: Json, parts: Iterable[str]) -> Settings:
    """Of its `Entrypoint` and `Cmd`, only the `parts`."""
    config, host = container["Config"], container.get("HostConfig", {})
    return {
        "image": config["Image"],
        **variable_settings(config),
        **flag_settings(word for part in parts for word in config.get(part) or []),
        **device_settings(
            (port.get("HostPort") for ports in (host.get("PortBindings") or {}).values() for port in ports or []),
            (name for request in host.get("DeviceRequests") or [] for name in request.get("DeviceIDs") or []),
        ),
    }


def describe(name: str, live: str | None, wanted: str | None) -> str:
    """A value is shown only where neither its name nor its form suggests a secret."""
    shown = ["(none)" if value is None else value or "(empty)" for value in (live, wanted)]
    is_private = SECRET_NAME.search(name) or (name.startswith("env ") and not name.endswith("_VISIBLE_DEVICES"))
    if not is_private and all(PLAIN_VALUE.fullmatch(value) for value in shown):
        return " -> ".join(shown)
    return "added" if live is None else "removed" if wanted is None else "another value"


def compare(container: Json, service: Json, ignored: list[str]) -> Iterator[str]:
    """For each setting that differs: its name, the change, and `lost` for a secret that would be left empty."""
    parts = [part for part, key in (("Entrypoint", "entrypoint"), ("Cmd", "command")) if service.get(key)]
    live = live_settings(container, parts)
    # Compose names an image that it builds.
    wanted = {"image": live["image"], **wanted_settings(service)}
    of_image = variable_settings(inspect("image", "inspect", container["Image"]).get("Config") or {})
    for name in sorted({*live, *wanted}):
        old, new, variable = live.get(name), wanted.get(name), name.removeprefix("env ")
        if old == new or variable in ignored or (new is None and (name == "env PATH" or old == of_image.get(name))):
            continue
        is_emptied = new in ("", NO_VALUE) or (new is None and variable in service.get("environment", {}))
        is_lost = SECRET_NAME.search(name) and old not in (None, "", NO_VALUE) and is_emptied
        yield "\t".join([" ".join(name.split()), describe(name, old, new), "lost" if is_lost else ""])


def secrets(container: Json) -> Iterator[str]:
    """The pieces of each value that has a secret's name, after their length. A log may quote or escape the whole."""
    for name, value in live_settings(container, ["Entrypoint", "Cmd"]).items():
        if SECRET_NAME.search(name):
            yield from (f"{len(piece)} {piece}" for piece in re.findall(r'[^\s"\\]{3,}', value))


def main(action: str, name: str, service: str = "", *ignored: str) -> None:
    container = inspect("inspect", "--type", "container", name)
    if not container:
        return
    if action == "secrets":
        lines = secrets(container)
    else:
        lines = compare(container, read_config()["services"][service], list(ignored))
    for line in lines:
        print(line)


if __name__ == "__main__":
    main(*sys.argv[1:])
