"""HTTP between the job's programs. It never goes through a site's proxy."""

import http.client
import json
import os
import socket
import struct
from contextlib import closing
from pathlib import Path
from typing import NamedTuple, Optional

from runner.plan import Json


class Answer(NamedTuple):
    # 0 where none came.
    status: int
    text: str = ""
    timed_out: bool = False

    @property
    def fields(self) -> Json:
        return object_in(self.text)

    @property
    def reason(self) -> str:
        """`HTTP 400`, with the server's own words."""
        fields = self.fields
        inner = fields["error"] if isinstance(fields.get("error"), dict) else fields
        words = next((inner[key] for key in ("message", "detail", "error") if inner.get(key)), self.text)
        words = " ".join(str(words).split())
        return f"HTTP {self.status}" + (f": {words}" if words else "")


def object_in(text: str) -> Json:
    """Empty unless the text is a JSON object."""
    try:
        value = json.loads(text)
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}


def fetch(
    address: str, path: str, seconds: float = 5, body: Optional[Json] = None, most: Optional[int] = None
) -> Answer:
    """A POST where there is a body. `most` cuts the answer off after that many bytes."""
    try:
        with closing(http.client.HTTPConnection(address, timeout=seconds)) as connection:
            if body is None:
                connection.request("GET", path)
            else:
                connection.request("POST", path, json.dumps(body), {"Content-Type": "application/json"})
            response = connection.getresponse()
            return Answer(response.status, response.read(most).decode(errors="replace"))
    except (OSError, http.client.HTTPException) as error:
        return Answer(0, timed_out=isinstance(error, socket.timeout))


def answers(address: str, path: str, seconds: float = 5) -> bool:
    if path:
        return 200 <= fetch(address, path, seconds).status < 400
    return _connection_error(address, seconds) is None


def _connection_error(address: str, seconds: float) -> Optional[OSError]:
    host, _, port = address.rpartition(":")
    try:
        socket.create_connection((host, int(port)), seconds).close()
    except OSError as error:
        return error
    return None


def diagnose(address: str, path: str) -> str:
    """Tells a slow server from a closed port, and from a network that does not get there."""
    error = _connection_error(address, 1)
    status = 0 if error else fetch(address, path or "/", 1).status
    if status:
        finding = f"http://{address}{path} answers HTTP {status}"
    elif error is None:
        finding = f"{address} accepts TCP connections and does not answer, so the network is fine"
    elif isinstance(error, socket.timeout):
        finding = f"the TCP connection to {address} times out: suspect the network or a firewall"
    else:
        finding = f"the TCP connection to {address} is refused: nothing listens yet, or a firewall rejects it"
    return f"{finding}; {_route_to(address.rpartition(':')[0])}"


def _route_to(host: str) -> str:
    own = os.environ["NODE_IP"]
    if host == own or host.startswith("127."):
        return "the route stays on this node"
    (wanted,) = struct.unpack("=I", socket.inet_aton(socket.gethostbyname(host)))
    rows = [line.split() for line in Path("/proc/net/route").read_text().splitlines()[1:]]
    routes = [row for row in rows if wanted & int(row[7], 16) == int(row[1], 16)]
    if not routes:
        return f"{own} has no route to it"
    interface, _, gateway, *_ = max(routes, key=lambda row: int(row[7], 16))
    if int(gateway, 16) == 0:
        return f"the route from {own} is direct, on the subnet of {interface}"
    return f"the route from {own} leaves the subnet of {interface} through a gateway"
