"""What the engines, the routers and lm-eval bring to the runner."""

import json
import os
import tempfile
import threading
import unittest
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import support  # noqa: F401

from runner import engine_sglang, router_dynamo, router_native, scores
from runner.metrics import counts_in

JOB = SimpleNamespace(address=lambda planned: planned, engine=engine_sglang)


class Routers(unittest.TestCase):
    def serving(self, pages):
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response_only(200)
                self.end_headers()
                self.wfile.write(json.dumps(pages.get(self.path, {})).encode())

        server = HTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        return f"127.0.0.1:{server.server_port}"

    def test_dynamo_is_ready_once_all_workers_serve_the_model(self):
        prefill, backend = ({"component": name, "endpoint": "generate"} for name in ("prefill", "backend"))
        for instances, is_ready, lacking in [
            ([], True, "0 of 2 prefill workers and 0 of 1 others"),
            ([prefill, {**prefill, "endpoint": "clear_kv_blocks"}, backend], True, "1 of 2 prefill workers"),
            ([prefill, prefill, backend], False, "does not serve their model"),
            ([prefill, prefill, backend], True, "^$"),
        ]:
            pages = {"/v1/models": {"data": [{"id": "m"}]}, "/v1/models/m/ready": {"ready": is_ready}}
            address = self.serving({"/health": {"instances": instances}, **pages})
            self.assertRegex(router_dynamo.lacks_workers(JOB, "2", "1", "m", address), lacking)

    def test_a_native_router_is_not_ready_while_an_engine_is_unhealthy(self):
        address = self.serving({"/workers": {"workers": [{"is_healthy": True}, {"is_healthy": False}]}})
        self.assertEqual(router_native.lacks_engines(JOB, "1", address), "")
        self.assertIn("1 healthy engines of 2", router_native.lacks_engines(JOB, "2", address))


class Metrics(unittest.TestCase):
    def test_sglangs_transfers(self):
        name = "sglang:kv_transfer_total_mb_count"
        for text, count in [
            (f'# {name} 9\n{name}{{dp_rank="0"}} 2.0\n{name}{{model="a }} 5 b"}} 1e+00 1700000000\n', 3),
            ('sglang:swa_available_tokens{tp_rank="0"} 0.0\n', 0),
            (f"sglang:num_running_reqs 0.0\n{name} NaN\n", None),
        ]:
            self.assertEqual(counts_in(JOB, text).get("transfers"), count)


RESULTS = {
    "gsm8k": {
        "alias": "gsm8k",
        "exact_match,strict-match": 0.899,
        "exact_match_stderr,strict-match": 0.008,
        "exact_match,flexible-extract": 0.95,
    },
    "mmlu": {"acc_stderr,none": "N/A", "acc,none": 1},
    "mmlu_law": {"alias": " - law", "acc,none": 5e-7},
    "heading": {" ": " ", "alias": "heading"},
    "broken": {"acc,none": float("nan")},
}


class Scores(unittest.TestCase):
    def judged(self, results, least, metric, *tasks):
        with tempfile.TemporaryDirectory() as folder, mock.patch.object(scores, "say"):
            Path(folder, "eval/m").mkdir(parents=True)
            Path(folder, "eval/m/results_1.json").write_text(json.dumps({"results": results}))
            before = Path.cwd()
            os.chdir(folder)
            try:
                return ": ".join(scores.judge({"minScore": least, "metric": metric, "tasks": tasks}))
            finally:
                os.chdir(before)

    def test_the_minimum_the_metric_and_the_tasks(self):
        for arguments, verdict in [
            ((0.899, "", "gsm8k", "mmlu"), "^passed"),
            ((0.9, "", "mmlu", "gsm8k"), "below-minimum: gsm8k scored 0.899 in exact_match,strict-match, and .* 0.9"),
            ((0.9, "exact_match,flexible-extract", "gsm8k"), "^passed"),
            ((1, "acc", "mmlu"), "^passed"),
            ((0.1, "", "mmlu_law"), "below-minimum: mmlu_law scored 5e-07"),
            ((0.1, "acc", "gsm8k"), "failed: gave gsm8k no score named acc"),
            ((0.1, "", "broken"), "failed: gave broken no score"),
            ((0.9, "", "a-tag"), "gsm8k scored 0.899"),
        ]:
            self.assertRegex(self.judged(RESULTS, *arguments), verdict)

    def test_no_scores_do_not_pass(self):
        self.assertIn("wrote no scores", self.judged(None, 0.9, "", "gsm8k"))
