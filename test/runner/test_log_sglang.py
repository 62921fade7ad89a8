from log_support import CHAINED, STAMPED, LogTest, bare, dynamo, traceback, under

HIT = under(STAMPED, "Scheduler hit an exception: Traceback (most recent call last):")
PROBES = under(STAMPED, "Prefill batch, #new-seq: 1", 'INFO:     10.0.0.1:9 - "GET /health HTTP/1.1" 200 OK')
LOST = "Rank 2 scheduler died during initialization (exit code: 255)"


def transfer_failed(reason):
    return under(STAMPED, f"Decode transfer failed for request rank=1 with exception {reason}")


class Sglang(LogTest):
    engine = "sglang"

    def test_prefixes(self):
        for log, cause in (
            (under(STAMPED, "ERROR:    port taken", "INFO:     Waiting for application shutdown."), "error port taken"),
            (under(STAMPED, "INFO:     Shutting down"), "stopped"),
            (under(dynamo("INFO"), "Received shutdown signal; unregistering"), "stopped"),
            (HIT + under(STAMPED.replace("TP1", "TP0"), "Memory: 3 GB") + bare("Oddity: mine"), "fatal Oddity: mine"),
            (under(dynamo("WARN"), "no luck: Traceback (most recent call last):") + bare("ValueError: no cupy"), ""),
            (under(dynamo("ERROR"), "no such worker") + under(dynamo("INFO"), "added a worker"), ""),
            (under(STAMPED, "Ignore import error when loading a model"), ""),
        ):
            self.gives(log, cause)

    def test_known_faults(self):
        self.matches(HIT + bare("RuntimeError: Not enough memory."), "memory. To fix it, raise mem-fraction-static")
        killed = under(STAMPED, "Subprocess scheduler_0 (pid=7) crashed with exit code -9. Cleaning up")
        self.matches(killed, "^fatal Subprocess scheduler_0 .* dmesg")

    def test_nvshmem_comes_before_the_schedulers_death(self):
        log = bare("a.cpp:1: non-zero status: 5 ibv_create_cq failed", "b.cu:2: non-zero status: 7 setup failed")
        log += under(STAMPED, "Load weight end.")
        log += bare(*traceback("EOFError"), CHAINED, *traceback(f"RuntimeError: {LOST}. If exit code is -9, see dmesg"))
        self.gives(log, f"fatal non-zero status: 5 ibv_create_cq failed (then {LOST})")

    def test_a_probe_does_not_erase_an_error(self):
        self.gives(bare(*traceback("Oddity: mine")) + PROBES, "error Oddity: mine")

    def test_a_failed_transfer_keeps_its_reason(self):
        log = bare(*traceback("Oddity: layers differ")) + transfer_failed("layers differ") + PROBES
        self.assertEqual(self.cause(log, has_ended=True), "error Decode transfer failed (after Oddity: layers differ)")
        self.gives(transfer_failed("layers differ") + PROBES, "error Decode transfer failed: layers differ")

    def test_an_aborted_request_does_not_take_its_place(self):
        log = transfer_failed("Aborted by AbortReq.") + transfer_failed("layers differ")
        self.gives(log, "error Decode transfer failed: layers differ")

    def test_the_fabric_is_blamed_only_by_its_own_words(self):
        glog, failed = "0105 09:30:00.000000 7 file.cpp:1] ", transfer_failed("the peer could be dead")
        self.gives(
            f"W{glog}Cannot find a buffer\n{failed}", "error Decode transfer failed (after Cannot find a buffer)"
        )
        self.matches(f"E{glog}transport retry counter exceeded\n{failed}", "counter exceeded.* the fabric")

    def test_a_failed_capture_is_about_memory_only_if_it_says_so(self):
        def capture(why):
            return HIT + under(
                STAMPED, f"Exception: Capture cuda graph failed: {why}", "Possible solutions:", "1. pray"
            )

        self.gives(capture("no kernel image"), "fatal Exception: Capture cuda graph failed: no kernel image")
        self.matches(capture("CUDA out of memory"), "lower mem-fraction-static or cuda-graph-max-bs.$")
        self.matches(capture("n <= num_max_dispatch_tokens_per_rank"), "raise SGLANG_DEEPEP_NUM_MAX_DISPATCH")
