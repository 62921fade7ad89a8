"""Feeds every vLLM command line of a generated folder to the installed vLLM's own parser.

Usage: parse_commands.py [OUT_FOLDER...]   See docs/vllm-flags.md.
"""

import contextlib
import io
import json
import pathlib
import re
import shlex
import sys

import real_parser
import vllm
import yaml


def job_commands(out):
    for path in sorted(out.glob("jobs/*/plan.json")):
        plan = json.loads(path.read_text())
        for process in plan["processes"]:
            yield path, process["argv"]
        benchmark = plan.get("benchmark", {})
        if benchmark.get("client") == "vllm":
            for point in benchmark["points"]:
                yield path, benchmark["argv"] + point["argv"]


def seat_commands(out):
    for path in sorted(out.glob("hosts/*/stacks/*/compose.yaml")):
        for service in yaml.safe_load(path.read_text())["services"].values():
            command = service.get("command", [])
            words = shlex.split(command) if isinstance(command, str) else map(str, command)
            # As Compose fills them in where .env is empty.
            words = [re.sub(r"\$(?:(\$)|\{\w+:?-([^}]*)\})", r"\1\2", word) for word in words]
            if any(word.startswith("--gpu-memory-utilization") for word in words):
                start = words.index("serve") + 1 if "serve" in words[:2] else 0
                yield path, ["vllm", "serve", *words[start:]]


def complaint_of(parser, words):
    output = io.StringIO()
    try:
        with contextlib.redirect_stderr(output):
            parser.parse_args(words)
    except SystemExit:
        return output.getvalue().partition("error: ")[2].strip() or "the parser exited"
    return None


def main(folders):
    serve, _ = real_parser.serve_parsers()
    bench = real_parser.bench_parser()
    commands = [command for out in map(pathlib.Path, folders) for command in (*job_commands(out), *seat_commands(out))]
    complaints = []
    for path, argv in commands:
        parser, words = (bench, argv[3:]) if argv[1] == "bench" else (serve, argv[1:])
        if complaint := complaint_of(parser, words):
            complaints.append(f"{path}: {complaint}")
    for complaint in dict.fromkeys(complaints):
        print(complaint)
    print(f"vLLM {vllm.__version__} took {len(commands) - len(complaints)} of {len(commands)} command lines")
    return 1 if complaints or not commands else 0


sys.exit(main(sys.argv[1:] or ["out"]))
