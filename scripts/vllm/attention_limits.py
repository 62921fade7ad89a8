"""What each attention back end takes, found by asking its own methods about each kind of NVIDIA GPU."""

import ast
import re
from collections import namedtuple
from types import SimpleNamespace

from release_source import target_of

CAPABILITIES = [75, 80, 86, 89, 90, 100, 103, 120]
KV_DTYPES = ["fp8", "fp8_e4m3", "fp8_e5m2", "fp8_ds_mla", "nvfp4"]
HEAD_SIZES = [32, 40, 48, 64, 72, 80, 96, 112, 120, 128, 160, 192, 224, 256, 512]
SOURCES = re.compile(r"vllm/(v1/)?attention/backend(s/(mla/)?\w+)?\.py|.*/mla_attention\.py")
MEMBERS = re.compile(r"supports_\w+|(get_)?supported_\w+|is_mla|is_sparse")
# The others are for other platforms, or are picked by one model's own code.
GENERAL = re.compile(r"(FLASH|TRITON|CUTLASS|FLEX|TOKENSPEED)(?!.*(DSV4|DIFFKV)).*")


class DeviceCapability(namedtuple("DeviceCapability", "major minor")):
    def to_int(self):
        return self.major * 10 + self.minor


class WithoutImports(ast.NodeTransformer):
    def visit_ImportFrom(self, node):
        return ast.copy_location(ast.Pass(), node)

    visit_Import = visit_ImportFrom


def world(capability):
    """The names that those methods use, on a GPU with all of its libraries installed."""
    flash_attention = {9: 3, 10: 4}.get(capability // 10, 2)
    return {
        "DeviceCapability": DeviceCapability,
        "MultipleOf": lambda base: base,
        "torch": SimpleNamespace(float16="float16", bfloat16="bfloat16", float32="float32"),
        "current_platform": SimpleNamespace(
            is_cuda=lambda: True,
            is_rocm=lambda: False,
            is_xpu=lambda: False,
            is_device_capability=lambda wanted: wanted == capability,
            is_device_capability_family=lambda wanted: wanted // 10 == capability // 10,
        ),
        "get_current_vllm_config_or_none": lambda: None,
        "get_flash_attn_version": lambda **_: flash_attention,
        "flash_attn_supports_sinks": lambda: flash_attention > 2,
        "flash_attn_supports_fp8": lambda: flash_attention == 3,
        "flash_attn_supports_kv_cache_dtype": lambda *_, **__: flash_attention > 2,
        "is_flash_attn_varlen_func_available": lambda: True,
        "is_quantized_kv_cache": lambda dtype: dtype.startswith(("fp8", "nvfp4")),
        "force_use_trtllm_attention": lambda: None,
        "supports_trtllm_attention": lambda **_: True,
    }


def build(name, classes, names):
    """A class with its bases, cut down to the members that state its limits."""
    if name not in names:
        node = classes[name]
        bases = [base for base in node.bases if ast.unparse(base) in classes]
        for base in bases:
            build(ast.unparse(base), classes, names)
        body = [item for item in node.body if MEMBERS.fullmatch(getattr(item, "name", None) or target_of(item) or "")]
        cut = ast.ClassDef(
            name=name, bases=bases, keywords=[], body=body or [ast.Pass()], decorator_list=[], type_params=[]
        )
        exec("from __future__ import annotations\n" + ast.unparse(WithoutImports().visit(cut)), names)
    return names[name]


def ask(backend, method, *arguments, unknown=True):
    """A method that needs more than this script can give refuses nothing."""
    try:
        return getattr(backend, method)(*arguments)
    except (NameError, AttributeError):
        return unknown


def limits(name, classes):
    on = {
        capability: build(name, classes, {**world(capability), "abstractmethod": lambda f: f})
        for capability in CAPABILITIES
    }
    supported = [
        capability
        for capability in on
        if ask(on[capability], "supports_compute_capability", DeviceCapability(*divmod(capability, 10)))
    ]
    usual = on[supported[-1]]
    return {
        "mla": usual.is_mla(),
        "sparse": usual.is_sparse(),
        "capabilities": supported,
        "float32": ask(usual, "supports_dtype", "float32"),
        "blockStep": min(ask(usual, "get_supported_kernel_block_sizes", unknown=[]) or [1]),
        "refusedHeadSizes": []
        if usual.is_mla()
        else [s for s in HEAD_SIZES if not ask(usual, "supports_head_size", s)],
        "sinks": [capability for capability in supported if ask(on[capability], "supports_sink")],
        "kv": {
            dtype: [capability for capability in supported if ask(on[capability], "supports_kv_cache_dtype", dtype)]
            for dtype in KV_DTYPES
        },
    }


def attention_back_ends(release):
    trees = [release.tree(name) for name in sorted(release.files) if SOURCES.fullmatch(name)]
    classes = {node.name: node for tree in trees for node in tree.body if isinstance(node, ast.ClassDef)}
    members = classes["AttentionBackendEnum"].body if "AttentionBackendEnum" in classes else []
    paths = {target_of(item): item.value.value for item in members if GENERAL.fullmatch(target_of(item) or "")}
    named = {name: path.rpartition(".")[2] for name, path in paths.items()}
    return {name: limits(backend, classes) for name, backend in named.items() if backend in classes}
