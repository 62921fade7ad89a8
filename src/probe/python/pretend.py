"""A machine with a GPU that is only described, and with no network and no remote code."""

from __future__ import annotations

import importlib
import os
import re
import sys
import traceback
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType, SimpleNamespace
from typing import Any, NoReturn, TypedDict


class Gpu(TypedDict):
    name: str
    # In bytes.
    capacity: int
    capability: int
    count: int


class CannotTell(Exception):
    """The engine needs something that the probe does not have."""


# The kernels that the engine has called. What it made of their answers is not to be trusted.
kernels_called: list[str] = []
# Those that a command's own variables do not replace.
fixed_variables: dict[str, str] = {}


def load(name: str) -> Any:
    return importlib.import_module(name)


def fix_variables(**values: str) -> None:
    fixed_variables.update(values)
    os.environ.update(values)


def isolate(folder: str) -> None:
    """Keeps the engine from this machine's GPUs, caches and network."""
    fix_variables(CUDA_VISIBLE_DEVICES="", HF_HUB_OFFLINE="1", DO_NOT_TRACK="1")
    caches = ("XDG_CACHE_HOME", "HF_HOME", "TRITON_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR", "TMPDIR")
    fix_variables(**dict.fromkeys(caches, folder))
    os.environ["OMP_NUM_THREADS"] = "1"

    def refuse(event: str, args: tuple[Any, ...]) -> None:
        is_lookup = event in ("socket.getaddrinfo", "socket.gethostbyname")
        if is_lookup and args[0] not in (None, "", "localhost", "127.0.0.1", "0.0.0.0", "::1", "::"):
            raise OSError(f"the probe does not look up {args[0]}")
        if event in ("socket.connect", "socket.sendto"):
            raise OSError(f"the probe does not connect to {args[1]}")
        # It would describe this machine's GPUs. Without it, engines ask PyTorch.
        if event == "subprocess.Popen" and args[0] == "nvidia-smi":
            raise FileNotFoundError("the probe does not run nvidia-smi")

    sys.addaudithook(refuse)


def refuse_remote_code() -> None:
    """For a folder that a flag names, such as a draft model's. The model's own is copied without code."""

    def refuse(*_: object, **__: object) -> NoReturn:
        raise CannotTell("it needs a model's remote code, which the probe does not run")

    dynamic = load("transformers.dynamic_module_utils")
    dynamic.get_cached_module_file = dynamic.get_class_in_module = refuse


def load_before_gpu() -> None:
    """These look for a device as they load, and would then start its driver."""
    load("torch._dynamo")
    load("transformers.modeling_utils")


def pretend_gpu(gpu: Gpu) -> None:
    """Answers through PyTorch, whose interface outlasts the engines' own helpers."""
    torch = load("torch")
    load_before_gpu()
    major, minor = divmod(gpu["capability"], 10)
    properties = SimpleNamespace(
        name=gpu["name"],
        major=major,
        minor=minor,
        total_memory=gpu["capacity"],
        multi_processor_count=148 if major == 10 else 132,
        is_integrated=False,
    )
    answers = {
        "is_available": True,
        "is_bf16_supported": major >= 8,
        "device_count": gpu["count"],
        "current_device": 0,
        "get_device_name": gpu["name"],
        "get_device_capability": (major, minor),
        "get_device_properties": properties,
        "mem_get_info": (gpu["capacity"], gpu["capacity"]),
    }
    for name, answer in answers.items():
        setattr(torch.cuda, name, returning(answer))
    torch.version.cuda = torch.version.cuda or "13.0"


def returning(answer: object) -> Any:
    return lambda *_, **__: answer


class AbsentKernel(type):
    """Any name of a kernel library. It is a class, since engines subclass such names and use them in types."""

    def __getattr__(cls, name: str) -> AbsentKernel:
        return absent(cls.__name__, name)

    def __call__(cls, *_: object, **__: object) -> AbsentKernel:
        if not any(frame.f_code.co_name == "_find_and_load" for frame, _ in traceback.walk_stack(None)):
            kernels_called.append(cls.__name__)
        return cls


def absent(owner: str, name: str) -> AbsentKernel:
    if name.startswith("__"):
        raise AttributeError(name)
    return AbsentKernel(f"{owner}.{name}", (), {})


class KernelLibraries:
    """Imports these modules as empty shells: the real ones need a driver, or compile as they load."""

    def __init__(self, pattern: str) -> None:
        self.pattern = re.compile(rf"(?:{pattern})(?:\..*)?")

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        loader: Any = self
        return ModuleSpec(name, loader, is_package=True) if self.pattern.fullmatch(name) else None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = lambda name: absent(module.__name__, name)


def pretend_kernels(pattern: str) -> None:
    """Also stands in for the operators that those modules would give PyTorch."""
    sys.meta_path.insert(0, KernelLibraries(pattern))
    namespace = load("torch._ops")._OpNamespace
    find = namespace.__getattr__

    def find_or_pretend(space: Any, name: str) -> Any:
        is_absent = re.fullmatch(r"_\w*C(?:_\w+)?|sgl_kernel", space.name)
        return absent(space.name, name) if is_absent else find(space, name)

    namespace.__getattr__ = find_or_pretend
    load("torch.library").register_fake = returning(lambda function: function)
