"""Where programs tell their versions."""

import functools
import subprocess
from typing import Optional

from runner.job import Service


@functools.cache
def python_version(distribution: str) -> Optional[str]:
    """Asks a Python of its own, since this one was started without the packages' folders."""
    script = "import importlib.metadata, sys; print(importlib.metadata.version(sys.argv[1]))"
    found = subprocess.run(["python3", "-c", script, distribution], capture_output=True, text=True, check=False)
    return found.stdout.strip() or None


def start_of_log(service: Service) -> str:
    """After its first line, which is the command's. Empty while a shared file system does not show it."""
    try:
        with service.log.open(errors="replace") as log:
            log.readline()
            return log.read(1 << 16)
    except OSError:
        return ""
