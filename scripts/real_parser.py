"""Catches the argument parser of an installed program without running it, on the GPU that `probe` pretends."""

import argparse
import functools
import importlib
import pathlib
import runpy
import sys
import tempfile
import types

SRC = pathlib.Path(__file__).parent.parent / "src"
GPU = {"name": "NVIDIA H200", "capacity": 140 * 2**30, "capability": 90, "count": 8}

# `probe` sends these folders as one package.
sys.modules["rigsmith_probe"] = types.ModuleType("rigsmith_probe")
sys.modules["rigsmith_probe"].__path__ = [str(path) for path in (SRC / "probe/python", *SRC.glob("*/*/probe"))]
scratch = tempfile.TemporaryDirectory()
importlib.import_module("rigsmith_probe.pretend").isolate(scratch.name)


class Caught(BaseException):
    pass


@functools.cache
def prepared(program):
    """The probe's module for an engine's program, ready to be asked."""
    asker = importlib.import_module(f"rigsmith_probe.ask_{program.partition('.')[0]}")
    asker.prepare(program, GPU)
    return asker


def parser_of(module):
    """Its own parser, with any that it shows only for its help."""
    if module.startswith(("vllm.", "sglang.", "dynamo.vllm", "dynamo.sglang")):
        prepared(module)
    if module == "vllm.benchmarks.serve":
        from vllm.utils.argparse_utils import FlexibleArgumentParser

        parser = FlexibleArgumentParser(prog="vllm bench serve")
        importlib.import_module(module).add_cli_args(parser)
        return parser

    def catch(parser, *_):
        raise Caught(parser)

    argparse.ArgumentParser.print_help = catch
    sys.argv = [module, "--help"]
    try:
        runpy.run_module(module, run_name="__main__")
    except Caught as caught:
        return caught.args[0]
    sys.exit(f"{module} showed no help")


def actions_of(parser):
    return [a for group in parser._action_groups for a in group._group_actions if a.option_strings]
