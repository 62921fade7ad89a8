"""What SGLang's log says of a fault."""

from runner.log_patterns import FABRIC, NO_CONNECTION, AnyOf, Patterns

OUT_OF_MEMORY = "((?i:cuda|hip).{0,30}out of memory|(Prefill|Decode) out of memory|torch[.a-z]*OutOfMemoryError)"

PATTERNS = Patterns(
    fatal=AnyOf(
        *(f"{process} hit an exception" for process in ("Scheduler", "Manager", "Controller", "Router")),
        r"Initialization failed\. warmup error",
    ),
    died=AnyOf(
        r"Subprocess \S+ \(pid=[0-9]+\) crashed with exit code -?[0-9]+",
        r"Scheduler watchdog timeout \([^)]*soft=False\)",
    ),
    lost=AnyOf(r"Rank [0-9]+ scheduler died during initialization \(exit code: -?[0-9]+\)"),
    vague=AnyOf("Please see the error messages above", "^EOFError$"),
    waited=AnyOf("DistStoreError", "DistNetworkError"),
    # A request that its client gave up is no fault.
    lasting=AnyOf(*(f"{role} (transfer|bootstrap|handshake) failed(?!.*Aborted by)" for role in ("Prefill", "Decode"))),
    started=AnyOf("The server is fired up"),
    busy=AnyOf("(Prefill|Decode) batch"),
    idle=AnyOf("^Session .* failed", "^Received sigquit"),
    stopping=AnyOf("SIGTERM received", "^Shutting down$"),
    leaving=AnyOf("kill_process_tree called"),
    fixes=(
        (
            "num_max_dispatch_tokens_per_rank",
            "raise SGLANG_DEEPEP_NUM_MAX_DISPATCH_TOKENS_PER_RANK, "
            "or lower cuda-graph-max-bs and max-running-requests until a rank's batch fits it.",
        ),
        ("memory capacity is unbalanced", "free the GPUs of other programs."),
        ("Not enough (GPU )?memory|leave no GPU memory", "raise mem-fraction-static, or use more GPUs."),
        (f"Capture .{{0,30}}graph failed.*{OUT_OF_MEMORY}", "lower mem-fraction-static or cuda-graph-max-bs."),
        (OUT_OF_MEMORY, "lower mem-fraction-static, chunked-prefill-size or max-running-requests, or use more GPUs."),
        ("greater than the derived context_length", "lower context-length to the model's limit."),
        ("(Page size|KV cache dtype) mismatch", "give prefill and decode the same page-size and kv-cache-dtype."),
        ("NOT support PD different TP sizes", "give prefill and decode the same tp."),
        (
            f"(bootstrap|handshake) failed.*{NO_CONNECTION}",
            "let decode reach prefill's bootstrap port: check network.interface and the firewall.",
        ),
        (f"transfer failed.*({FABRIC})", "check disaggregation-ib-device and the fabric between the nodes."),
        ("^Scheduler watchdog", "raise watchdog-timeout if a batch may take that long, as while kernels compile."),
        (r"exit code:? -9\b", "find what killed it: dmesg shows the kernel's out-of-memory killer."),
    ),
)
