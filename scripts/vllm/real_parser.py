"""Builds the argument parsers of the installed vLLM, on a machine with no GPU."""

import os

os.environ["VLLM_LOGGING_LEVEL"] = "ERROR"
os.environ["HF_HUB_OFFLINE"] = "1"

import vllm.platforms
from vllm.platforms.interface import UnspecifiedPlatform


class CudaWithoutDriver(UnspecifiedPlatform):
    """Building the parser asks for the device's type, and for nothing that needs a device."""

    device_type = "cuda"
    # Those of the CPU build would kill Python on a processor without AVX-512.
    import_kernels = classmethod(lambda cls: None)


vllm.platforms._current_platform = CudaWithoutDriver()

from vllm.utils.argparse_utils import FlexibleArgumentParser


def bench_parser():
    """The parser of `vllm bench serve`."""
    from vllm.benchmarks.serve import add_cli_args

    parser = FlexibleArgumentParser(prog="vllm bench serve")
    add_cli_args(parser)
    return parser


def serve_parsers():
    """The parser of `vllm`, and below it that of `vllm serve`."""
    from vllm.entrypoints.cli.serve import ServeSubcommand

    top = FlexibleArgumentParser(prog="vllm")
    return top, ServeSubcommand().subparser_init(top.add_subparsers(dest="subparser"))
