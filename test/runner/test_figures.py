import gzip
import json
import tempfile
import unittest
from pathlib import Path

from support import ROOT, load, point

from runner import client_command, client_vllm
from runner.figures import steady_part
from runner.results import BadResult
from runner.stopping import reason_to_end


class Case(unittest.TestCase):
    def file(self, content):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        path = Path(folder.name, "result.json")
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path


class SteadyPart(Case):
    def test_on_an_h200_it_leaves_out_the_opening_burst(self):
        for concurrency, whole, steady in [(4, 76, 53), (16, 338, 95), (64, 1277, 248), (256, 5261, 637)]:
            packed = ROOT / f"test/fixtures/h200-requests/b-c{concurrency}-r1.json.gz"
            result = client_vllm.read(self.file(gzip.decompress(packed.read_bytes())))
            figures = steady_part(result.requests).figures
            self.assertEqual([round(1000 * f["p99_ttft"]) for f in (result.figures, figures)], [whole, steady])
            self.assertAlmostEqual(
                figures["output_throughput"] / result.figures["output_throughput"], 1.015, delta=0.015
            )

    def test_one_wave_has_none(self):
        self.assertIsNone(steady_part(load(count=16, concurrency=16)))

    def test_the_uncertainty_holds_the_truth_about_95_times_in_100(self):
        held = 0
        for seed in range(200):
            steady = steady_part(load(count=160, noise=0.2, seed=seed))
            held += abs(steady.figures["median_tpot"] / 0.01 - 1) <= steady.uncertainty["median_tpot"]
        self.assertGreaterEqual(held, 180)
        self.assertNotIn("p99_ttft", steady.uncertainty)

    def test_precision_ends_a_calm_load_sooner_than_a_noisy_one(self):
        def seconds(noise):
            requests, precise = load(count=1000, noise=noise), point(1000, precision=0.02)
            return next(
                t / 4 for t in range(1, 200) if reason_to_end(precise, [r for r in requests if r.end <= t / 4], t / 4)
            )

        self.assertLessEqual(seconds(0.01), 1.5)
        self.assertGreater(seconds(0.2), 3)


class Results(Case):
    def test_what_is_no_result_is_refused(self):
        for content, reason in [
            ("", "is empty"),
            ("{}", "no `completed`"),
            ('{"error": "refused"}', "it says: refused"),
            ('{"run": {"completed": 80}}', "no `completed`"),
            ('{"completed": NaN}', "`completed` is NaN"),
            ('{"completed": true}', "`completed` is true"),
            ('{"completed": "80"}', '`completed` is "80"'),
            ('{"completed": 80, "output_throughput": NaN}', "`output_throughput` is NaN"),
            ('{"completed": 80, "median_ttft_ms": -1}', "`median_ttft_ms` is -1"),
            ('{"completed": 80, "dur', "cut short"),
            ("[80]", "not a JSON object"),
        ]:
            with self.assertRaisesRegex(BadResult, reason):
                client_command.read(self.file(content))

    def test_a_file_as_tools_save_it(self):
        text = '{"completed": 80, "request_rate": Infinity}'
        for content in [f"\ufeff{text}\r\n", f'{{"completed": 1}}\n{text}\n', text.encode("utf-16")]:
            self.assertEqual(client_command.read(self.file(content)).completed, 80)

    def test_the_result_keeps_its_keys_and_loses_the_text(self):
        lists = {"start_times": [5], "ttfts": [1], "itls": [[1, 1]], "input_lens": [9], "output_lens": [3]}
        path = self.file(json.dumps({"completed": 1, "own": "key", "generated_texts": ["hello"], **lists}))
        self.assertEqual(client_vllm.read(path).requests, [(0, 0, 1, 3, 9, 3, "")])
        self.assertEqual(json.loads(path.read_text()), {"completed": 1, "own": "key"})
