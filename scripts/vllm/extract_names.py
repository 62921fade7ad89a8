"""Prints the flags, JSON keys and choices that vLLM's wheels have and the catalogues lack.

Usage: extract_names.py CATALOGUE_FOLDER WHEEL...   See docs/contributing/catalogues.md.

The wheels are read as source and never imported, so any release will do.
"""

import ast
import json
import pathlib
import re
import sys
import zipfile

SOURCES = re.compile(
    r"vllm/(config(/\w+)?|engine/arg_utils|entrypoints/.*cli_args|entrypoints/cli/serve"
    r"|.*(tool_parsers|reasoning|quantization|model_loader)/__init__|.*attention/backends/registry)\.py"
)
NAME = re.compile(r"(--)?[A-Za-z][\w-]{2,}")


def texts(nodes):
    return [n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)]


def names_of_class(node):
    is_enum = any("Enum" in ast.unparse(base) for base in node.bases)
    for item in node.body:
        if isinstance(item, ast.Assign) and is_enum:
            yield ast.unparse(item.targets[0])
        elif isinstance(item, ast.AnnAssign) and node.name.endswith("FrontendArgs"):
            yield "--" + ast.unparse(item.target).replace("_", "-")
        elif isinstance(item, ast.AnnAssign) and node.name.endswith("Config"):
            yield ast.unparse(item.target)


def names_in(source, is_registry):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "add_argument":
            yield from texts(node.args)
        elif isinstance(node, ast.keyword) and node.arg == "choices":
            yield from texts(ast.walk(node.value))
        elif isinstance(node, ast.Subscript) and getattr(node.value, "id", "") == "Literal":
            yield from texts(ast.walk(node.slice))
        elif isinstance(node, ast.Dict) and is_registry:
            yield from texts(node.keys)
        elif isinstance(node, ast.ClassDef):
            yield from names_of_class(node)


def catalogued(specs, prefix):
    for name, spec in specs.items():
        yield prefix + name
        for trait in ("aliases", "negations", "choices"):
            yield from spec.get(trait, [])
        yield from catalogued(spec.get("keys", {}), "")


def main(folder, *wheels):
    known = set()
    for path in pathlib.Path(folder).glob("[0-9]*.json"):
        known.update(catalogued(json.loads(path.read_text())["flags"], "--"))
    releases, names = [], set()
    for path in map(pathlib.Path, wheels):
        releases.append(path.name.split("-")[1])
        with zipfile.ZipFile(path) as wheel:
            for member in filter(SOURCES.fullmatch, wheel.namelist()):
                names.update(names_in(wheel.read(member), member.endswith("__init__.py")))
    # Most fields of config classes are flags, and not JSON keys.
    flags = known | names
    names = {name for name in names if "--" + name.replace("_", "-") not in flags}
    releases.sort(key=lambda release: [int(part) for part in re.findall(r"\d+", release)])
    print(json.dumps({"releases": releases, "names": sorted(filter(NAME.fullmatch, names - known))}))


main(*sys.argv[1:])
