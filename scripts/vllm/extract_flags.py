"""Prints a flag catalogue of the installed vLLM.

Usage: extract_flags.py serve|bench   See docs/contributing/catalogues.md.
"""

import argparse
import dataclasses
import enum
import json
import os
import pathlib
import sys
import types
import typing

sys.path.append(str(pathlib.Path(__file__).parent.parent))
import real_parser

os.environ["VLLM_LOGGING_LEVEL"] = "ERROR"
asker = real_parser.prepared("vllm.benchmarks.serve")

import vllm
from vllm.distributed.kv_transfer.kv_connector.factory import KVConnectorFactory
from vllm.engine import arg_utils

BOUNDS = {"ge": "min", "le": "max", "gt": "above", "lt": "below"}
PLAIN_KINDS = {bool: "boolean", int: "integer", float: "number", str: "text"}
REFUSED = object()


def trace_config_fields():
    """Replaces each flag's help with a key to the config field that it was made from."""
    fields = {}
    compute = arg_utils._compute_kwargs

    def traced(config):
        kwargs = compute(config)
        for name, options in kwargs.items():
            options["help"] = f"{config.__name__}.{name}"
            fields[options["help"]] = (config, name)
        return kwargs

    arg_utils._compute_kwargs = traced
    return fields


def registered_names():
    """The values of flags that the parser takes as any text, and that vLLM looks up later."""
    from vllm.model_executor.layers.quantization import QUANTIZATION_METHODS
    from vllm.model_executor.model_loader import _LOAD_FORMAT_TO_MODEL_LOADER
    from vllm.reasoning import ReasoningParserManager
    from vllm.tool_parsers import ToolParserManager
    from vllm.v1.attention.backends.registry import AttentionBackendEnum

    backends = [*AttentionBackendEnum.__members__, "auto"]
    return {
        "attention-backend": backends,
        "mm-encoder-attn-backend": backends,
        "quantization": QUANTIZATION_METHODS,
        "load-format": _LOAD_FORMAT_TO_MODEL_LOADER,
        "reasoning-parser": ReasoningParserManager.list_registered(),
        "tool-call-parser": ToolParserManager.list_registered(),
    }


def alternatives(hint):
    """The sides of a union, without None and annotations."""
    origin = typing.get_origin(hint)
    if origin is typing.Annotated:
        return alternatives(typing.get_args(hint)[0])
    if origin in (typing.Union, types.UnionType):
        return [side for arg in typing.get_args(hint) for side in alternatives(arg)]
    return [] if hint is type(None) else [hint]


def sides_of(config, name):
    return alternatives(config.__dataclass_fields__[name].type)


def bounds_of(config, name):
    field = getattr(config, "__pydantic_fields__", {}).get(name)
    return {
        key: getattr(rule, attribute)
        for rule in (field.metadata if field else [])
        for attribute, key in BOUNDS.items()
        if getattr(rule, attribute, None) is not None
    }


def keys_of(sides, depth=0):
    """The keys of a JSON value that vLLM reads into a config class."""
    config = next(filter(dataclasses.is_dataclass, sides), None)
    if config is None or depth > 1:
        return {}
    names = [field.name for field in dataclasses.fields(config) if field.init]
    return {"keys": {name: describe_key(config, name, depth) for name in names}}


def describe_key(config, name, depth):
    sides = sides_of(config, name)
    if name == "kv_connector":
        return {"kind": "text", "choices": sorted(KVConnectorFactory._registry), "open": True}
    if all(typing.get_origin(side) is typing.Literal for side in sides):
        choices = {str(choice) for side in sides for choice in typing.get_args(side)}
        return {"kind": "text", "choices": sorted(choices)}
    [side] = sides if len(sides) == 1 else [None]
    if isinstance(side, type) and issubclass(side, enum.Enum):
        return {"kind": "text", "choices": sorted(side.__members__), "folds": True, "open": True}
    if side in PLAIN_KINDS:
        return {"kind": PLAIN_KINDS[side], **bounds_of(config, name)}
    # vLLM reads a format's name in place of one of these maps.
    takes_name = any(getattr(side, "__name__", None) == "QuantSpec" for side in sides)
    return {"kind": "json-or-text" if takes_name else "json", **keys_of(sides, depth + 1)}


def describe_type(convert):
    """Finds out what a flag takes by trying values on it, which holds from release to release."""

    def read(text):
        try:
            return convert(text)
        except (ValueError, SyntaxError, TypeError, argparse.ArgumentTypeError):
            return REFUSED

    if read("A-b") is not REFUSED:
        spec = {"kind": "json-or-text" if read("{a}") is REFUSED else "text"}
    elif read("{(1, 1, 1): 1}") is not REFUSED:
        spec = {"kind": "text"}  # A Python literal.
    elif read("1k") == 1000:
        spec = {"kind": "size"}
    elif read("[]") is not REFUSED or read("1") is REFUSED:
        spec = {"kind": "json"}
    else:
        spec = {"kind": "integer" if read("1.5") is REFUSED else "number"}
    traits = {"folds": read("A-b") == "a_b", "auto": read("auto") == -1, "none": read("None") is None}
    return spec | {trait: True for trait, holds in traits.items() if holds}


def describe_flag(action, name, spellings, fields, registered):
    if action.nargs == 0:
        negative = getattr(action, "negative_option_strings", [f"--no-{name}"])
        spec = {"kind": "boolean", "negations": [s for s in spellings if s in negative]}
    else:
        spec = describe_type(action.type or str)
        spec["arity"] = action.nargs
        spec["repeats"] = isinstance(action, argparse._AppendAction) or None
    spec["aliases"] = [s for s in spellings if s not in [f"--{name}", *spec.get("negations", [])]]

    suggested = registered.get(name) or (isinstance(action.metavar, list) and action.metavar)
    if action.choices or suggested:
        spec["choices"] = sorted({str(c) for c in action.choices or suggested if c is not None})
        spec["open"] = not action.choices or None
    if name.endswith("attn-backend") or name == "attention-backend":
        spec["folds"] = True
    if action.help in fields:
        spec |= bounds_of(*fields[action.help])
        if spec["kind"] == "json":
            spec |= keys_of(sides_of(*fields[action.help]))
    return {key: value for key, value in spec.items() if value not in (None, [])}


def main(command):
    fields = trace_config_fields()
    parser = real_parser.parser_of("vllm.benchmarks.serve") if command == "bench" else asker.parsers()[1]
    registered = registered_names()
    flags = {}
    for action in parser._actions:
        if not action.option_strings or action.dest == "help":
            continue
        name = next(s for s in action.option_strings if s.startswith("--"))[2:]
        # The action's own list leaves out the spellings that are hidden from the help.
        spellings = [s for s, owner in parser._option_string_actions.items() if owner is action]
        flags[name] = describe_flag(action, name, spellings, fields, registered)
    version = vllm.__version__
    print(json.dumps({"format": 1, "version": version, "flags": dict(sorted(flags.items()))}))


main(*sys.argv[1:])
