import re

from log_support import CHAINED, LogTest, bare, dynamo, logged, recorded, traceback, under

ERROR, INFO = logged("ERROR"), logged("INFO")
ANSWERED = 'INFO:     "POST /v1/completions HTTP/1.1" 200 OK\n'
PROBED = '(APIServer pid=7) INFO:     "GET /metrics HTTP/1.1" 200 OK\n'
WORKER_DIED = under(ERROR, "Worker proc W died unexpectedly")
MINE = traceback("Oddity: mine")


class Recorded(LogTest):
    def test_also_in_colour_and_with_crlf(self):
        for name, cause in {
            "cache-too-small": "^fatal ValueError: To serve .* lower max-model-len",
            "core-killed": r"^fatal engine core exited unexpectedly\. To fix it",
            "follower-killed": "^fatal Worker proc VllmWorker-1 died.* dmesg",
            "peer-gone": "^echo RuntimeError: .*Connection reset by peer$",
            "handshake-fails": "^error NIXL transfer failure: handshake.*side channel",
            "healthy": "^stopped$",
        }.items():
            with self.subTest(name):
                log = recorded(name)
                self.matches(log, cause)
                coloured = re.sub(r"(?m)^\(.*?\)", "\x1b[0;36m\\g<0>\x1b[0;0m", log)
                self.matches("\ufeff\0" + coloured.replace("\n", " \r\n"), cause)


class Messages(LogTest):
    def test_an_error_that_has_no_known_name(self):
        self.gives(bare(*traceback("some.Oddity: the moon is wrong")), "error some.Oddity: the moon is wrong")

    def test_any_text_is_kept(self):
        self.gives(bare(*traceback("OSError: no /modèles/模型 \udcff")), "error OSError: no /modèles/模型 \ufffd")

    def test_several_lines(self):
        log = bare(*traceback("ValidationError: 1 validation error for Config", "size", "  must be even"))
        self.gives(log, "error ValidationError: 1 validation error for Config size must be even")

    def test_a_chain(self):
        log = bare(*traceback("KeyError: 'odd'"), "", CHAINED, "", *traceback("ValueError: no such model type"))
        self.gives(log, "error ValueError: no such model type (after KeyError: 'odd')")

    def test_a_chain_after_several_lines(self):
        link = "The above exception was the direct cause of the following exception:"
        log = bare(*traceback("HTTPError: 401", "Log in first."), link, *traceback("OSError: the model is gated"))
        self.gives(log, "error OSError: the model is gated (after HTTPError: 401)")

    def test_two_processes_write_at_once(self):
        self.gives("".join(f"{ERROR}{line}\n(Worker pid=8) busy\n" for line in MINE), "error Oddity: mine")

    def test_a_refused_flag(self):
        words = "vllm serve: error: unrecognized arguments: --odd"
        self.gives(bare("$ vllm serve --odd", "usage: vllm", words), f"error {words}")

    def test_a_refused_flag_with_further_lines(self):
        words = "vllm serve: error: argument -c: 1 validation error for Config"
        self.gives(bare(words, "mode", "  is odd"), f"error {words} mode is odd")

    def test_what_follows_is_no_part_of_it(self):
        self.gives(bare(*MINE, "leaked 3 objects", "  of one type"), "error Oddity: mine")

    def test_an_assertion_with_no_message_shows_its_code(self):
        log = bare(*traceback("    assert heads % 8 == 0", "           ^^^^^", "AssertionError"))
        self.gives(log, "error AssertionError: assert heads % 8 == 0")

    def test_behind_a_progress_bar(self):
        bar = "\rCapturing:  4%|#  | 2/51 [00:01<00:20,  2.00it/s]"
        self.gives(bar + under(ERROR, "EngineCore failed to start.", *MINE), "fatal Oddity: mine")

    def test_many_lines_with_a_prefix_on_each_or_on_none(self):
        failed, command = "RuntimeError: build failed:", "[1/2] cc " + "-I/include " * 150
        kernel = ("CompilationError: at 1:0:", "def kernel(", "^", "TypeError('no fp8')")
        for lines, cause in (
            ((failed, command, "FAILED: a.o", command, "a.cu(3): error: no"), f"{failed} ... a.cu(3): error: no"),
            ((failed, command, "/bin/sh: 1: cc: not found"), f"{failed} ... /bin/sh: 1: cc: not found"),
            (kernel, " ".join(kernel)),
        ):
            for prefix in ("", ERROR):
                self.gives(under(prefix, *traceback(*lines)), f"error {cause}")

    def test_a_secret_is_hidden_before_it_is_cut(self):
        secret = "open sesame " * 60
        log = bare(*traceback(f"OSError: bad key {secret}"))
        self.assertEqual(self.cause(log, hide=lambda text: text.replace(secret, "KEY")), "error OSError: bad key KEY")


