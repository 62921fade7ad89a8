"""Prints the catalogue of the installed aiperf's flags."""

import json
import typing
from importlib.metadata import version

from aiperf.cli_commands.profile import app

flags = {}
for argument in app.assemble_argument_collection():
    if argument.children or not argument.names or not argument.names[0].startswith("--"):
        continue
    name, *aliases = (spelling for spelling in argument.names if spelling not in argument.negatives)
    is_list = (typing.get_origin(argument.hint) or argument.hint) is list
    # It takes `_` for `-` in a choice, and any case.
    choices = {form for choice in argument.get_choices() or () for form in (choice, choice.replace("-", "_"))}
    spec = {
        "kind": "boolean" if argument.is_flag() else {int: "integer", float: "number"}.get(argument.hint, "text"),
        "aliases": aliases,
        "negations": list(argument.negatives) if argument.is_flag() else [],
        "choices": sorted(choices),
        "folds": bool(choices),
        "arity": "+" if argument.parameter.consume_multiple else None,
        "repeats": is_list,
    }
    flags[name[2:]] = {key: value for key, value in spec.items() if value}
print(json.dumps({"format": 1, "version": version("aiperf"), "flags": dict(sorted(flags.items()))}))
