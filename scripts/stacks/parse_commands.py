"""parse_commands.py OUT_FOLDER MODULE...: gives each planned command of those modules to its real parser.

This is for routers and clients: `rigsmith probe` asks the engines.
Prints a line of JSON for each that is refused, or has flags that the parser lacks, and then a count.
"""

import argparse
import contextlib
import json
import pathlib
import sys

sys.path.append(str(pathlib.Path(__file__).parent.parent))
from real_parser import parser_of

PROGRAMS = {"vllm_router.launch_router": ["vllm-router"], "vllm.benchmarks.serve": ["vllm", "bench", "serve"]}


def commands_of(plan):
    yield from (service["argv"] for service in plan["services"])
    for benchmark in plan.get("benchmarks") or [plan.get("benchmark", {})]:
        yield from (benchmark["argv"] + point["argv"] for point in benchmark.get("points", []))


def refuse(parser, message):
    raise ValueError(message)


def fault_of(parser, words):
    try:
        _, words = parser.parse_known_args(words)
    except ValueError as error:
        return str(error)
    return words and f"unknown: {' '.join(words)}"


out, *modules = sys.argv[1:]
plans = [json.loads(path.read_text()) for path in sorted(pathlib.Path(out).glob("jobs/*/plan.json"))]
parsed = refused = 0
for module in modules:
    with contextlib.redirect_stdout(sys.stderr):
        parser = parser_of(module)
    argparse.ArgumentParser.error = refuse
    program = PROGRAMS.get(module, ["python3", "-m", module])
    for plan in plans:
        for argv in commands_of(plan):
            if argv[: len(program)] != program:
                continue
            parsed += 1
            if fault := fault_of(parser, argv[len(program) :]):
                refused += 1
                print(json.dumps({"job": plan["name"], "module": module, "fault": fault}))
print(f"{parsed} commands")
sys.exit(1 if refused or not parsed else 0)
