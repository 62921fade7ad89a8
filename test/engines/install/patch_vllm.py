"""patch_vllm.py SITE_PACKAGES: fills gaps in vLLM 0.26.0's CPU back end. No patch touches flags, ranks, ports, HTTP or NIXL."""

import sys
from pathlib import Path

PACKAGE = Path(sys.argv[1]) / "vllm"


def replace_last(name: str, old: str, new: str) -> None:
    file = PACKAGE / name
    text = file.read_text()
    assert old in text, f"{name} has changed"
    file.unlink()  # It may be a hard link into uv's cache.
    file.write_text(new.join(text.rsplit(old, 1)))


def insert_before_last(name: str, anchor: str, lines: str) -> None:
    replace_last(name, anchor, lines + anchor)


# Lets workers fork, which saves each of them the imports.
replace_last(
    "platforms/cpu.py",
    'os.environ["VLLM_WORKER_MULTIPROC_METHOD"] = "spawn"',
    'os.environ.setdefault("VLLM_WORKER_MULTIPROC_METHOD", "spawn")',
)

# Data parallel with experts needs two more collectives.
insert_before_last(
    "distributed/device_communicators/cpu_communicator.py",
    "    def all_reduce(self, input_):\n",
    """    def all_gatherv(self, input_, dim=0, sizes=None):
        if isinstance(input_, list):
            return [self.all_gatherv(t, dim, sizes) for t in input_]
        sizes = sizes or [input_.size(0)] * self.world_size
        out = input_.new_zeros((sum(sizes), *input_.shape[1:]))
        out.split(sizes)[self.rank_in_group].copy_(input_)
        torch.distributed.all_reduce(out, group=self.device_group)
        return out

    def reduce_scatterv(self, input_, dim=0, sizes=None):
        out = input_.contiguous().clone()
        torch.distributed.all_reduce(out, group=self.device_group)
        return out.split(sizes or out.size(0) // self.world_size)[self.rank_in_group].clone()

""",
)

# Expert parallel needs each rank to keep to its own experts.
MOE = "model_executor/layers/fused_moe/cpu_fused_moe.py"
insert_before_last(
    MOE,
    "        return self.forward_method(\n",
    """        if expert_map is not None:
            local = expert_map[topk_ids.long()]
            topk_weights = topk_weights * (local >= 0)
            topk_ids = local.clamp(min=0).to(topk_ids.dtype)
""",
)
replace_last(
    MOE,
    "cnts.scatter_(1, topk_ids.to(torch.int64), 1)",
    "cnts.scatter_add_(1, topk_ids.to(torch.int64), torch.ones_like(topk_ids))",
)
