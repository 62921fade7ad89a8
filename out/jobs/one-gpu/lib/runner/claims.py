"""Claims on ports and GPUs.

A claim is an abstract Unix socket. Binding one is atomic, it ends with its holder, and every user and
container on the host's network sees it.
"""

import errno
import os
import socket
import subprocess
from typing import NamedTuple, Optional

from runner.launcher import rank
from runner.listeners import ANY, is_bound, sockets
from runner.plan import Json, port_of

# Small, since Dynamo takes no port above 32767, and the kernel assigns those from 32768.
OFFSET_STEP = 20
MOST_OFFSET = 2000


class Refusal(Exception):
    """Says what another has."""


class Need(NamedTuple):
    port: int
    address: str
    service: str


class Claims:
    def __init__(self, plan: Json) -> None:
        self._plan = plan
        self._ports: list[socket.socket] = []
        self._gpus: list[socket.socket] = []
        self._address = os.environ["NODE_IP"]
        # Ranks that are run on one machine have an address on loopback each, and the same ports.
        self._is_one_of_several = plan["nodes"] > 1 and self._address.startswith("127.")

    def ports(self, least: int, may_move: bool) -> int:
        """Claims the node's ports at the lowest offset that has them all free, in place of any claimed before."""
        needs = self._needs()
        offset = least
        while True:
            refused = self._try_ports(needs, offset)
            if refused is None:
                return offset
            port = port_of(self._plan, refused.port, offset)
            offset += OFFSET_STEP
            if self._is_fixed(refused) or not may_move or offset > MOST_OFFSET or needs[-1].port + offset > 65535:
                raise Refusal(f"port {port}, which {refused.service} needs, is already in use")

    def _needs(self) -> list[Need]:
        """In one order for all jobs, so that of two that start together one gets all."""
        needs = []
        for service in self._plan["services"]:
            for bound in service["ports"] if service["node"] == rank() else []:
                address, _, port = bound.rpartition(":")
                needs.append(Need(int(port), self._address if address.startswith("<") else address, service["name"]))
        # vLLM scans from this one, and two engines that did so at once would pick the same.
        for process in self._plan["processes"]:
            if process["node"] == rank() and "internal" in process["ports"]:
                needs.append(Need(process["ports"]["internal"], self._address, process["name"]))
        return sorted(needs, key=lambda need: (not self._is_fixed(need), need.port))

    def _is_fixed(self, need: Need) -> bool:
        return need.port in self._plan.get("fixedPorts", ())

    def _try_ports(self, needs: list[Need], offset: int) -> Optional[Need]:
        while self._ports:
            self._ports.pop().close()
        scope = f"{self._address}:" if self._is_one_of_several else ""
        other_ranks = set(os.environ["ALL_IPS"].split(",")) - {self._address, ANY} if scope else set()
        listing = [one for one in sockets() if one.address not in other_ranks]
        for need in needs:
            port = port_of(self._plan, need.port, offset)
            claim = _claim(f"port/{scope}{port}")
            if claim is None:
                return need
            self._ports.append(claim)
            users = [one for one in listing if one.port == port]
            # A closed connection lingers and fails a trial, but does not keep a server from its port.
            if any(one.takes(need.address, port) for one in users) or (
                not (users or scope) and is_bound(need.address, port)
            ):
                return need
        return None

    def gpus(self) -> list[str]:
        """Claims the first free GPUs of those that the run may use. None where nvidia-smi shows none."""
        uuids = _gpu_uuids()
        if not uuids:
            return []
        wanted = 1 + max(gpu for service in self._plan["services"] for gpu in service["gpus"])
        allowed = [name.strip() for name in os.environ.get("CUDA_VISIBLE_DEVICES", "").split(",") if name.strip()]
        got, taken = [], []
        for name in allowed or uuids:
            claim = _claim(f"gpu/{uuids.get(name) or next((u for u in uuids.values() if u.startswith(name)), name)}")
            if claim is None:
                taken.append(name)
                continue
            self._gpus.append(claim)
            got.append(name)
            if len(got) == wanted:
                return got
        raise Refusal(
            f"another run has GPU {', '.join(taken)}, which leaves {len(got)} of the {wanted} that this job needs;"
            " wait for it, or name others in CUDA_VISIBLE_DEVICES"
        )


def _claim(name: str) -> Optional[socket.socket]:
    claim = socket.socket(socket.AF_UNIX)
    try:
        claim.bind(f"\0rigsmith/{name}")
    except OSError as error:
        claim.close()
        if error.errno != errno.EADDRINUSE:
            raise
        return None
    return claim


def _gpu_uuids() -> dict[str, str]:
    """By index, which differs between containers."""
    query = ["nvidia-smi", "--query-gpu=index,uuid", "--format=csv,noheader"]
    try:
        listing = subprocess.run(
            query, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=30, check=True
        )
    except (OSError, subprocess.SubprocessError):
        return {}
    rows = [line.split(", ") for line in listing.stdout.splitlines()]
    return {row[0]: row[1] for row in rows if len(row) == 2}
