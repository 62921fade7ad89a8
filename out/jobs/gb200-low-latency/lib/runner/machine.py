"""Reads what a node has: its devices, its image and its files."""

import hashlib
import json
import os
import platform
import re
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from typing import Optional

from runner.launcher import rank
from runner.plan import Json

# Where compilers keep their work, and the folder that each gets in a node's copy of the caches.
CACHE_FOLDERS = {
    "VLLM_CACHE_ROOT": "vllm",
    "SGLANG_CACHE_DIR": "sglang",
    "SGLANG_DG_CACHE_DIR": "deep-gemm",
    "DG_JIT_CACHE_DIR": "deep-gemm",
    "TRITON_CACHE_DIR": "triton",
    "TORCHINDUCTOR_CACHE_DIR": "inductor",
    "FLASHINFER_WORKSPACE_BASE": "flashinfer",
    "TVM_FFI_CACHE_DIR": "tvm-ffi",
    "CUDA_CACHE_PATH": "cuda",
}
SAMPLE_BYTES = 1 << 16


def image() -> Optional[Json]:
    """As the launcher puts it into record.json."""
    told: Optional[Json] = json.loads(os.environ.get("RIGSMITH_IMAGE", "null"))
    return told


def image_id(plan: Json, seconds: float) -> Optional[str]:
    """Docker's, which the node outside the container looks up as this starts."""
    path, deadline = Path("logs", f"image-{rank()}.id"), time.monotonic() + seconds
    while plan.get("container", {}).get("runtime") == "docker" and time.monotonic() < deadline:
        if path.exists() and (text := path.read_text()).endswith("\n"):
            return text.strip() or None
        time.sleep(0.05)
    return None


def fingerprint(path: Path) -> Optional[str]:
    """Of a file or a folder's files: their names, sizes, and three samples of each. Reading all would take minutes."""
    digest = hashlib.sha256()
    with suppress(OSError):
        for file in sorted(path.iterdir()) if path.is_dir() else [path]:
            if file != path and (file.name.startswith(".") or file.suffix == ".md" or not file.is_file()):
                continue
            size = file.stat().st_size
            digest.update(os.fsencode(f"{file.name} {size}"))
            with suppress(PermissionError), file.open("rb") as content:
                for start in (0, size // 2, max(0, size - SAMPLE_BYTES)):
                    content.seek(start)
                    digest.update(content.read(SAMPLE_BYTES))
        return digest.hexdigest()[:16]
    return None


def gpus() -> list[Json]:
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


def cpu() -> str:
    """Arm's kernel gives no model name."""
    model = re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return model[1] if model else platform.machine()


def rdma_devices() -> list[str]:
    """Those that a program here can open: a container may see a device in /sys and lack its file."""
    verbs = Path("/sys/class/infiniband_verbs").glob("uverbs*/ibdev")
    return sorted(path.read_text().strip() for path in verbs if Path("/dev/infiniband", path.parent.name).exists())
