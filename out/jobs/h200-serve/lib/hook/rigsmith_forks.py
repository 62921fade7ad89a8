"""Imports a client once, and forks it for each point.

The runner starts the client with `--help` as its last flag, so one that this cannot hook does no harm.
Each fork puts a point's flags in that place and returns, and Python then runs the client as usual.
"""

import atexit
import gc
import importlib
import json
import os
import shlex
import signal
import socket
import sys
import traceback

import rigsmith_load


def serve() -> None:
    name, descriptor = os.environ["RIGSMITH_HOOK"].split()
    client = importlib.import_module(name)
    if not client.is_running():
        return
    del os.environ["RIGSMITH_HOOK"]
    runner = socket.socket(fileno=int(descriptor))
    runner.send(b"hooked")
    try:
        client.preload()
    except Exception:
        traceback.print_exc()
        os._exit(1)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while True:
        order, descriptors, _, _ = socket.recv_fds(runner, 1 << 20, 2)
        if not order:
            os._exit(0)
        sys.stdout.flush()
        if os.fork() == 0:
            break
        for received in descriptors:
            os.close(received)
    runner.close()
    channel = rigsmith_load.Channel(socket.socket(fileno=descriptors[0]))
    _fork_below_a_monitor(channel, log=descriptors[1])
    point = json.loads(order)
    sys.argv[-1:] = point["argv"]
    os.environ.update(point["env"])
    print(os.environ.pop("RIGSMITH_COMMAND_LINE").removesuffix("--help") + shlex.join(point["argv"]), flush=True)
    rigsmith_load.install(client, channel)


def _fork_below_a_monitor(channel: rigsmith_load.Channel, log: int) -> None:
    """The runner is not the fork's parent, so the monitor tells it the status."""
    os.setpgid(0, 0)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    os.dup2(log, 1)
    os.dup2(log, 2)
    channel.send("forked", os.getpid())
    pid = os.fork()
    if pid:
        channel.send("exited", os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
        os._exit(0)
    # Else Python would spend a second on unloading torch.
    atexit.register(gc.freeze)
