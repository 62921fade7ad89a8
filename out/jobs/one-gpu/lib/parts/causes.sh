# shellcheck shell=bash disable=SC2034,SC2154
# --- What vLLM's log says of a fault ---

# Patterns for root_cause.
declare -gA log_says=(
  # The traceback that follows ends the engine.
  [fatal]='EngineCore (failed to start|encountered a fatal error|hit an exception)|WorkerProc (failed|hit an exception)'
  # A process ended with no words of its own. One that is lost may have followed a peer.
  [died]='Worker proc [^ ]+ died unexpectedly( \([^)]*\))?|RayWorkerProc rank=[][0-9, ]+ died unexpectedly'
  [lost]='[Ee]ngine core (proc [^ ]+ died|exited) unexpectedly|Process [^ ]+ \(PID: [0-9]+\) died with exit code [^ ]+|WorkerProc initialization failed'
  # Errors that only point to another, and those of a process that waited for another.
  [vague]='EngineDeadError|EngineGenerateError|initialization failed.*[Ss]ee .*root cause|Engine process failed to start|Executor failed|RuntimeError: cancelled|CancelledError|KeyboardInterrupt|SystemExit|output_handler failed|died with exit code'
  [waited]='RPC call to [a-z_]+ timed out|Did not receive response from front-end'
  # The engine lives on after these, but its answers are not sound.
  [lasting]='NIXL transfer failure: [a-z_]+'
  [working]='Application startup complete|HTTP/1.1" 200|request completed request_id'
  [stopping]='trigger received signal|API server: shutdown triggered|^Received shutdown signal'
  # A process begins to end the others.
  [leaving]='MPClient: start'
)

mend_for() { # CAUSE
  case $1 in
  *'contains custom code'* | *'references custom code'* | *trust[_-]remote[_-]code*) echo "read the code in the model's folder, then add trust-remote-code: true to args." ;;
  *'on startup is less than desired'*) echo 'free the GPU of other programs, or lower gpu-memory-utilization.' ;;
  *'Error in memory profiling'*) echo 'keep its neighbours on the GPU from starting or stopping while it boots, or pin the cache with kv-cache-memory-bytes.' ;;
  *'KV cache is needed'* | *'can be stored in KV cache'* | *'No available memory for the cache blocks'*)
    echo 'lower max-model-len, or give the cache more room with gpu-memory-utilization, kv-cache-memory-bytes or more GPUs.'
    ;;
  *'exceeds available Mamba cache blocks'*) echo 'lower max-num-seqs, or give the cache more room.' ;;
  *'greater than the derived max_model_len'*) echo "lower max-model-len to the model's limit." ;;
  *'out of memory'* | *OutOfMemoryError*) echo 'lower kv-cache-memory-bytes, gpu-memory-utilization or max-num-batched-tokens, or use more GPUs.' ;;
  *'compatibility hash mismatch'*) echo 'give prefill and decode the same vLLM, model, dtype, KV cache dtype and attention back end.' ;;
  *'NIXL transfer failure: handshake'*) echo "let decode reach prefill's side channel: check VLLM_NIXL_SIDE_CHANNEL_HOST, network.interface and the firewall." ;;
  *'NIXL transfer failure'*) echo 'check UCX_TLS, UCX_NET_DEVICES and the fabric between the nodes.' ;;
  *' unexpectedly'* | *' died with exit code'* | 'WorkerProc initialization failed') echo "find what killed it: dmesg shows the kernel's out-of-memory killer, a crash and a GPU's Xid error." ;;
  esac
}
