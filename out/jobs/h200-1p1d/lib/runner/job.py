"""A job's services at the addresses that they have in this run."""

import importlib
import os
import re
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from runner.launcher import say, tell
from runner.plan import Json, port_of, secrets_of


class Service(NamedTuple):
    """One that has a probe."""

    name: str
    node: int
    address: str
    # Empty where an open port is enough.
    path: str
    # Empty unless it runs the model.
    role: str

    @property
    def log(self) -> Path:
        return Path("logs", f"{self.name}.log")


class Job:
    def __init__(self, plan: Json) -> None:
        self.plan = plan
        self.secrets = secrets_of(plan)
        self.phase = ""
        # The requests of one token that the watch for stalls has sent, which no client counts.
        self.nudges = 0
        self._ips = os.environ["ALL_IPS"].split(",")
        self._said: set[str] = set()
        roles = {(p["node"], *p["gpus"]): p["role"] for p in plan["processes"]}
        self.services = [
            self._service(service, roles.get((service["node"], *service["gpus"]), ""))
            for service in plan["services"]
            if "ready" in service
        ]
        self.engines = [service for service in self.services if service.role]
        self.engine = plugin(f"engine_{plan['engine']}")
        self.entry: Json = plan["entry"]
        self.entry_address = self.address(f"127.0.0.1:{self.entry['port']}")

    def _service(self, service: Json, role: str) -> Service:
        address, slash, path = service["ready"].partition("://")[2].partition("/")
        return Service(service["name"], service["node"], self.address(address), slash + path, role)

    def address(self, planned: str) -> str:
        """Where a `host:port` of the plan is."""
        host, _, port = planned.rpartition(":")
        host = re.sub(r"<node-(\d+)>", lambda node: self._ips[int(node[1])], host)
        return f"{host}:{port_of(self.plan, int(port), int(os.environ['PORT_OFFSET']))}"

    def call(self, words: list[str], *more: object) -> Any:
        """Calls `MODULE.FUNCTION ARGUMENT...`, which an engine, a router or a client has brought."""
        module, _, function = words[0].partition(".")
        return getattr(plugin(module), function)(self, *words[1:], *more)

    def begin(self, phase: str, news: str) -> None:
        self.phase = phase
        tell("phase", phase)
        say(news)

    def warn_once(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            say(f"warning: {text}")


def plugin(name: str) -> ModuleType:
    return importlib.import_module(f"runner.{name}")