class NoCause(LogTest):
    def test_a_warning_that_quotes_an_error(self):
        self.gives(under(logged("WARNING"), *traceback("ValueError: no tokenizer")), "")

    def test_an_error_that_the_engine_got_over(self):
        self.gives(under(ERROR, *traceback("ValueError: a bad request")) + ANSWERED, "")

    def test_a_prompt_that_quotes_a_death(self):
        self.gives(under(INFO, "prompt: Worker proc W died unexpectedly"), "")


class HarmlessLines(LogTest):
    def test_none_erases_an_error(self):
        stats = under(logged("INFO", "APIServer"), "Engine 000: Avg prompt throughput: 0.0 tokens/s")
        for later in (
            PROBED,
            ANSWERED.replace("v1/completions", "tokenize"),
            stats,
            under(logged("INFO", "APIServer"), "something else"),
        ):
            self.gives(under(logged("ERROR", "APIServer"), *MINE) + later * 3, "error Oddity: mine")

    def test_no_answer_brings_back_a_thread(self):
        died = bare("Exception in thread Thread-3 (send):", *MINE)
        self.gives(ANSWERED + died + ANSWERED, "error Oddity: mine")
        self.gives(died + ANSWERED, "")

    def test_an_error_that_the_boot_went_past_gives_way(self):
        log = under(ERROR, *traceback("ImportError: optional")) + under(INFO, "loading") + under(ERROR, *MINE)
        self.gives(log, "error Oddity: mine")


class Deaths(LogTest):
    def test_a_refused_request_is_not_why_the_core_died(self):
        log = bare(*traceback("ValueError: a bad request")) + under(dynamo("INFO"), "request completed request_id=1")
        self.matches(log + under(dynamo("WARNING"), "engine core exited unexpectedly"), "^fatal engine core exited")

    def test_a_server_stops_its_core_and_then_prints(self):
        log = under(logged("INFO", "APIServer"), "[shutdown] MPClient: start")
        log += under(INFO, "trigger received signal=SIGTERM") + WORKER_DIED
        for words, cause in (("ImportError: no", "error ImportError: no"), ("KeyboardInterrupt: ended", "stopped")):
            self.gives(log + under("(APIServer pid=7) ", *traceback(words)), cause)

    def test_an_abort_while_the_server_still_answers(self):
        log = bare("  what():  a bad address") + PROBED + ANSWERED + WORKER_DIED
        self.gives(log, "fatal what():  a bad address")

    def test_a_signal_that_ucx_caught(self):
        self.matches(bare("[node:7:0:7] Caught signal 7 (Bus error)") + WORKER_DIED, "^fatal .*Bus error")

    def test_an_abort_after_waiting_for_a_peer(self):
        log = bare("  what():  collective operation timeout", "Fatal Python error: Aborted") + WORKER_DIED
        self.gives(log + under(ERROR, *traceback("OSError: closed")), "echo what():  collective operation timeout")

    def test_a_killed_worker_whose_peer_noticed_first(self):
        log = under(logged("ERROR", "Worker"), *traceback("OSError: Broken pipe")) + WORKER_DIED
        self.matches(log, "^fatal Worker proc W died")

    def test_a_killed_core_after_a_request_that_failed(self):
        log = under(logged("ERROR", "APIServer"), *traceback("KeyError: 'role'"))
        log += "(APIServer pid=7) WARNING 01-05 09:30:01 [other.py:1] engine core exited unexpectedly\n"
        self.matches(log, "^fatal engine core exited")

    def test_one_of_several_api_servers(self):
        self.matches(under(ERROR, "Process ApiServer_1 (PID: 9) died with exit code -9"), "^fatal Process Api.* dmesg")

    def test_a_worker_under_ray(self):
        log = under(ERROR, "RayWorkerProc rank=[1, 2] died unexpectedly, so")
        self.matches(log, r"^fatal RayWorkerProc rank=\[1, 2\] died unexpectedly\. To fix")

    def test_a_worker_that_ends_while_it_boots(self):
        vague = traceback("Exception: WorkerProc initialization failed. See above for the root cause.")
        for lines, cause in (
            ([], r"^fatal WorkerProc initialization failed\. .* dmesg"),
            (MINE, "^fatal Oddity: mine$"),
            (traceback("OSError: Broken pipe"), "^echo OSError: Broken pipe$"),
        ):
            log = under(logged("ERROR", "Worker"), *lines) + under(ERROR, "EngineCore failed to start.", *vague)
            self.matches(log, cause)


