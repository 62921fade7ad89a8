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
    _write(f"{time.strftime('%Y-%m-%d %H:%M:%S')} [node {rank()}] {text}")


def tell(event: str, *fields: object) -> None:
    if not is_supervised():
        return
    words = [event, *(str(field).replace(SEPARATOR, " ").replace("\n", " ") for field in fields)]
    rest = SEPARATOR.join(words)
    # A character takes up to four bytes, and no part may end within one.
    size = PART_BYTES if rest.isascii() else PART_BYTES // 4
    head = f"@rigsmith{SEPARATOR}{rank()}{SEPARATOR}"
    if len(rest) <= size:
        _write(head + rest)
        return
    for at in range(0, len(rest), size):
        kind = "part" if at + size < len(rest) else "last-part"
        _write(f"{head}{kind}{SEPARATOR}{os.getpid()}{SEPARATOR}{rest[at : at + size]}")


def _write(line: str) -> None:
    os.write(sys.stdout.fileno(), f"{line}\n".encode(errors="replace"))
