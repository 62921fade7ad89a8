# shellcheck shell=bash
# shellcheck disable=SC2034 # The other parts of the library read these variables.
# What the rollout knows of vLLM: its defaults, and lines of its log.

CONTEXT_MIB=600
VLLM_DEFAULT_UTILIZATION=0.92
LOG_READY='Application startup complete'
LOG_PINNED_KV='reserved -?[0-9]+[.]?[0-9]* ?Gi?B memory for KV [Cc]ache'
LOG_PROFILED_KV='(reserved for KV [Cc]ache is|Available KV cache memory:) -?[0-9]+[.]?[0-9]* ?Gi?B'
LOG_KV_TOKENS='GPU KV cache size: [0-9][0-9,]* tokens'
