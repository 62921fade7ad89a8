# shellcheck shell=bash disable=SC2034,SC2154
# --- vLLM ---

# The figure that each metric adds to. The counts of external prefix hits are left out: they rise when no KV moved.
declare -A engine_metrics=(
  ['vllm:num_requests_running']=requests
  ['vllm:num_requests_waiting']=requests
  ['vllm:request_success_total']=finished
  ['vllm:generation_tokens_total']=generated
  ['vllm:prompt_tokens_total']=activity
  # A prompt's tokens count only once it is read whole, but each chunk of it takes cache.
  ['vllm:kv_cache_usage_perc']=activity
  ['vllm:gpu_cache_usage_perc']=activity
  ['vllm:prefix_cache_queries_total']=cache_queries
  ['vllm:prefix_cache_hits_total']=cache_hits
  ['vllm:num_preemptions_total']=preemptions
  ['vllm:nixl_bytes_transferred_count']=transfers
  ['vllm:nixl_bytes_transferred_sum']=transferred_bytes
  ['vllm:nixl_num_failed_transfers_total']=failed_transfers
)

engine_version() { # ADDRESS:PORT LOG
  [[ $(fetch 5 "http://$1/version") =~ \"version\":\ *\"([^\"]+) || $(start_of_log "$2") =~ LLM\ engine\ \(v([^\)]+) ]] &&
    echo "${BASH_REMATCH[1]}"
}
