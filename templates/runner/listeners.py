"""Who has a TCP port, read from /proc because serving images lack iproute2."""

import errno
import ipaddress
import os
import socket
import struct
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Optional

from runner.failure import Failure
from runner.job import Service
from runner.processes import started_by

ANY = "0.0.0.0"


class Socket(NamedTuple):
    address: str
    port: int
    listens: bool
    inode: str

    def takes(self, address: str, port: int) -> bool:
        return self.listens and self.port == port and (self.address == address or ANY in (self.address, address))


def sockets() -> list[Socket]:
    """Those that can stand in the way of an IPv4 port."""
    tables = filter(Path.exists, [Path("/proc/net/tcp"), Path("/proc/net/tcp6")])
    found = []
    for row in (line.split() for table in tables for line in table.read_text().splitlines()[1:]):
        digits, port = row[1].split(":")
        address = _ipv4(digits)
        if address:
            found.append(Socket(address, int(port, 16), row[3] == "0A", row[9]))
    return found


def _ipv4(digits: str) -> Optional[str]:
    packed = b"".join(struct.pack("=I", int(digits[at : at + 8], 16)) for at in range(0, len(digits), 8))
    if len(packed) == 4:
        return socket.inet_ntoa(packed)
    address = ipaddress.IPv6Address(packed)
    return ANY if address.is_unspecified else str(address.ipv4_mapped) if address.ipv4_mapped else None


def is_bound(address: str, port: int) -> bool:
    """vLLM binds its port and listens only once it has loaded. Until then /proc does not show it."""
    with socket.socket() as trial:
        try:
            trial.bind((address, port))
        except OSError as error:
            return error.errno == errno.EADDRINUSE
    return False


def refuse_strangers(services: list[Service], leaders: list[int], seconds: float) -> None:
    """Waits for all to listen. A program that knows nothing of claims may have taken a port while an engine loaded."""
    deadline = time.monotonic() + seconds
    waiting = list(services)
    while waiting:
        listing = sockets()
        for service in list(waiting):
            address, port = service.address.split(":")
            inodes = {one.inode for one in listing if one.takes(address, int(port))}
            if inodes and _are_own(inodes, leaders):
                waiting.remove(service)
            elif inodes or time.monotonic() > deadline:
                who = "a program that the job did not start" if inodes else "no program of the job"
                raise Failure(service.name, f"{who} listens at {service.address}", service.name)
        time.sleep(0.2 if waiting else 0)


def _are_own(inodes: set[str], leaders: list[int]) -> bool:
    links = set()
    for process in started_by(leaders):
        try:
            descriptors = list(Path(f"/proc/{process.pid}/fd").iterdir())
        except PermissionError:
            return True  # The kernel hides the files of a program with capabilities, even from its user.
        except OSError:
            continue
        for descriptor in descriptors:
            with suppress(OSError):
                links.add(os.readlink(descriptor))
    return all(f"socket:[{inode}]" in links for inode in inodes)
