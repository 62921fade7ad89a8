"""What a node and its services really are, for record.json."""

import json
import os
import platform
import re
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Optional

from runner.launcher import rank, say, tell
from runner.plan import Json, secrets_of

# The variables that change how an engine, or a library under it, runs.
TUNING = re.compile(
    r"(?:VLLM|SGLANG|SGL|DYN|MC|MOONCAKE|NIXL|LMCACHE|NCCL|GLOO|UCX|NVSHMEM|FI|CUDA|CUBLAS|CUBLASLT|CUDNN|TORCH\w*"
    r"|PYTORCH|TRITON|FLASHINFER|DG|DEEP_?EP|OMP|MKL|KMP|TOKENIZERS|HIP|ROCM|RCCL|HSA)_\w+|LD_PRELOAD"
)
# Of those, what only describes the image or the grant of GPUs.
DESCRIBING = re.compile(r"\w+_VERSION|\w+_(?:VISIBLE_DEVICES|HOME|PATH|USAGE_SOURCE|ARCH_LIST|IMAGE_TAG)|\w+_BUILD_\w+")


def record_node(plan: Json) -> None:
    gpus = _gpus()
    facts = {
        "host": os.environ.get("SLURMD_NODENAME") or platform.node(),
        "kernel": platform.release(),
        "cpu": _cpu(),
        "cpus": len(os.sched_getaffinity(0)),
        "rdma": _rdma_devices(),
        "driver": next((gpu.pop("driver") for gpu in gpus), None),
        "gpus": [{key: value for key, value in gpu.items() if key != "driver"} for gpu in gpus],
    }
    for key, value in facts.items():
        tell("record", rank(), key, json.dumps(value))
    planned, actual = plan["model"]["path"], os.environ["MODEL_DIR"]
    is_relative = not planned.startswith("/") and actual == os.path.normpath(
        os.path.join(os.environ.get("RIGSMITH_START_DIR", ""), planned)
    )
    if rank() == plan["coordinator"] and os.path.normpath(planned) != os.path.normpath(actual) and not is_relative:
        say(f"differs from the plan: MODEL_DIR is {actual}, not {planned}")
        tell("record", rank(), "differences", json.dumps([{"name": "MODEL_DIR", "planned": planned, "actual": actual}]))


def record_service(plan: Json, name: str, interface: str, argv: list[str], environ: Mapping[str, str]) -> None:
    """`environ` is all that the service starts with."""
    hide = secrets_of(plan).hide
    service = next(service for service in plan["services"] if service["name"] == name)
    planned = {key: value.replace("<interface>", interface) for key, value in service["env"].items()}
    process = next((p for p in plan["processes"] if (p["node"], p["gpus"]) == (rank(), service["gpus"])), None)
    defaults: list[str] = next(
        (role["defaults"] for role in plan["roles"] if process and role["role"] == process["role"]), []
    )
    # What the scripts add as a service starts is not the node's own.
    tuning = [key for key in environ if TUNING.fullmatch(key) and not DESCRIBING.fullmatch(key)]
    inherited = [key for key in tuning if key not in planned and key in os.environ]
    overridden = [key for key in defaults if key in environ and not _fits(planned[key], environ[key])]
    differences = [
        {"name": key, "planned": planned.get(key), "actual": hide(environ[key])}
        for key in sorted(inherited + overridden if process else [])
    ]
    if differences and _is_first_of_role(plan, process):
        told = (f"{d['name']}={d['actual']}" + (f", not {d['planned']}" if d["planned"] else "") for d in differences)
        say(f"differs from the plan: {name} has {'; '.join(told)}")
    facts = {
        "argv": [hide(word) for word in argv],
        "env": {key: hide(environ[key]) for key in sorted({*planned, *tuning}) if key in environ},
        "gpus": environ["CUDA_VISIBLE_DEVICES"].split(",") if service["gpus"] else [],
        "differences": differences,
    }
    tell("service", name, json.dumps({"node": rank(), **facts}))


def _fits(planned: str, actual: str) -> bool:
    """`<name>` stands for what only the node knows."""
    return re.fullmatch(".*".join(map(re.escape, re.split(r"<[\w-]+>", planned))), actual) is not None


def _is_first_of_role(plan: Json, process: Optional[Json]) -> bool:
    """One word for each role is enough in the output, and record.json has every engine's."""
    return process is not None and process is next(p for p in plan["processes"] if p["role"] == process["role"])


def _gpus() -> list[Json]:
    query = ["nvidia-smi", "--query-gpu=index,name,memory.total,driver_version,uuid", "--format=csv,noheader"]
    try:
        listing = subprocess.run(query, capture_output=True, text=True, timeout=30, check=True).stdout
    except (OSError, subprocess.SubprocessError):
        return []
    rows = [[*(cell.strip() for cell in line.split(",")), ""] for line in listing.splitlines()]
    return [
        {"index": int(row[0]), "name": row[1], "memoryMiB": _number(row[2]), "driver": row[3], "uuid": row[4] or None}
        for row in rows
        if len(row) > 4 and row[0].isdigit()
    ]


def _number(text: str) -> Optional[int]:
    digits = re.match(r"\d+", text)
    return int(digits[0]) if digits else None


def _cpu() -> str:
    """Arm's kernel gives no model name."""
    model = re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return model[1] if model else platform.machine()


def _rdma_devices() -> list[str]:
    """Those that a program here can open: a container may see a device in /sys and lack its file."""
    verbs = Path("/sys/class/infiniband_verbs").glob("uverbs*/ibdev")
    return sorted(path.read_text().strip() for path in verbs if Path("/dev/infiniband", path.parent.name).exists())
