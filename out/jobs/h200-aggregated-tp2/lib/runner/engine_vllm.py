"""What the runner knows of vLLM."""

import re
from typing import Optional

from runner.job import Service
from runner.versions import start_of_log
from runner.web import fetch

# The counts of external prefix hits are left out: they rise when no KV moved.
METRICS = {
    "requests": ["vllm:num_requests_running", "vllm:num_requests_waiting"],
    "finished": ["vllm:request_success_total"],
    "prompt": ["vllm:prompt_tokens_total"],
    "generated": ["vllm:generation_tokens_total"],
    # A prompt's tokens count only once it is read whole, but each chunk of it takes cache.
    "activity": ["vllm:kv_cache_usage_perc", "vllm:gpu_cache_usage_perc"],
    "cache_queries": ["vllm:prefix_cache_queries_total"],
    "cache_hits": ["vllm:prefix_cache_hits_total"],
    "preemptions": ["vllm:num_preemptions_total"],
    "transfers": ["vllm:nixl_bytes_transferred_count"],
    "transferred_bytes": ["vllm:nixl_bytes_transferred_sum"],
    "failed_transfers": ["vllm:nixl_num_failed_transfers_total"],
}


def version(service: Service) -> Optional[str]:
    logged = re.search(r"LLM engine \(v([^)]+)", start_of_log(service))
    return fetch(service.address, "/version").fields.get("version") or (logged[1] if logged else None)
