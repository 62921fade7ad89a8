"""What a node and its services really are, for record.json."""

import json
import os
import platform
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Optional

from runner import machine
from runner.launcher import rank, say, tell
from runner.plan import KEPT, Json, secrets_of, workloads_of
from runner.versions import python_version

# The variables that change how an engine, or a library under it, runs.
TUNING = re.compile(
    r"(?:VLLM|SGLANG|SGL|DYN|MC|MOONCAKE|NIXL|LMCACHE|NCCL|GLOO|UCX|NVSHMEM|FI|CUDA|CUBLAS|CUBLASLT|CUDNN|TORCH\w*"
    r"|PYTORCH|TRITON|FLASHINFER|DG|DEEP_?EP|OMP|MKL|KMP|TOKENIZERS|HIP|ROCM|RCCL|HSA)_\w+|LD_PRELOAD"
)
# Of those, what only describes the image or the grant of GPUs.
DESCRIBING = re.compile(r"\w+_VERSION|\w+_(?:VISIBLE_DEVICES|HOME|PATH|USAGE_SOURCE|ARCH_LIST|IMAGE_TAG)|\w+_BUILD_\w+")


# What is another in each run.
OF_ONE_RUN = re.compile(
    r"SLURMD?_\w+|\w*TMP(?:DIR)?|RUN_DIR|NODE_\w+|ALL_IPS|PORT_OFFSET|HOSTNAME|PWD|CUDA_VISIBLE_DEVICES"
)


def node_facts(plan: Json) -> Json:
    gpus, model = machine.gpus(), os.environ["MODEL_DIR"]
    datasets = [w["dataset"]["path"] for w in workloads_of(plan) if "path" in w.get("dataset", {})]
    return {
        "host": os.environ.get("SLURMD_NODENAME") or platform.node(),
        "kernel": platform.release(),
        "cpu": machine.cpu(),
        "cpus": len(os.sched_getaffinity(0)),
        "rdma": machine.rdma_devices(),
        "driver": next((gpu.pop("driver") for gpu in gpus), None),
        "gpus": [{key: value for key, value in gpu.items() if key != "driver"} for gpu in gpus],
        "engine": python_version(plan["engine"]),
        "weights": machine.fingerprint(Path(model)) if model.startswith("/") else None,
        "datasets": {path: machine.fingerprint(Path(path)) for path in datasets if rank() == plan["coordinator"]},
        "expanded": _expanded(plan),
    }


def _expanded(plan: Json) -> Json:
    """The shell's variables that the recipe puts into the services' commands."""
    commands = json.dumps(
        [
            [s["argv"], [v for name, v in s["env"].items() if name not in machine.CACHE_FOLDERS]]
            for s in plan["services"]
        ]
    )
    hide = secrets_of(plan).hide_variable
    return {
        name: hide(name, os.environ.get(KEPT + name, os.environ.get(name, "")))
        for name in plan["expanded"]
        if re.search(rf"\$\{{{name}\b", commands) and name not in plan["secrets"] and not OF_ONE_RUN.fullmatch(name)
    }


def record_node(plan: Json) -> None:
    for key, value in node_facts(plan).items():
        tell("record", rank(), key, json.dumps(value))
    planned, actual = plan["model"]["path"], os.environ["MODEL_DIR"]
    is_relative = not planned.startswith("/") and actual == os.path.normpath(
        os.path.join(os.environ.get("RIGSMITH_START_DIR", ""), planned)
    )
    if rank() == plan["coordinator"] and os.path.normpath(planned) != os.path.normpath(actual) and not is_relative:
        say(f"differs from the plan: MODEL_DIR is {actual}, not {planned}")
        tell("record", rank(), "differences", json.dumps([{"name": "MODEL_DIR", "planned": planned, "actual": actual}]))


def service_facts(plan: Json, name: str, interface: str, argv: list[str], environ: Mapping[str, str]) -> Json:
    """`environ` is all that the service starts with."""
    secrets = secrets_of(plan)
    service = next(service for service in plan["services"] if service["name"] == name)
    planned = {key: value.replace("<interface>", interface) for key, value in service["env"].items()}
    process = _process_of(plan, name)
    defaults: list[str] = next(
        (role["defaults"] for role in plan["roles"] if process and role["role"] == process["role"]), []
    )
    # What the scripts add as a service starts is not the node's own.
    tuning = [key for key in environ if TUNING.fullmatch(key) and not DESCRIBING.fullmatch(key)]
    inherited = [key for key in tuning if key not in planned and key in os.environ]
    overridden = [key for key in defaults if key in environ and not _fits(planned[key], environ[key])]
    differences = [
        {"name": key, "planned": planned.get(key), "actual": secrets.hide_variable(key, environ[key])}
        for key in sorted(inherited + overridden if process else [])
        # Where a cache lies changes no figure.
        if key not in machine.CACHE_FOLDERS and key != "FLASHINFER_CUBIN_DIR"
    ]
    return {
        "node": rank(),
        "argv": [secrets.hide(word) for word in argv],
        "env": {key: secrets.hide_variable(key, environ[key]) for key in sorted({*planned, *tuning}) if key in environ},
        "gpus": environ.get("CUDA_VISIBLE_DEVICES", "").split(",") if service["gpus"] else [],
        "differences": differences,
    }


def record_service(plan: Json, name: str, facts: Json) -> None:
    differences = facts["differences"]
    if differences and _is_first_of_role(plan, _process_of(plan, name)):
        told = (f"{d['name']}={d['actual']}" + (f", not {d['planned']}" if d["planned"] else "") for d in differences)
        say(f"differs from the plan: {name} has {'; '.join(told)}")
    tell("service", name, json.dumps(facts))


def _process_of(plan: Json, name: str) -> Optional[Json]:
    gpus = next(service["gpus"] for service in plan["services"] if service["name"] == name)
    return next((p for p in plan["processes"] if (p["node"], p["gpus"]) == (rank(), gpus)), None)


def _fits(planned: str, actual: str) -> bool:
    """`<name>` stands for what only the node knows."""
    return re.fullmatch(".*".join(map(re.escape, re.split(r"<[\w-]+>", planned))), actual) is not None


def _is_first_of_role(plan: Json, process: Optional[Json]) -> bool:
    """One word for each role is enough in the output, and record.json has every engine's."""
    return process is not None and process is next(p for p in plan["processes"] if p["role"] == process["role"])
