"""What vLLM's log says of a fault."""

from runner.log_patterns import FABRIC, NO_CONNECTION, AnyOf, Patterns

PATTERNS = Patterns(
    fatal=AnyOf(
        "EngineCore (failed to start|encountered a fatal error|hit an exception)",
        "WorkerProc (failed|hit an exception)",
    ),
    died=AnyOf(r"Worker proc \S+ died unexpectedly( \([^)]*\))?", r"RayWorkerProc rank=[\[\]0-9, ]+ died unexpectedly"),
    lost=AnyOf(
        r"Engine core (proc \S+ died|exited) unexpectedly",
        r"engine core (proc \S+ died|exited) unexpectedly",
        r"Process \S+ \(PID: [0-9]+\) died with exit code \S+",
        "WorkerProc initialization failed",
    ),
    vague=AnyOf(
        "EngineDeadError",
        "EngineGenerateError",
        "initialization failed.*[Ss]ee .*root cause",
        "Engine process failed to start",
        "Executor failed",
        "RuntimeError: cancelled",
        "output_handler failed",
        "died with exit code",
    ),
    waited=AnyOf("RPC call to [a-z_]+ timed out", "Did not receive response from front-end"),
    lasting=AnyOf("NIXL transfer failure: [a-z_]+"),
    started=AnyOf("Application startup complete"),
    idle=AnyOf("Avg prompt throughput", "No available shared memory broadcast block", "^Waiting for "),
    stopping=AnyOf("trigger received signal", "API server: shutdown triggered"),
    leaving=AnyOf("MPClient: start"),
    fixes=(
        ("on startup is less than desired", "free the GPU of other programs, or lower gpu-memory-utilization."),
        (
            "Error in memory profiling",
            "keep its neighbours on the GPU from starting or stopping while it boots, "
            "or pin the cache with kv-cache-memory-bytes.",
        ),
        (
            "KV cache is needed|can be stored in KV cache|No available memory for the cache blocks",
            "lower max-model-len, or give the cache more room with gpu-memory-utilization, "
            "kv-cache-memory-bytes or more GPUs.",
        ),
        ("exceeds available Mamba cache blocks", "lower max-num-seqs, or give the cache more room."),
        ("greater than the derived max_model_len", "lower max-model-len to the model's limit."),
        (
            "(?i:cuda|hip).{0,30}out of memory|torch[.a-z]*OutOfMemoryError",
            "lower kv-cache-memory-bytes, gpu-memory-utilization or max-num-batched-tokens, or use more GPUs.",
        ),
        (
            "compatibility hash mismatch",
            "give prefill and decode the same vLLM, model, dtype, KV cache dtype and attention back end.",
        ),
        (f"NIXL.*({FABRIC})", "check UCX_TLS, UCX_NET_DEVICES and the fabric between the nodes."),
        (
            f"NIXL transfer failure: handshake.*{NO_CONNECTION}",
            "let decode reach prefill's side channel: "
            "check VLLM_NIXL_SIDE_CHANNEL_HOST, network.interface and the firewall.",
        ),
        (
            r"^[^(]* unexpectedly($| \(exit code: (-|None))|^Process .* died with exit code (-|None)"
            "|^WorkerProc initialization failed$",
            "find what killed it: dmesg shows the kernel's out-of-memory killer, a crash and a GPU's Xid error.",
        ),
    ),
)
