"""What the runner knows of SGLang."""

from typing import Optional

from runner.job import Service
from runner.versions import python_version

QUEUES = ("", "prefill_bootstrap_", "prefill_inflight_", "decode_prealloc_", "decode_transfer_")

# Its counts of failed transfers are left out: they rise for a request that its client gave up.
# Decode never computes a prompt itself, so a transfer that fails is a request that fails.
METRICS = {
    "requests": ["sglang:num_running_reqs", *(f"sglang:num_{queue}queue_reqs" for queue in QUEUES)],
    "finished": ["sglang:num_requests_total"],
    "prompt": ["sglang:prompt_tokens_total"],
    "generated": ["sglang:generation_tokens_total"],
    # A request's tokens count only once it has finished, but these move meanwhile.
    "activity": ["sglang:realtime_tokens_total", "sglang:token_usage", "sglang:gen_throughput"],
    "cache_queries": ["sglang:prompt_tokens_total"],
    "cache_hits": ["sglang:cached_tokens_total"],
    "preemptions": ["sglang:num_retracted_requests_total"],
    "transfers": ["sglang:kv_transfer_total_mb_count"],
}


def adjust(counts: dict[str, float], metrics: dict[str, float]) -> None:
    # The releases that have this one count every transfer, and show no count before the first.
    if "sglang:swa_available_tokens" in metrics:
        counts.setdefault("transfers", 0)
    if "sglang:kv_transfer_total_mb_sum" in metrics:
        counts["transferred_bytes"] = metrics["sglang:kv_transfer_total_mb_sum"] * 2**20


def version(_service: Service) -> Optional[str]:
    return python_version("sglang")
