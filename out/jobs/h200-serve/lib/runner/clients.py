"""The clients' processes. One that can be hooked is imported once, and forked for each point ahead of its turn."""

import json
import os
import select
import signal
import socket
import subprocess
import time
from collections import deque
from contextlib import suppress
from pathlib import Path
from threading import RLock, Thread
from typing import Any, Optional

from runner import programs
from runner.job import plugin
from runner.points import Point

Event = list[Any]

# Each holds its prompts in memory, and each import a copy of torch.
MOST_AHEAD = 12
MOST_IMPORTS = 3
# The hook greets before any import, so a program that is silent this long has none.
GREETING_SECONDS = 30


def start_plain(point: Point, more_flags: tuple[str, ...] = ()) -> "subprocess.Popen[bytes]":
    words = [*_assignments(point), *point.planned["argv"], *more_flags]
    return programs.start(point.workload["command"], point.name, words, _variables(point))


def _assignments(point: Point) -> list[str]:
    return [f"{name}={value}" for name, value in point.planned.get("env", {}).items()]


def _variables(point: Point) -> dict[str, str]:
    told = {"CONCURRENCY": point.concurrency, "NUM_PROMPTS": point.prompts, "RESULT_FILE": point.result.absolute()}
    told["REQUEST_RATE"] = point.planned.get("requestRate")
    return {name: str(value) for name, value in told.items() if value is not None}


class Parent:
    """A client that has been imported, and waits to be forked."""

    def __init__(self, point: Point, hook: str) -> None:
        self._socket, other = socket.socketpair(type=socket.SOCK_SEQPACKET)
        command = point.workload["command"]
        with other:
            env = {"RIGSMITH_HOOK": f"{hook} {other.fileno()}"}
            words = [*_assignments(point), "--help"]
            self.process = programs.start(command, f"{command}-imports", words, env, [other.fileno()])
        self._greets_by = time.monotonic() + GREETING_SECONDS

    def fork(self, point: Point) -> socket.socket:
        """Gives the fork's channel, which closes unused if there is no hook."""
        own, other = socket.socketpair()
        order = json.dumps({"argv": point.planned["argv"], "env": _variables(point)}).encode()
        with other, Path("logs", f"{point.name}.log").open("ab") as log, suppress(OSError):
            socket.send_fds(self._socket, [order], [other.fileno(), log.fileno()])
        return own

    def end_if_silent(self) -> None:
        if time.monotonic() > self._greets_by and not select.select([self._socket], [], [], 0)[0]:
            self.end()

    def end(self) -> None:
        if self.process.poll() is None:
            programs.signal_group(self.process.pid)
            self.process.wait()


class Client:
    """One point's. Its events are those of the hook, and at last `exited`."""

    def __init__(self, point: Point, parent: Optional[Parent]) -> None:
        self._point, self.parent = point, parent
        self._channel = parent.fork(point) if parent else None
        self._unread = b""
        self._events: deque[Event] = deque()
        self._plain: Optional[subprocess.Popen[bytes]] = None
        self.leader: Optional[int] = None

    def is_preparing(self) -> bool:
        self._read(0)
        return self._channel is not None and not self._events

    def _read(self, seconds: float) -> None:
        if self.parent and self.leader is None:
            self.parent.end_if_silent()
        if not self._channel or not select.select([self._channel], [], [], seconds)[0]:
            return
        data = b""
        with suppress(OSError):
            data = self._channel.recv(1 << 20)
        *lines, self._unread = (self._unread + data).split(b"\n")
        for event in map(json.loads, lines):
            if event[0] == "forked":
                self.leader = event[1]
            else:
                self._events.append(event)
        if not data:
            self._channel.close()
            self._channel = None
            if self.leader:
                self._events.append(["exited", -signal.SIGKILL])

    def next_event(self, seconds: float) -> Optional[Event]:
        self._read(0 if self._events else seconds)
        if self._events:
            return self._events.popleft()
        if self._plain:
            with suppress(subprocess.TimeoutExpired):
                return ["exited", self._plain.wait(seconds)]
        return None if self._channel or self._plain else ["unhooked"]

    def go_on(self, order: object = None) -> None:
        """Answers an event that waits for it. Without a hook, this starts the client."""
        if self._channel:
            with suppress(OSError):
                self._channel.sendall(json.dumps(order).encode() + b"\n")
        elif not self.leader:
            reader = plugin(f"client_{self._point.workload['client']}")
            self._plain = start_plain(self._point, getattr(reader, "FLAGS_WITHOUT_HOOK", ()))
            self.leader = self._plain.pid

    def end(self) -> None:
        if self.leader:
            programs.signal_group(self.leader)
        elif self.parent:
            self.parent.end()  # Its import hangs, so later points start their own.
        if self._plain:
            self._plain.wait()
        if self._channel:
            self._channel.close()


class Clients:
    def __init__(self, upcoming: list[Point]) -> None:
        self._upcoming = list(upcoming)
        self._prepared: dict[str, Client] = {}
        self._parents: dict[tuple[str, ...], Parent] = {}
        self._is_paused = False
        self._lock = RLock()
        Thread(target=self._keep_preparing, daemon=True).start()

    def take(self, point: Point) -> Client:
        with self._lock:
            self._upcoming = [other for other in self._upcoming if other.name != point.name]
            needed = {_key(other) for other in (point, *self._upcoming)}
            for key in self._parents.keys() - needed:
                self._parents.pop(key).end()
            return self._prepared.pop(point.name, None) or self._start(point)

    def pause(self, is_paused: bool) -> None:
        """While a point is measured, its client has the processors to itself."""
        with self._lock:
            self._is_paused = is_paused
            self._signal(signal.SIGSTOP if is_paused else signal.SIGCONT)

    def end(self) -> None:
        with self._lock:
            self._upcoming.clear()
            self._signal(signal.SIGKILL)

    def _signal(self, number: int) -> None:
        parents = [parent.process.pid for parent in self._parents.values() if parent.process.poll() is None]
        forks = [client.leader for client in self._prepared.values() if client.leader]
        for leader in parents + forks:
            programs.signal_group(leader, number)

    def _start(self, point: Point) -> Client:
        hook = _hook_of(point)
        if hook and _key(point) not in self._parents:
            self._parents[_key(point)] = Parent(point, hook)
        return Client(point, self._parents.get(_key(point)))

    def _keep_preparing(self) -> None:
        # The engines are booting meanwhile, and need processors too.
        most_at_once = max(1, len(os.sched_getaffinity(0)) // 4)
        while True:
            with self._lock:
                busy = sum(client.is_preparing() for client in self._prepared.values())
                point = next((p for p in self._upcoming if p.name not in self._prepared and _hook_of(p)), None)
                if self._is_paused:
                    self._signal(signal.SIGSTOP)
                elif point and busy < most_at_once and self._has_room_for(point):
                    self._prepared[point.name] = self._start(point)
            time.sleep(0.1)

    def _has_room_for(self, point: Point) -> bool:
        return len(self._prepared) < MOST_AHEAD and len({*self._parents, _key(point)}) <= MOST_IMPORTS


def _hook_of(point: Point) -> Optional[str]:
    return getattr(plugin(f"client_{point.workload['client']}"), "HOOK", None)


def _key(point: Point) -> tuple[str, ...]:
    """A point's own variables, such as Python's hash seed, may be read before the fork."""
    return (point.workload["command"], *_assignments(point))
