# shellcheck shell=bash disable=SC2034,SC2154
# --- What SGLang's log says of a fault ---

# Patterns for root_cause.
declare -gA log_says=(
  # The traceback that follows ends the engine.
  [fatal]='(Scheduler|Manager|Controller|Router) hit an exception|Initialization failed\. warmup error'
  # A process ended with no words of its own. One that is lost may have followed a peer.
  [died]='Subprocess [^ ]+ \(pid=[0-9]+\) crashed with exit code -?[0-9]+|Scheduler watchdog timeout \([^)]*soft=False\)'
  [lost]='Rank [0-9]+ scheduler died during initialization \(exit code: -?[0-9]+\)'
  # Errors that only point to another, and those of a process that waited for another.
  [vague]='Please see the error messages above|^EOFError$|CancelledError|KeyboardInterrupt|SystemExit'
  [waited]='DistStoreError|DistNetworkError'
  # The engine lives on after these, but its requests fail.
  [lasting]='(Prefill|Decode) (transfer|bootstrap|handshake) failed'
  [working]='The server is fired up|HTTP/1.1" 200|(Prefill|Decode) batch|request completed request_id'
  [stopping]='SIGTERM received|^Shutting down$|^Received shutdown signal'
  # A process begins to end the others.
  [leaving]='kill_process_tree called'
)

mend_for() { # CAUSE
  case $1 in
  *'contains custom code'* | *'references custom code'* | *trust[_-]remote[_-]code*) echo "read the code in the model's folder, then add trust-remote-code: true to args." ;;
  *'memory capacity is unbalanced'*) echo 'free the GPUs of other programs.' ;;
  *'Not enough memory'* | *'Not enough GPU memory'* | *'leave no GPU memory'*) echo 'raise mem-fraction-static, or use more GPUs.' ;;
  *'Capture cuda graph failed'*) echo 'lower mem-fraction-static or cuda-graph-max-bs.' ;;
  *'out of memory'* | *OutOfMemoryError*) echo 'lower mem-fraction-static, chunked-prefill-size or max-running-requests, or use more GPUs.' ;;
  *'greater than the derived context_length'*) echo "lower context-length to the model's limit." ;;
  *'Page size mismatch'* | *'KV cache dtype mismatch'*) echo 'give prefill and decode the same page-size and kv-cache-dtype.' ;;
  *'bootstrap failed'* | *'handshake failed'*) echo "let decode reach prefill's bootstrap port: check network.interface and the firewall." ;;
  *'transfer failed'*) echo 'check disaggregation-ib-device and the fabric between the nodes.' ;;
  *'watchdog timeout'*) echo 'raise watchdog-timeout if a batch may take that long, as while kernels compile.' ;;
  *'exit code -9'* | *'exit code: -9'*) echo "find what killed it: dmesg shows the kernel's out-of-memory killer." ;;
  esac
}
