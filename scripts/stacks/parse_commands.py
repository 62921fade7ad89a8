"""parse_commands.py OUT_FOLDER MODULE...: gives each planned command of those modules to its real parser.

Prints a line of JSON for each that is refused, or has flags that the parser lacks, and then a count.
"""

import argparse
import contextlib
import json
import pathlib
import sys

from real_parser import parser_of

PROGRAMS = {"vllm_router.launch_router": ["vllm-router"]}


def commands_of(plan):
    yield from (service["argv"] for service in plan["services"])
    for benchmark in plan.get("benchmarks") or [plan.get("benchmark", {})]:
        yield from (benchmark["argv"] + point["argv"] for point in benchmark.get("points", []))


def refuse(parser, message):
    raise ValueError(message)


def parsers_of(module):
    """A Dynamo worker parses its own flags, and hands the rest to its engine's parser."""
    parsers = [parser_of(module)]
    if module == "dynamo.vllm":
        from vllm.engine.arg_utils import AsyncEngineArgs
        from vllm.utils.argparse_utils import FlexibleArgumentParser

        parsers.append(AsyncEngineArgs.add_cli_args(FlexibleArgumentParser()))
    if module == "dynamo.sglang":
        from sglang.srt.server_args import ServerArgs

        parsers.append(argparse.ArgumentParser())
        ServerArgs.add_cli_args(parsers[-1])
    return parsers


def fault_of(parsers, words):
    try:
        for parser in parsers:
            _, words = parser.parse_known_args(words)
    except ValueError as error:
        return str(error)
    return words and f"unknown: {' '.join(words)}"


out, *modules = sys.argv[1:]
plans = [json.loads(path.read_text()) for path in sorted(pathlib.Path(out).glob("jobs/*/plan.json"))]
parsed = 0
for module in modules:
    with contextlib.redirect_stdout(sys.stderr):
        parsers = parsers_of(module)
    argparse.ArgumentParser.error = refuse
    program = PROGRAMS.get(module, ["python3", "-m", module])
    for plan in plans:
        for argv in commands_of(plan):
            if argv[: len(program)] != program:
                continue
            parsed += 1
            if fault := fault_of(parsers, argv[len(program) :]):
                print(json.dumps({"job": plan["name"], "module": module, "fault": fault}))
print(f"{parsed} commands")
