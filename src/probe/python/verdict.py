"""Tells an engine's refusal of a command from a fault of the machine that the probe runs on."""

from __future__ import annotations

import dis
import os
import re
import traceback
from collections.abc import Iterator
from typing import Any

from .pretend import CannotTell

JUDGES = ("vllm", "sglang", "dynamo", "transformers")
# Engines also say in plain ValueErrors that a package, a file or a device is not there.
LACKS = re.compile(
    r"not installed|pip install|please install|(?<!and )install (?:it|the)|No module named|failed to be inspected"
    r"|No such file|Invalid repository ID|Repo id must|offline mode|NVIDIA driver|CUDA (?:driver|error|GPUs)"
    r"|libcuda|NVML|not compiled with CUDA|the probe does not|(?:not|n't) exist|SimpleNamespace|AbsentKernel",
    re.IGNORECASE,
)


class ParserRefusal(SystemExit):
    """Raised where argparse would print its usage and exit, or where native code refuses a setting."""


def verdict_on(error: BaseException, words: list[str], model: str) -> tuple[str, str]:
    """`refused`, `unsure`, or `crashed` for an error that the engine did not mean to raise; and its words."""
    said = words_of(error)
    # The parser repeats the values of flags that it does not know.
    paths = [] if said.startswith("unrecognized") else re.findall(r"(?<![\w:/])/[\w./-]+", " ".join(words))
    absent = [path for path in paths if not os.path.exists(path)]
    if lost := next((path for path in absent if path in said), None):
        return "unsure", f"{lost} is not on this machine ({said})"
    for cause in chain_of(error):
        if isinstance(cause, (CannotTell, ImportError, OSError, MemoryError)):
            return "unsure", words_of(cause)
    if isinstance(error, ParserRefusal):
        return "refused", said
    if LACKS.search(said) or model in said:
        return "unsure", said
    *_, (frame, _) = traceback.walk_tb(error.__traceback__)
    package = frame.f_globals.get("__name__", "").partition(".")[0]
    if package == __package__:
        return "unsure", f"the probe does not know this build's insides ({type(error).__name__}: {said})"
    if is_validation(error) or (package in JUDGES and (isinstance(error, ValueError) or is_raised(error))):
        return "refused", said
    # Python's words name no setting, but the line that failed often does.
    place = traceback.extract_tb(error.__traceback__)[-1]
    return "crashed", f"{type(error).__name__}: {said}, at `{place.line}` in {place.name}"


def is_validation(error: BaseException) -> bool:
    return isinstance(error, ValueError) and type(error).__name__ == "ValidationError"


def is_raised(error: BaseException) -> bool:
    """Whether a `raise` or an `assert` made it."""
    last = error.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    return last is not None and last.tb_frame.f_code.co_code[last.tb_lasti] == dis.opmap["RAISE_VARARGS"]


def faults_in(error: Any) -> list[dict[str, Any]]:
    return error.errors() if is_validation(error) else []


def chain_of(error: BaseException) -> Iterator[BaseException]:
    yield error
    inner = [fault.get("ctx", {}).get("error") for fault in faults_in(error)]
    for cause in (error.__cause__ or error.__context__, *inner):
        if isinstance(cause, BaseException):
            yield from chain_of(cause)


def words_of(error: BaseException) -> str:
    # pydantic's own text adds all of its input, and a link.
    invalid = next(filter(is_validation, chain_of(error)), None)
    if invalid:
        said = "; ".join(
            ": ".join([*map(str, fault["loc"]), re.sub(r"^(?:Value error|Assertion failed), ", "", fault["msg"])])
            for fault in faults_in(invalid)
        )
        flag = re.match(r"argument \S+ ", str(error))
        return (flag.group() if flag else "") + said
    # A bare `assert` has only its source to show.
    places = traceback.extract_tb(error.__traceback__)
    return str(error) or (places and places[-1].line) or type(error).__name__
