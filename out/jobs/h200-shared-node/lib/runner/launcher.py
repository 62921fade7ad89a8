"""Talks to job.slurm or run.sh, which read the node's output."""

import os
import sys
import time

SEPARATOR = "\x1f"
# srun mixes the nodes' lines where one has more than about 1,000 bytes.
PART_BYTES = 800


def rank() -> int:
    return int(os.environ.get("NODE_RANK", "0"))


def is_supervised() -> bool:
    return os.environ.get("RIGSMITH_SUPERVISED") == "1"


def say(text: str) -> None:
    _write(f"{time.strftime('%Y-%m-%d %H:%M:%S')} [node {rank()}] {text}".encode(errors="replace"))


def tell(event: str, *fields: object) -> None:
    if not is_supervised():
        return
    words = [event, *(str(field).replace(SEPARATOR, " ").replace("\n", " ") for field in fields)]
    rest = SEPARATOR.join(words).encode("ascii", "backslashreplace")
    head = f"@rigsmith{SEPARATOR}{rank()}{SEPARATOR}".encode()
    if len(rest) <= PART_BYTES:
        _write(head + rest)
        return
    for at in range(0, len(rest), PART_BYTES):
        kind = "part" if at + PART_BYTES < len(rest) else "last-part"
        _write(head + f"{kind}{SEPARATOR}{os.getpid()}{SEPARATOR}".encode() + rest[at : at + PART_BYTES])


def _write(line: bytes) -> None:
    os.write(sys.stdout.fileno(), line + b"\n")
