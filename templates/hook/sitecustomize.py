"""Python imports this as it starts, also behind a wrapper script. In a benchmark client it starts the hook."""

import importlib
import importlib.machinery
import importlib.util
import os
import sys


def _run_the_images_own() -> None:
    here = os.path.dirname(__file__)
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", [path for path in sys.path if path != here])
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


_run_the_images_own()
if "RIGSMITH_HOOK" in os.environ and sys.argv[-1] == "--help":
    importlib.import_module("rigsmith_forks").serve()