class Libraries(LogTest):
    def test_their_reason_joins_the_error_that_follows_at_once(self):
        raised = under(ERROR, *traceback("Oddity: code 3"))
        for prefix, reason in (
            ("[1.5] [node:7 :0]  file.c:1 ", "UCX  ERROR no transport"),
            ("node:7:8 [0] file.cc:1 ", "NCCL WARN no room in /dev/shm"),
            ("file.cu:1: thread: [0,0,0] ", "Assertion `i < n` failed."),
            ("E0105 09:30:00.000000 7 file.cpp:1] ", "no such device"),
        ):
            printed = under(prefix, reason)
            self.gives(printed + raised, f"error Oddity: code 3 (after {reason})")
            self.gives(printed + under(INFO, "loaded") + raised, "error Oddity: code 3")
            self.gives(printed, "")
            self.assertEqual(self.cause(printed, has_ended=True), f"error {reason}")

    def test_it_joins_a_bare_code_across_other_lines(self):
        log = bare("n:7:8 [0] a.cc:1 NCCL WARN no room") + under(INFO, "loaded")
        log += under(ERROR, *traceback("RuntimeError: NCCL error: unhandled system error " + "and so on " * 90))
        self.matches(log, r"\(after NCCL WARN no room\)$")

    def test_it_comes_before_a_death_and_takes_its_advice_away(self):
        reason = "DeepEP timeout check failed: rank = 1, thread = 0, value = 0"
        log = bare(reason) + under(INFO, "loaded") + WORKER_DIED
        self.gives(log, f"fatal {reason} (then Worker proc W died unexpectedly)")

    def test_it_joins_a_failed_transfer(self):
        log = bare("[1.5] [node:7 :0] a.c:1 UCX  ERROR bad address") + under(ERROR, "NIXL transfer failure: lost")
        self.gives(log, "error NIXL transfer failure: lost (after UCX  ERROR bad address)")

    def test_one_that_the_engine_got_over_is_not_why_it_died(self):
        log = bare("n:7:8 [0] a.cc:1 NCCL WARN no plugin") + ANSWERED + WORKER_DIED
        self.matches(log, r"^fatal Worker proc W died unexpectedly\. To fix")


class Advice(LogTest):
    def test_remote_code(self):
        self.matches(bare(*traceback("ValueError: The repository m contains custom code")), "trust-remote-code: true")

    def test_none_that_the_log_does_not_support(self):
        for log in (
            bare(*traceback("TypeError: got an unexpected keyword argument 'trust_remote_code'")),
            bare(*traceback("ray.exceptions.OutOfMemoryError: the node is out of memory")),
            under(ERROR, "NIXL transfer failure: handshake_failed", *traceback("AssertionError: block sizes differ")),
            under(ERROR, "NIXL transfer failure: transfer_failed"),
            under(ERROR, "Worker proc W died unexpectedly (exit code: 1), shutting down"),
        ):
            self.matches(log, "^(?!.*To fix)(error|fatal) ")


class LongLogs(LogTest):
    well = under(INFO, "all is well") * 20_000
    echoes = under(logged("ERROR", "APIServer"), *traceback("EngineDeadError: see above")) * 10_000

    def test_under_40_megabytes_of_what_it_set_off(self):
        log = self.well + recorded("worker-raises") + self.echoes * 13
        self.matches(log, "^fatal torch.OutOfMemoryError: CUDA out of memory")

    def test_an_error_that_is_not_called_fatal_after_one_that_passed(self):
        passed = under(ERROR, *MINE) + self.well + ANSWERED
        self.gives(passed + self.well + under(ERROR, *MINE) + self.echoes, "error Oddity: mine")
        self.gives(passed + self.well, "")

    def test_a_quoted_death_does_not_hide_the_real_one(self):
        log = under(INFO, "prompt: WorkerProc hit an exception.") + self.well + recorded("worker-raises") + self.echoes
        self.matches(log, "^fatal torch.OutOfMemoryError")

    def test_a_failed_transfer_among_answers(self):
        log = self.well + under(ERROR, "NIXL transfer failure: lost") + ANSWERED * 20_000
        self.gives(log, "error NIXL transfer failure: lost")
