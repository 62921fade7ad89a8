"""What the hook knows of SGLang's serving benchmark."""

import asyncio
import contextlib
import importlib
import importlib.util
import math
import os
import random
import sys
import time
import types
from collections.abc import AsyncIterator, Iterator
from typing import Any

WARM_UPS = "warmup_requests"
ANSWER_LENGTH = "output_len"
CALLS_SERVER = ()
LATER_NAMES = ("sglang.benchmark.server_traffic", "sglang.benchmark.serving")


def is_running() -> bool:
    return sys.argv[0] == "-m" and importlib.util.find_spec("sglang") is not None


def preload() -> None:
    name = "sglang.bench_serving"
    try:
        datasets: Any = importlib.import_module("sglang.benchmark.datasets")
        datasets.get_dataset = _with_exact_prompts(datasets.get_dataset)
        name = next(filter(importlib.util.find_spec, LATER_NAMES), name)
    except ImportError as error:
        print("warning: prompts may be longer than this client reports:", error)
    importlib.import_module(name)
    # Python is about to run it as the main module.
    del sys.modules[name]
    with contextlib.suppress(ImportError):
        importlib.import_module("sglang.srt.utils.hf_transformers_utils")


def _with_exact_prompts(get_dataset: Any) -> Any:
    """The client sends random tokens as text, which the engine reads as a different number of tokens.

    Its `--tokenize-prompt` works with neither Dynamo, a chat template nor a shared prefix.
    """

    def exact_dataset(args: Any, tokenizer: Any, *rest: Any, **named: Any) -> Any:
        decode, special = tokenizer.decode, tokenizer.num_special_tokens_to_add()

        def exact_text(wanted: list[int]) -> Any:
            ids = wanted
            for attempt in range(20):
                text = decode(ids)
                ids = tokenizer.encode(text, add_special_tokens=False)
                if len(ids) == len(wanted):
                    break
                # A cut inside a character grows back, so each attempt cuts earlier.
                ids = ids[: max(0, len(wanted) - attempt)]
                ids += random.choices(range(tokenizer.vocab_size), k=len(wanted) - len(ids))
            return text

        if args.dataset_name not in ("random-ids", "generated-shared-prefix"):
            return get_dataset(args, tokenizer, *rest, **named)
        tokenizer.decode = exact_text
        rows = get_dataset(args, tokenizer, *rest, **named)
        del tokenizer.decode
        most = args.gsp_system_prompt_len + args.gsp_question_len
        for row in (row for row in rows if isinstance(row.prompt, str)):
            if args.dataset_name == "random-ids":
                row.prompt_len += special
            elif row.prompt_len > most:
                # It puts a blank line after the prefix, and counts it in neither part.
                ids = tokenizer.encode(row.prompt, add_special_tokens=False)
                row.prompt, row.prompt_len = exact_text(ids[: most - special]), most
        return rows

    return exact_dataset


def adjust(names: dict[str, Any], arguments: dict[str, Any]) -> None:
    get_request = names["get_request"]

    async def on_time(rows: list[Any], rate: float) -> AsyncIterator[Any]:
        """The client sleeps between requests, and each sleep's overshoot would lower the rate."""
        gaps = [random.expovariate(1) for _ in rows]
        scale, due = len(rows) / rate / sum(gaps), time.perf_counter()
        async for row in get_request(rows, math.inf):
            yield row
            due += gaps.pop() * scale
            if scale:
                await asyncio.sleep(due - time.perf_counter())

    names["get_request"] = on_time
    # It pauses for a second before each load, which only a flush of the cache needs.
    if not arguments.get("flush_cache"):
        names["time"] = types.SimpleNamespace(**{**vars(time), "sleep": lambda _: None})


@contextlib.contextmanager
def unrecorded(names: dict[str, Any], _arguments: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Gives the arguments that a warm-up must not share with the load."""
    args = names["args"]
    path, args.output_file = args.output_file, os.devnull
    yield {"profile": False, "flush_cache": False}
    args.output_file = path


def output_tokens(output: Any) -> int:
    """It credits the length that it asked for, even where no token came."""
    return int(output.output_len)
