"""extract_flags.py MODULE VERSION [BASE.json]: prints the catalogue of an installed module's flags.

With BASE.json, an engine's catalogue, it prints what a Dynamo worker adds to that, and what it lacks.
"""

import argparse
import contextlib
import json
import pathlib
import sys

sys.path.append(str(pathlib.Path(__file__).parent.parent))
from real_parser import actions_of, parser_of


def kind_of(action, name):
    if action.nargs == 0:
        return "boolean"
    if action.type is json.loads:
        return "json"
    text = "json-or-text" if name.endswith(("-config", "-args", "-kwargs", "-params")) else "text"
    return {int: "integer", float: "number"}.get(action.type, text)


def spec_of(action, name):
    # SGLang keeps a removed switch, with an optional value, only to say what replaces it.
    if action.nargs == "?" and getattr(action, "error_message", None):
        return {"kind": "boolean"}
    others = [spelling for spelling in action.option_strings if spelling != f"--{name}"]
    is_pair = action.nargs == 0 and (isinstance(action, argparse.BooleanOptionalAction) or f"--no-{name}" in others)
    negations = [spelling for spelling in others if is_pair and spelling.startswith("--no-")]
    spec = {
        "kind": kind_of(action, name),
        "aliases": [spelling for spelling in others if spelling not in negations],
        "negations": negations,
        "choices": sorted(str(choice) for choice in action.choices or []),
        "arity": {0: None, 1: None, 2: "+", 3: "+"}.get(action.nargs, action.nargs),
        "repeats": isinstance(action, argparse._AppendAction),
    }
    return {key: value for key, value in spec.items() if value}


module, version, *base = sys.argv[1:]
known = {name for path in base for name in json.load(open(path))["flags"]}
with contextlib.redirect_stdout(sys.stderr):
    actions = actions_of(parser_of(module))
flags = {}
for action in actions:
    name = next(spelling for spelling in action.option_strings if spelling.startswith("--"))[2:]
    if name not in ("help", "version"):
        flags[name] = spec_of(action, name)
added = {name: flags[name] for name in sorted(flags) if name not in known}
lacks = {"lacks": sorted(known - set(flags))} if base else {}
print(json.dumps({"format": 1, "version": version, "flags": added, **lacks}))
