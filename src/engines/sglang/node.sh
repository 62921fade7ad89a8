# shellcheck shell=bash disable=SC2034,SC2154
# --- SGLang ---

# Its counts of failed transfers are left out: they rise for a request that its client gave up.
# Decode never computes a prompt itself, so a transfer that fails is a request that fails.
declare -A engine_metrics=(
  ['sglang:num_running_reqs']=requests
  ['sglang:num_queue_reqs']=requests
  ['sglang:num_prefill_bootstrap_queue_reqs']=requests
  ['sglang:num_prefill_inflight_queue_reqs']=requests
  ['sglang:num_decode_prealloc_queue_reqs']=requests
  ['sglang:num_decode_transfer_queue_reqs']=requests
  ['sglang:num_requests_total']=finished
  ['sglang:generation_tokens_total']=generated
  # A request's tokens count only once it has finished, but these move meanwhile.
  ['sglang:realtime_tokens_total']=activity
  ['sglang:token_usage']=activity
  ['sglang:gen_throughput']=activity
  ['sglang:prompt_tokens_total']=cache_queries
  ['sglang:cached_tokens_total']=cache_hits
  ['sglang:num_retracted_requests_total']=preemptions
  ['sglang:kv_transfer_total_mb_count']=transfers
  ['sglang:kv_transfer_total_mb_sum']=transferred_mib
  # The releases that have this one count every transfer, and show no count before the first.
  ['sglang:swa_available_tokens']=counts_transfers
)

engine_figures() {
  [[ -z ${figures[counts_transfers]-} ]] || : "${figures[transfers]:=0}"
  [[ -z ${figures[transferred_mib]-} ]] || figures[transferred_bytes]=$((figures[transferred_mib] << 20))
}

engine_version() { python_version sglang; }
