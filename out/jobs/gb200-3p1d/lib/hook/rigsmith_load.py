"""Lets the runner start, watch and end the load of a client, which still makes, sends and times each request.

The engines' clients are built alike: `asyncio.run` starts them, `benchmark` runs a load, `get_request` gives each
request when it is due, and a function of `ASYNC_REQUEST_FUNCS` sends it. This wraps those four.
"""

import asyncio
import contextlib
import dataclasses
import inspect
import io
import json
import os
import select
import socket
import time
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Iterator
from types import ModuleType
from typing import Any, Callable, Optional

import rigsmith_prompts

Send = Callable[..., Awaitable[Any]]


class Channel:
    """Lines of JSON to and from the runner."""

    def __init__(self, connection: socket.socket) -> None:
        self._socket = connection
        self._lines = connection.makefile("rb", buffering=0)

    def send(self, *fields: object) -> None:
        with contextlib.suppress(OSError):
            self._socket.sendall(json.dumps(fields).encode() + b"\n")

    def has_news(self) -> bool:
        return bool(select.select([self._socket], [], [], 0)[0])

    def receive(self) -> Any:
        line = self._lines.readline()
        if not line:
            os._exit(1)
        return json.loads(line)


def install(client: ModuleType, channel: Channel) -> None:
    run = asyncio.run

    def pass_gate() -> None:
        """Where the prompts are made, and the server has not been called."""
        if "connect" in vars(socket.socket):
            del socket.socket.connect
            channel.send("ready")
            channel.receive()

    def connect(own: socket.socket, address: Any) -> None:
        if address[0] == "127.0.0.1":
            pass_gate()
        super(socket.socket, own).connect(address)

    def gated(function: Send) -> Send:
        def call(*arguments: Any, **named: Any) -> Any:
            pass_gate()
            return function(*arguments, **named)

        return call

    def hooked_run(main: Any, **options: Any) -> Any:
        asyncio.run = run
        names = main.cr_frame.f_globals
        if not _is_as_known(names):
            pass_gate()
            channel.send("unhooked")
            channel.receive()
            return run(main, **options)
        benchmark = names["benchmark"]

        async def hooked_benchmark(**arguments: Any) -> Any:
            pass_gate()
            return await Load(client, channel, names).run(benchmark, arguments)

        names.update({name: gated(names[name]) for name in client.CALLS_SERVER if name in names})
        names["benchmark"] = hooked_benchmark
        if main.cr_code is benchmark.__code__:
            arguments = dict(main.cr_frame.f_locals)
            main.close()
            main = hooked_benchmark(**arguments)
        return run(main, **options)

    asyncio.run = hooked_run
    # A release that calls the server sooner than is known must wait too, since the engines may still be loading.
    socket.socket.connect = connect  # type: ignore[method-assign, assignment]


def _is_as_known(names: dict[str, Any]) -> bool:
    if not {"benchmark", "get_request", "ASYNC_REQUEST_FUNCS"} <= names.keys():
        return False
    return {"input_requests", "request_rate", "max_concurrency"} <= inspect.signature(
        names["benchmark"]
    ).parameters.keys()


