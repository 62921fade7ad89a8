"""Has a Dynamo worker read its flags, and its engine resolve what the worker makes of them."""

from __future__ import annotations

import asyncio
import importlib.metadata
import sys
from typing import Any, Callable

from . import ask_sglang, ask_vllm
from .pretend import Gpu, load


def prepare(program: str, gpu: Gpu) -> dict[str, str]:
    build = (ask_vllm if program == "dynamo.vllm" else ask_sglang).prepare(program, gpu)
    # All of the worker: its parser also loads beside releases of the engine that the rest does not.
    load(f"{program}.main")
    return {**build, "wrapper": f"Dynamo {importlib.metadata.version('ai-dynamo')}"}


def resolve(program: str, words: list[str], parsed: Callable[[], None]) -> dict[str, Any]:
    worker = load(f"{program}.args")
    sys.argv = [program, *words]
    if program == "dynamo.vllm":
        config = worker.parse_args()
        parsed()
        return ask_vllm.configure(config.engine_args, getattr(config, "headless", False))
    ask_sglang.after_parsing(parsed)
    return ask_sglang.configure(asyncio.run(worker.parse_args(words)).server_args)
