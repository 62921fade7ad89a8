"""Stands in for SGLang's compiled kernels, which need a GPU: every name imports, and a call raises."""

import sys
from importlib.machinery import ModuleSpec


def __getattr__(name):
    if name.startswith("__"):
        raise AttributeError(name)

    def kernel(*args, **keywords):
        raise NotImplementedError(f"sgl_kernel.{name}")

    return kernel


class Submodules:
    def find_spec(self, name, path=None, target=None):
        # SGLang has a fallback of its own for scalar_type.
        if name.startswith("sgl_kernel.") and name != "sgl_kernel.scalar_type":
            return ModuleSpec(name, self, is_package=True)

    def create_module(self, spec):
        return None

    def exec_module(self, module):
        module.__getattr__ = __getattr__


sys.meta_path.append(Submodules())
# Dynamo imports this if it can, for pictures, and it needs the real kernels.
sys.modules["sglang.srt.disaggregation.encode_server"] = None