class Load:
    def __init__(self, client: ModuleType, channel: Channel, names: dict[str, Any]) -> None:
        self._client, self._channel, self._names = client, channel, names
        self._origin = 0.0
        # Of the requests that the client has been given and has not sent. It sends them in order.
        self._dues: deque[Optional[float]] = deque()
        self._in_flight = self._sent = 0
        self._changed = asyncio.Event()
        self._is_stopped = False

    async def run(self, benchmark: Send, arguments: dict[str, Any]) -> Any:
        rows = list(arguments["input_requests"])
        self._client.adjust(self._names, arguments)
        await self._warm_up(benchmark, arguments, rows)
        self._channel.send("warm")
        order = self._channel.receive()
        self._rows, self._most, self._cap = rows, order["most"], arguments["max_concurrency"]
        self._is_timed = arguments["request_rate"] != float("inf") or order["timed"]
        self._requests_of = self._names["get_request"]
        self._names["get_request"] = self._get_request
        functions = self._names["ASYNC_REQUEST_FUNCS"]
        functions.update({name: self._watched(send) for name, send in functions.items()})
        return await benchmark(**{**arguments, self._client.WARM_UPS: 0, "input_requests": rows[:]})

    async def _warm_up(self, benchmark: Send, arguments: dict[str, Any], rows: list[Any]) -> None:
        """The client's own warm-up repeats one prompt, which the cache then answers."""
        count = arguments.get(self._client.WARM_UPS, 0)
        if count:
            warm_ups = rigsmith_prompts.warm_ups(rows, count, self._client.ANSWER_LENGTH)
            own = {"input_requests": warm_ups, "request_rate": float("inf"), self._client.WARM_UPS: 0}
            with contextlib.redirect_stdout(io.StringIO()), self._client.unrecorded(self._names, arguments) as quiet:
                await benchmark(**{**arguments, **own, **quiet})

    async def _get_request(self, given: list[Any], *rest: Any, **named: Any) -> AsyncIterator[Any]:
        """`given` is the client's list, which must hold each request that it sends."""
        self._origin = time.perf_counter()
        self._channel.send("started", time.time())
        waiting: deque[tuple[Optional[float], Any]] = deque()
        arrivals = asyncio.ensure_future(self._arrive(waiting, given, rest, named))
        arrivals.add_done_callback(lambda _: self._changed.set())
        listener = asyncio.ensure_future(self._listen())
        while not self._is_stopped and (waiting or not arrivals.done()):
            if waiting and not (self._cap and self._in_flight >= self._cap):
                due, item = waiting.popleft()
                self._dues.append(due)
                self._in_flight += 1
                self._sent += 1
                yield item
            else:
                self._changed.clear()
                await self._changed.wait()
        listener.cancel()
        if not arrivals.cancel():
            arrivals.result()
        # One that fell due a moment ago has not waited.
        self._channel.send("sent", self._sent, [due for due, _ in waiting if due is not None and self._now() - due > 1])

    async def _arrive(self, waiting: "deque[Any]", given: list[Any], rest: Any, named: Any) -> None:
        for lap in self._laps(given):
            async for item in self._requests_of(lap, *rest, **named):
                waiting.append((self._now() if self._is_timed else None, item))
                self._changed.set()
            while len(waiting) > (self._cap or 0) and not self._is_timed:
                await asyncio.sleep(0.005)

    def _laps(self, given: list[Any]) -> Iterator[list[Any]]:
        if self._most is None:
            yield self._rows
            return
        given.clear()
        # vLLM's client evens out the arrivals of each list, so a short one would hide bursts.
        for lap in rigsmith_prompts.laps(self._rows, self._most, 2000 if self._is_timed else 64):
            given.extend(lap)
            yield lap

    async def _listen(self) -> None:
        while not self._channel.has_news():
            await asyncio.sleep(0.02)
        self._is_stopped = True
        self._changed.set()

    def _now(self) -> float:
        return time.perf_counter() - self._origin

    def _watched(self, send: Send) -> Send:
        async def watched(request_func_input: Any, **named: Any) -> Any:
            if not self._origin:
                # The client's test of the server would put a measured prompt into the cache.
                test = dataclasses.replace(request_func_input, prompt="Hello", output_len=1)
                return await send(request_func_input=test, **named)
            # A conversation's later turns have no time of their own.
            is_given = bool(self._dues)
            due, sent = self._dues.popleft() if is_given else None, self._now()
            output = await send(request_func_input=request_func_input, **named)
            self._in_flight -= is_given
            self._changed.set()
            tokens = self._client.output_tokens(output)
            error = None if output.success and tokens else output.error
            end = sent + output.latency if error is None else self._now()
            times = [sent if due is None else due, sent, sent + output.ttft, end]
            self._channel.send("request", *times, output.prompt_len, tokens if error is None else 0, error)
            return output

        return watched
