"""Has SGLang resolve and check its arguments, as its server does before it starts a scheduler."""

from __future__ import annotations

from typing import Any, Callable

from .pretend import Gpu, fix_variables, load, pretend_gpu, pretend_kernels
from .settings import fields_of, flatten

KERNELS = r"sgl_kernel|flashinfer|deep_gemm|deep_ep"


def prepare(program: str, gpu: Gpu) -> dict[str, str]:
    fix_variables(SGLANG_HOST_IP="127.0.0.1")
    pretend_gpu(gpu)
    pretend_kernels(KERNELS)
    load("sglang.srt.plugins").load_plugins()
    load("sglang.srt.server_args")
    load("sglang.srt.configs.model_config")
    return {"version": load("sglang").__version__}


def resolve(program: str, words: list[str], parsed: Callable[[], None]) -> dict[str, Any]:
    after_parsing(parsed)
    return configure(load("sglang.srt.server_args").prepare_server_args(words))


def after_parsing(parsed: Callable[[], None]) -> None:
    """Before 1.0, the call that parses the flags also resolves them."""
    record = load("sglang.srt.server_args").ServerArgs
    build = record.from_cli_args

    def from_cli_args(args: object) -> Any:
        parsed()
        return build(args)

    record.from_cli_args = staticmethod(from_cli_args)


def configure(args: Any) -> dict[str, Any]:
    is_since_one = hasattr(args, "resolve_once")
    if is_since_one:
        args.resolve_once()
    args.check_server_args()
    return flatten(args.resolved_dict() if is_since_one else fields_of(args))
