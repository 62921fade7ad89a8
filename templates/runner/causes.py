"""What a program's log says of its fault."""

import re
import subprocess
from pathlib import Path

from runner.plan import Json, secrets_of


def end_of(path: Path) -> str:
    try:
        with path.open("rb") as file:
            file.seek(max(0, path.stat().st_size - (1 << 18)))
            return file.read().decode(errors="replace")
    except OSError:
        return ""


def log_tail(plan: Json, path: Path) -> list[str]:
    text = re.sub(r"\x1b(\[[0-9;]*[A-Za-z])?", "", secrets_of(plan).hide(end_of(path)))
    lines = [line[:400] for line in text.splitlines() if line][-20:]
    return lines[1:] if lines and lines[0].startswith("$ ") else lines


def cause_in(plan: Json, name: str) -> str:
    script = 'source lib/parts/root-cause.sh && source lib/parts/causes.sh && root_cause "logs/$0.log"'
    found = subprocess.run(["bash", "-c", script, name], capture_output=True, text=True, check=False).stdout
    words = secrets_of(plan).hide(found).strip().partition(" ")[2]
    return f": {words}" if words else ""
