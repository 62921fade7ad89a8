"""What the hook knows of `vllm bench serve`."""

import contextlib
import importlib
import importlib.util
import sys
from collections.abc import Iterator
from typing import Any

WARM_UPS = "num_warmups"
ANSWER_LENGTH = "expected_output_len"
# Before `benchmark`.
CALLS_SERVER = ("_align_prompts_to_server_tokenizer",)

COMMANDS = ("benchmark.main", "benchmark.serve", "collect_env", "launch", "openai", "run_batch", "serve")


def is_running() -> bool:
    return sys.argv[1:3] == ["bench", "serve"] and importlib.util.find_spec("vllm") is not None


def preload() -> None:
    importlib.import_module("vllm.benchmarks.serve")
    # `vllm` imports all its commands, whichever they are in this release.
    for command in COMMANDS:
        with contextlib.suppress(ImportError):
            importlib.import_module(f"vllm.entrypoints.cli.{command}")


def adjust(_names: dict[str, Any], _arguments: dict[str, Any]) -> None:
    """This client needs no change."""


@contextlib.contextmanager
def unrecorded(_names: dict[str, Any], arguments: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Gives the arguments that a warm-up must not share with the load."""
    yield {
        name: off
        for name, off in (("profile", False), ("self_timed", False), ("ramp_up_strategy", None))
        if name in arguments
    }


def output_tokens(output: Any) -> int:
    """Without the server's count, each piece of the stream is taken for a token."""
    return int(output.output_tokens or (len(output.itl) + 1 if output.generated_text else 0))
