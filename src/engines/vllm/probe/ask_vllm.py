"""Has vLLM build its whole configuration, as `vllm serve` does before it starts a worker."""

from __future__ import annotations

import contextlib
import functools
import os
from typing import Any, Callable

from .pretend import Gpu, fix_variables, load, pretend_gpu, pretend_kernels, returning
from .settings import fields_of, flatten
from .verdict import ParserRefusal

KERNELS = r"vllm\.(?:_\w*C(?:_\w+)?|vllm_flash_attn|third_party\.(?:deep_gemm|flashmla))|flashinfer|deep_gemm|deep_ep"


def prepare(program: str, gpu: Gpu) -> dict[str, str]:
    fix_variables(VLLM_HOST_IP="127.0.0.1", VLLM_NO_USAGE_STATS="1", VLLM_CACHE_ROOT=os.environ["TMPDIR"])
    pretend_gpu(gpu)
    pretend_kernels(KERNELS)
    platforms = load("vllm.platforms")
    # vLLM's own CUDA platform, in the form that asks PyTorch and not the driver.
    platform = load("vllm.platforms.cuda").NonNvmlCudaPlatform
    platform.device_count = returning(gpu["count"])
    platform.is_fully_connected = returning(True)
    platforms._current_platform = platform()
    # vLLM inspects a model's class in a new Python, which would see no GPU.
    load("vllm.model_executor.models.registry")._run_in_subprocess = lambda inspect: inspect()
    if program == "vllm":
        parsers()
    return {"version": load("vllm").__version__}


@functools.cache
def parsers() -> tuple[Any, Any]:
    """The parser of `vllm`, and below it that of `vllm serve`."""
    top = load("vllm.utils.argparse_utils").FlexibleArgumentParser(prog="vllm")
    return top, subcommand().subparser_init(top.add_subparsers(dest="subparser"))


def subcommand() -> Any:
    return load("vllm.entrypoints.cli.serve").ServeSubcommand()


def resolve(program: str, words: list[str], parsed: Callable[[], None]) -> dict[str, Any]:
    args = parsers()[0].parse_args(words)
    args.model = args.model_tag or args.model
    subcommand().validate(args)
    parsed()
    return configure(load("vllm.engine.arg_utils").AsyncEngineArgs.from_cli_args(args), args.headless)


def configure(engine_args: Any, headless: bool) -> dict[str, Any]:
    usage = load("vllm.usage.usage_lib").UsageContext.OPENAI_API_SERVER
    config = engine_args.create_engine_config(usage, headless=headless)
    start_worker(config)
    return flatten(fields_of(config))


def start_worker(config: Any) -> None:
    """What a worker does next, before it touches a device."""
    envs = load("vllm.envs")
    for name in os.environ.keys() & envs.environment_variables.keys():
        getattr(envs, name)
    layers = config.model_config.hf_text_config
    if hasattr(layers, "num_hidden_layers"):
        stages = config.parallel_config.pipeline_parallel_size
        load("vllm.distributed.utils").get_pp_indices(layers.num_hidden_layers, 0, stages)
    load("vllm.model_executor.model_loader").get_model_loader(config.load_config)
    # Older releases have neither of these steps.
    with contextlib.suppress(ModuleNotFoundError):
        load("vllm.v1.executor.vllm_net_devices").set_worker_net_device(0, config)
    if set_allocator := getattr(load("torch")._C, "_accelerator_setAllocatorSettings", None):
        try:
            set_allocator(os.environ.get("PYTORCH_CUDA_ALLOC_CONF", ""))
        except (RuntimeError, ValueError, IndexError) as error:
            raise ParserRefusal(f"PYTORCH_CUDA_ALLOC_CONF: {error}") from None
