import json
import tempfile
import unittest
from pathlib import Path

from support import observation, point

from runner import client_aiperf, client_command
from runner.judge import judge
from runner.results import BadResult

START = 1_800_000_000 * 10**9


def record(at, phase="profiling", error=None):
    times = {"request_start_ns": START + at * 10**8, "request_end_ns": START + at * 10**8 + 29 * 10**7}
    values = {
        "time_to_first_token": 100,
        "request_latency": 290,
        "input_sequence_length": 100,
        "output_sequence_length": 20,
    }
    metrics = {} if error else {name: {"value": value} for name, value in values.items()}
    return {"metadata": {**times, "benchmark_phase": phase}, "metrics": metrics, "error": error}


def summary(good, bad):
    means = {
        "request_count": good,
        "completed_request_count": good + bad,
        "total_isl": 100 * good,
        "total_osl": 20 * good,
        "request_throughput": good / 4,
        "output_token_throughput": 20 * good / 4,
        **({"error_request_count": bad} if bad else {}),
    }
    fields = {name: {"avg": mean} for name, mean in means.items()}
    return {**fields, "inter_token_latency": {"avg": 10, "p50": 9}, "aiperf_version": "0.13.0", "is_complete": True}


class Aiperf(unittest.TestCase):
    def written(self, good, bad=0, tail=""):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        own = Path(folder.name, "aiperf/p_rate0.5")
        own.mkdir(parents=True)
        errors = [record(at, error={"code": 500, "message": "busy"}) for at in range(bad)]
        records = [record(-5, "warmup"), *map(record, range(good)), *errors]
        (own / "profile_export.jsonl").write_text("".join(json.dumps(line) + "\n" for line in records) + tail)
        if good:
            (own / "profile_export_aiperf.json").write_text(json.dumps(summary(good, bad)))
        path = Path(folder.name, "p_rate0.5.json")
        client_aiperf.collect(path, lambda _: None)
        return path

    def judged(self, path, planned, **counts):
        result = client_aiperf.read(path)
        seen = observation(result.requests, is_hooked=False, **counts)
        seen.result = result
        return judge(planned, seen)

    def test_its_requests_are_the_runners_without_the_warm_up(self):
        result = client_aiperf.read(self.written(40))
        self.assertEqual((len(result.requests), result.started_at, result.seconds), (40, START / 1e9, 4))
        self.assertEqual([round(value, 6) for value in result.requests[3][:6]], [0.3, 0.3, 0.4, 0.59, 100, 20])

    def test_the_file_decides(self):
        self.assertEqual(self.judged(self.written(40), point(40))["status"], "ok")
        half = self.judged(self.written(20, 20), point(40))
        self.assertRegex(half["reason"], "only 20 of 40 requests completed.*first error was: 500 busy")
        self.assertIn("only 20 of 40", self.judged(self.written(20), point(40))["reason"])
        self.assertIn("the engines generated 120", self.judged(self.written(40), point(40), generated=120)["reason"])

    def test_conversations_have_as_many_requests_as_it_sent(self):
        replay = point(80, dataset={"format": "weka"})
        self.assertEqual(self.judged(self.written(40), replay)["status"], "ok")
        self.assertEqual(self.judged(self.written(20, 20), replay)["status"], "failed")

    def test_what_is_no_result_says_why(self):
        with self.assertRaisesRegex(BadResult, "8 of its requests failed; the first error was: 500 busy"):
            self.written(0, 8)
        with self.assertRaisesRegex(BadResult, "cut short"):
            client_aiperf.read(self.written(4, tail='{"metadata": {'))

    def test_a_command_may_write_its_summary_alone(self):
        path = self.written(20, 20)
        result = client_command.read(path.rename(path.with_name("own.json")))
        self.assertEqual((result.completed, result.requested, result.requests), (20, 40, None))
        self.assertEqual(result.figures["median_tpot"], 0.009)
