"""Says how two plans differ in what a measurement rests on."""

import json
import re
from typing import Optional

from runner.plan import Json, workloads_of
from runner.secrets import SECRET_NAME, URL_LOGIN

MOST_LISTED = 6
ADDRESS = re.compile(r"_(?:HOST|IP|ADDR|PORT)$")
WORKLOAD_KEYS = (
    *("client", "isl", "osl", "randomRangeRatio", "chatTemplate", "dataset", "requestRate"),
    *("sharedPrefix", "prefixes", "durationSeconds", "precision", "slo"),
)
# Defaults that have changed since the plans with no `entry`, and that leave the measured requests as they were.
CHANGED_DEFAULTS = re.compile(
    r"(?:--trust-remote-code|--host|--num-warmups|--warmup-requests|CUDA_DEVICE_ORDER|(?:GLOO|NCCL)_SOCKET_IFNAME"
    r"|NVIDIA_GDRCOPY|--no-container-entrypoint)$"
)


def between(before: Json, now: Json, prefix: str = "") -> list[str]:
    return [
        f"{prefix}{key} has changed"
        if SECRET_NAME.search(key.replace("-", "_"))
        else f"{prefix}{key} was {_shown(before.get(key))} and is {_shown(now.get(key))}"
        for key in {**before, **now}
        if before.get(key) != now.get(key)
    ]


def _shown(value: object) -> str:
    if value is None or value is True:
        return "set" if value else "not set"
    text = URL_LOGIN.sub("<hidden>", value if isinstance(value, str) and value else json.dumps(value))
    return text if len(text) <= 160 else f"{text[:160]}..."


def listed(differences: list[str]) -> str:
    more = len(differences) - MOST_LISTED
    return "; ".join(differences[:MOST_LISTED]) + (f"; and {more} more" if more > 0 else "")


def is_timeout(name: str) -> bool:
    """One that only ends a wait. How long a batch may fill does change the figures."""
    return "timeout" in name.lower() and "batch" not in name.lower()


def in_deployment(before: Json, now: Json) -> list[str]:
    found = _compared(before, _deployment(before), _deployment(now)) + _in_mounts(before, now)
    earlier, later = ({service["name"]: service for service in plan["services"]} for plan in (before, now))
    found += between(dict.fromkeys(earlier, "planned"), dict.fromkeys(later, "planned"), "the service ")
    told: set[str] = set()
    for name in (name for name in earlier if name in later):
        was, will = ({**_command(s), "node": s["node"], "GPUs": s["gpus"]} for s in (earlier[name], later[name]))
        # The workers of a role differ alike.
        found += [f"{name}'s {line}" for line in _compared(before, was, will) if line not in told]
        told.update(_compared(before, was, will))
    return found


def _deployment(plan: Json) -> Json:
    container, router = plan.get("container", {}), plan["router"]
    return {
        **{key: plan.get(key) for key in ("nodes", "engine", "networkInterface")},
        **_flat("model", plan["model"]),
        **_flat("env", plan.get("env", {})),
        # The rest of it says where the services are, which their commands say too.
        **_flat("router", {key: value for key, value in router.items() if key == "kind" or key.endswith("Config")}),
        **{f"container.{key}": container.get(key) for key in ("runtime", "image")},
        **{f"the container's {key}": value for key, value in _flags(container.get("options", [])).items()},
    }


def _in_mounts(before: Json, now: Json) -> list[str]:
    """A mount can replace the engine's code. One that holds a data set is the workload's."""
    paths = [w["dataset"].get("path", "") for plan in (before, now) for w in workloads_of(plan) if "dataset" in w]

    def mounts(plan: Json) -> Json:
        return {
            mount: True
            for mount in plan.get("container", {}).get("mounts", ())
            if not any(f"{path}/".startswith(mount.split(":")[1].rstrip("/") + "/") for path in paths)
        }

    return between(mounts(before), mounts(now), "the mount ")


def in_workload(plan_before: Json, before: Json, now: Json, points: tuple[Optional[Json], Optional[Json]]) -> list[str]:
    """`points` are the same point in each, or None where a search chose it."""

    def settings(workload: Json, point: Optional[Json]) -> Json:
        own = point or {}
        # Its bounds choose the points, and change none.
        search = {k: v for k, v in workload.get("search", {}).items() if k not in ("min", "max", "within", "start")}
        command = {
            "argv": workload["argv"] + own.get("argv", []),
            "env": {**workload.get("env", {}), **own.get("env", {})},
        }
        return {
            **{key: workload.get(key) for key in WORKLOAD_KEYS},
            **{key: own[key] for key in ("concurrency", "requestRate", "prompts") if key in own},
            **({} if point else _flat("search", search)),
            **_command(command),
        }

    return _compared(plan_before, settings(before, points[0]), settings(now, points[1]))


def in_evaluation(before: Json, now: Json) -> list[str]:
    was, will = (
        {**{key: plan["eval"].get(key) for key in ("tasks", "minScore", "metric")}, **_command(plan["eval"])}
        for plan in (before, now)
    )
    return _compared(before, was, will)


def _compared(plan_before: Json, before: Json, now: Json) -> list[str]:
    def counts(key: str) -> bool:
        return not is_timeout(key) and ("entry" in plan_before or not CHANGED_DEFAULTS.search(key))

    was, will = ({key: value for key, value in side.items() if counts(key)} for side in (before, now))
    return between(was, will)


def _command(program: Json) -> Json:
    return {**_flags(program["argv"]), **program.get("env", {})}


def _flags(argv: list[str]) -> Json:
    values: dict[str, list[str]] = {}
    flag = "command"
    for word in argv:
        if word.startswith("--"):
            flag, has_value, value = word.partition("=")
            values.setdefault(flag, []).extend([value] if has_value else [])
        else:
            values.setdefault(flag, []).append(word)
    return {flag: " ".join(words) if words else True for flag, words in values.items()}


def _flat(path: str, value: object) -> Json:
    if not isinstance(value, (dict, list)):
        return {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {inner: leaf for key, item in items for inner, leaf in _flat(f"{path}.{key}", item).items()}
