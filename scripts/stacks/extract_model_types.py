"""Lists the `model_type`s whose configuration each package brings, so that they need no remote code.

Usage: extract_model_types.py WHEEL...   See docs/contributing/catalogues.md.
"""

import json
import re
import sys
import zipfile

DECLARED = r"""model_type(?:: str)? = ["']([\w.-]+)["']"""
# For each package, the files to read and what names a type in them.
SOURCES: dict[str, list[tuple[str, str]]] = {
    "transformers": [
        (r"transformers/models/.*/configuration_\w+\.py", DECLARED),
        (r"transformers/models/auto/(configuration_auto|auto_mappings)\.py", r'"([\w.-]+)",\s+"\w+Config"'),
    ],
    "vllm": [(r"vllm/transformers_utils/config\.py", r'([\w.-]+)(?:=|": )"\w+Config"')],
    "sglang": [(r"sglang/srt/(configs/|utils/hf_transformers).*\.py", DECLARED)],
}


def main(wheels: list[str]) -> None:
    found: dict[str, set[str]] = {package: set() for package in SOURCES}
    for path in wheels:
        with zipfile.ZipFile(path) as wheel:
            for package, sources in SOURCES.items():
                for files, pattern in sources:
                    for name in filter(re.compile(files).fullmatch, wheel.namelist()):
                        found[package].update(re.findall(pattern, wheel.read(name).decode()))
    if missing := [package for package, types in found.items() if not types]:
        sys.exit(f"no wheel of {' or '.join(missing)} was given")
    print(json.dumps({package: " ".join(sorted(types)) for package, types in found.items()}, indent=2))


if __name__ == "__main__":
    main(sys.argv[1:])
