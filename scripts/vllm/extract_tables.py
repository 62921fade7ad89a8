"""Writes the tables that the rules read: variables, architectures and back ends.

Usage: extract_tables.py FOLDER WHEEL...   See docs/contributing/catalogues.md.

Each entry gives its value at the releases where that changes, and null where it is gone.
"""

import ast
import json
import pathlib
import re
import sys

from attention_limits import attention_back_ends
from release_source import Release, target_of

INTERFACES = {"pp": "SupportsPP", "lora": "SupportsLoRA", "eagle3": "SupportsEagle3"}
PLAIN_BASES = {"Module", "Protocol", "ABC", "Generic", "object", ""}
WHOLE_NUMBER = re.compile(
    r"lambda: ((bool\()?int|maybe_convert_(bool|int))\(os\.(getenv|environ\.get)\('\w+', [^()]+\)\)\)?"
)


def variables(release):
    """Every `VLLM_*` name that the source quotes, with what its reader in envs.py takes."""
    found = {
        name: "text" for text in release.files.values() for name in re.findall(r"""["'](VLLM_\w*[A-Z\d])["']""", text)
    }
    readers = release.assigned("vllm/envs.py", "environment_variables")
    for key, reader in zip(readers.keys, readers.values):
        if WHOLE_NUMBER.fullmatch(ast.unparse(reader)):
            found[key.value] = "integer"
        elif ast.unparse(reader).startswith("env_with_choices(") and isinstance(reader.args[2], ast.List):
            found[key.value] = ast.literal_eval(reader.args[2])
    return {name: takes for name, takes in found.items() if name.startswith("VLLM_")}


def architectures(release):
    """Each model class, with the interfaces that it certainly lacks."""
    bases = {}
    for text in release.files.values():
        for name, listed in re.findall(r"^class (\w+)(?:\(([^)]*)\))?:", text, re.M):
            plain = re.sub(r"#.*|\[[^]]*\]|\w+=\w+", "", listed)
            bases.setdefault(name, set()).update(base.strip().rpartition(".")[2] for base in plain.split(","))

    def lineage(name, seen):
        if name not in seen:
            seen.add(name)
            for base in bases.get(name, []):
                lineage(base, seen)
        return seen

    found = {}
    for node in release.tree("vllm/model_executor/models/registry.py").body:
        if target_of(node) in ("_TEXT_GENERATION_MODELS", "_MULTIMODAL_MODELS"):
            for name, (_, model) in ast.literal_eval(node.value).items():
                all_bases = lineage(model, set())
                is_traced = all_bases <= bases.keys() | PLAIN_BASES
                found[name] = " ".join(key for key, base in INTERFACES.items() if is_traced and base not in all_bases)
    return found


def expert_back_ends(release):
    """The values of `--moe-backend` for each format of weights."""
    found = {}
    for weights in ("fp8", "mxfp4", "nvfp4", "unquantized"):
        for node in release.tree(f"vllm/model_executor/layers/fused_moe/oracle/{weights}.py").body:
            if getattr(node, "name", "") == f"map_{weights}_backend":
                keys = [key for item in ast.walk(node) if isinstance(item, ast.Dict) for key in item.keys]
                if keys and all(isinstance(key, ast.Constant) for key in keys):
                    found[weights] = [key.value for key in keys]
    return found


TABLES = {
    "variables": variables,
    "architectures": architectures,
    "expert-back-ends": expert_back_ends,
    "attention-back-ends": attention_back_ends,
}


def changes(by_release):
    table = {}
    for name in sorted({name for entries in by_release.values() for name in entries}):
        last = None
        for minor, entries in sorted(by_release.items()):
            if entries.get(name) != last:
                last = table.setdefault(name, {})[minor] = entries.get(name)
    return table


def main(folder, *wheels):
    read = {name: {} for name in TABLES}
    for release in map(Release, wheels):
        for name, extract in TABLES.items():
            read[name][release.minor] = extract(release)
    for name, by_release in read.items():
        pathlib.Path(folder, f"{name}.json").write_text(json.dumps(changes(by_release)))


main(*sys.argv[1:])
