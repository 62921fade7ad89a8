"""Has the installed vLLM build its whole configuration for each command, and prints what it refuses.

Usage: judge_commands.py CASES.json VERDICTS.json

A case is {"argv": the words after `vllm`, "env": {...}}. Its verdict is null, or vLLM's error.
No engine starts and no weights load, so a case takes a fraction of a second.
"""

import json
import os
import pathlib
import sys
from unittest import mock

os.environ["VLLM_LOGGING_LEVEL"] = "CRITICAL"
os.environ["HF_HUB_OFFLINE"] = "1"

import torch
import vllm.platforms
from vllm.platforms.cpu import CpuPlatform
from vllm.platforms.interface import UnspecifiedPlatform


class LargeCard(UnspecifiedPlatform):
    """vLLM's own CPU platform would turn graphs, overlap and balancing off before they are checked."""

    device_type = "cpu"
    dispatch_key = "CPU"
    supported_dtypes = [torch.bfloat16, torch.float16, torch.float32]
    # The default loads the kernels for AVX-512, which kills Python on a processor without it.
    import_kernels = CpuPlatform.import_kernels

    def is_cuda_alike(self):
        # Elsewhere, a yes would make vLLM load CUDA's libraries.
        return sys._getframe(1).f_code.co_name == "_validate_parallel_config"

    support_static_graph_mode = support_hybrid_kv_cache = supports_eplb = classmethod(lambda cls: True)
    get_device_total_memory = classmethod(lambda cls, device_id=0: 140 * 2**30)
    get_device_name = classmethod(lambda cls, device_id=0: "large card")


vllm.platforms._current_platform = LargeCard()

from vllm import envs
from vllm.distributed.utils import get_pp_indices
from vllm.engine.arg_utils import AsyncEngineArgs
from vllm.entrypoints.cli.serve import ServeSubcommand
from vllm.model_executor.model_loader import get_model_loader
from vllm.model_executor.models import registry
from vllm.usage.usage_lib import UsageContext
from vllm.utils.argparse_utils import FlexibleArgumentParser
from vllm.v1.executor.vllm_net_devices import set_worker_net_device

# vLLM inspects each model class in a new Python, which takes longer than all the cases together.
registry._run_in_subprocess = lambda inspect: inspect()
parser = FlexibleArgumentParser(prog="vllm")
ServeSubcommand().subparser_init(parser.add_subparsers(dest="subparser"))


def configure(argv, env):
    args = parser.parse_args(argv)
    args.model = args.model_tag
    ServeSubcommand().validate(args)
    config = AsyncEngineArgs.from_cli_args(args).create_engine_config(UsageContext.OPENAI_API_SERVER)
    # What a worker does next, before it touches a device.
    for name in env.keys() & envs.environment_variables.keys():
        getattr(envs, name)
    get_pp_indices(config.model_config.get_total_num_hidden_layers(), 0, config.parallel_config.pipeline_parallel_size)
    set_worker_net_device(0, config)
    get_model_loader(config.load_config)
    torch._C._accelerator_setAllocatorSettings(env.get("PYTORCH_CUDA_ALLOC_CONF", ""))


def verdict(case):
    with mock.patch.dict(os.environ, case["env"]):
        try:
            return configure(case["argv"], case["env"])
        except (Exception, SystemExit) as error:
            # A value of a JSON flag is refused inside the parser, which then exits.
            cause = error.__context__ if isinstance(error, SystemExit) else error
            return f"{type(cause).__name__}: {cause}"


cases, verdicts = map(pathlib.Path, sys.argv[1:])
verdicts.write_text(json.dumps([verdict(case) for case in json.loads(cases.read_text())]))
