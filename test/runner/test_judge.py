import unittest

from support import load, observation, point

from runner.judge import judge
from runner.metrics import Reading


class Judge(unittest.TestCase):
    def assert_verdict(self, record, status, reason):
        self.assertEqual(record["status"], status, record["reason"])
        self.assertRegex(record["reason"], reason)

    def test_a_true_point_is_ok(self):
        record = judge(point(), observation(load()))
        self.assertEqual((record["status"], record["reason"], record["warnings"]), ("ok", None, []))
        self.assertAlmostEqual(record["steady"]["figures"]["output_throughput"], 8 * 20 / 0.29)
        self.assertEqual((record["figures"]["mean_isl"], record["engines"]["outputTokens"]), (100, 1600))

    def test_tokens_that_the_engines_did_not_make_fail_it(self):
        for is_hooked, generated in [(True, 1590), (False, 880)]:
            record = judge(point(), observation(load(), is_hooked, generated=generated))
            self.assert_verdict(
                record, "failed", f"counts 1,600 output tokens, and the engines generated {generated:,}"
            )

    def test_a_throughput_that_its_own_totals_do_not_back_fails_it(self):
        seen = observation(load(), is_hooked=False)
        seen.result.figures["output_throughput"] *= 2
        self.assert_verdict(judge(point(), seen), "failed", "counts 3,200 output tokens")

    def test_each_rate_is_held_against_the_engines(self):
        for name, true, said in [("total_token_throughput", 9600, "tokens"), ("request_throughput", 80, "requests")]:
            seen = observation(load(), is_hooked=False)
            seen.result.figures[name] = true / seen.result.seconds
            self.assertEqual(judge(point(), seen)["status"], "ok")
            seen.result.figures[name] *= 2
            self.assert_verdict(judge(point(), seen), "failed", f"comes to {2 * true:,} {said}")

    def test_a_duration_that_is_missing_or_longer_than_the_command_ran(self):
        seen = observation(load(), is_hooked=False)
        seen.ran_for, true = 4, seen.result
        seen.result = true._replace(seconds=None)
        self.assert_verdict(judge(point(client="command"), seen), "unmeasured", "no duration")
        seen.result = true._replace(seconds=2900, figures={"output_throughput": 1600 / 2900})
        self.assert_verdict(judge(point(client="command"), seen), "failed", "2,900 s, and the command ran for 4.0 s")

    def test_prompts_that_the_engines_did_not_read_fail_it(self):
        self.assert_verdict(judge(point(), observation(load(), prompt=4000)), "failed", "8,000 input tokens")

    def test_other_traffic_fails_it_and_a_warm_up_does_not(self):
        self.assert_verdict(judge(point(), observation(load(), generated=2000)), "failed", "served something else")
        self.assertEqual(judge(point(), observation(load(), False, generated=2000))["status"], "ok")

    def test_idle_engines_fail_it_with_or_without_a_result(self):
        seen = observation(load(), generated=2)
        seen.own_requests = 2
        self.assert_verdict(judge(point(), seen), "failed", "generated no token")
        seen.result = seen.requests = None
        self.assert_verdict(judge(point(), seen), "failed", "generated no token")

    def test_no_result_is_unmeasured_with_the_engines_counts(self):
        seen = observation(load(), is_hooked=False)
        seen.result = seen.requests = None
        self.assert_verdict(judge(point(), seen), "unmeasured", "answered 80 requests with 1600 tokens")

    def test_engines_without_counts_get_a_warning(self):
        seen = observation(load())
        seen.gained = Reading({}, False)
        self.assertIn("nothing backs", judge(point(), seen)["warnings"][0])

    def test_lost_requests(self):
        for lost, status, reason in [(4, "partial", "76 of 80"), (5, "failed", "only 75 of 80 .* 76 must.*: boom")]:
            requests = [r._replace(error="boom") if at < lost else r for at, r in enumerate(load())]
            self.assert_verdict(judge(point(), observation(requests)), status, reason)

    def test_a_rate_that_is_not_reached_shows_in_status_and_latency(self):
        requests = load(count=80, concurrency=1, rate=40, ttft=0.1, tpot=0.007)
        in_a_file = [r._replace(due=r.sent) for r in requests]
        for seen in (observation(requests), observation(in_a_file, is_hooked=False)):
            record = judge(point(concurrency=1, requestRate=40), seen)
            self.assert_verdict(record, "overloaded", "40 requests/s were asked for, and it reached 4.29 requests/s")
            self.assertGreater(record["figures"]["p99_ttft"], 16)
        summary = observation(requests, is_hooked=False)
        summary.requests = None
        self.assert_verdict(judge(point(requestRate=40), summary), "overloaded", "reached 4.2")

    def test_chance_is_no_shortfall(self):
        for seed in range(200):
            requests = load(count=16, concurrency=64, rate=2, noise=0.2, seed=seed)
            for is_hooked in (True, False):
                record = judge(point(16, 64, requestRate=2), observation(requests, is_hooked))
                self.assertEqual(record["status"], "ok", seed)

    def test_lengths_and_cache_hits_far_from_the_recipe(self):
        self.assert_verdict(judge(point(osl=64), observation(load())), "distorted", "answers had 20 .* 51 to 64")
        self.assert_verdict(judge(point(isl=50), observation(load())), "distorted", "prompts had 100")
        cached = observation(load(), cache_hits=4000)
        self.assert_verdict(judge(point(), cached), "distorted", "at least 50% .* shares none")
        self.assertEqual(judge(point(sharedPrefix=50), cached)["status"], "ok")
        self.assert_verdict(judge(point(sharedPrefix=20), cached), "distorted", "shares at most 25%")
