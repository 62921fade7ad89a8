import random
import unittest
from statistics import median

import curves
from engine_model import measure, run_search, workload
from support import load, observation, point

from runner import bracket
from runner.judge import judge
from runner.points import Point
from runner.results import Result
from runner.search import Search

SLO = {"ttft": 1, "tpot": 0.012, "attainment": 0.95}


class Target(unittest.TestCase):
    def verdict(self, seen, **slo):
        record = judge(point(seen.result.requested, slo={**SLO, **slo}), seen)
        return record["slo"]["met"], record["slo"]["doubt"]

    def test_a_pass_is_sure_only_with_enough_requests(self):
        self.assertEqual(self.verdict(observation(load(400)), tpot=0.01), (True, None))
        self.assertEqual(self.verdict(observation(load(60))), (True, "short"))
        self.assertEqual(self.verdict(observation(load(400)), ttft=0.09), (False, None))

    def test_a_failed_request_misses(self):
        requests = [r._replace(error="503") if at % 25 == 0 else r for at, r in enumerate(load(1000))]
        record = judge(point(1000, slo={**SLO, "attainment": 0.99}), observation(requests))
        self.assertEqual((record["status"], record["slo"]["met"]), ("partial", False))
        self.assertAlmostEqual(record["figures"]["attainment"], 0.96, 2)
        self.assertAlmostEqual(record["figures"]["goodput"], 0.96 * 8 / 0.29, 0)

    def test_a_summary_decides_only_where_its_percentiles_do(self):
        for p90, p99, verdict in [(0.5, 0.9, (True, None)), (0.5, 2, (None, "edge")), (2, 3, (False, None))]:
            seen = observation(load(400), is_hooked=False)
            figures = {**seen.result.figures, "p90_ttft": p90, "p99_ttft": p99, "p99_tpot": 0.01}
            seen.requests, seen.result = None, Result(400, 400, seen.result.seconds, figures=figures)
            self.assertEqual(self.verdict(seen), verdict)

    def test_an_overload_ends_early_without_a_target(self):
        own = {"client": "vllm", "minCompletedShare": 0.95}
        for rate, ending in [(90, ("overloaded", "overload")), (20, ("ok", None))]:
            record = measure(Point(own, {"name": "p", "result": "p", "requestRate": rate, "prompts": 1500}), 1)
            self.assertEqual((record["status"], record["endedBy"]), ending)


class Bracket(unittest.TestCase):
    def test_it_needs_fewer_loads_than_bisection_on_measured_curves(self):
        counts, errors = curves.run("search", curves.OWN_CURVES, 30)
        plain, _ = curves.run("doubling from 4, then bisection", curves.OWN_CURVES, 30)
        self.assertLess(median(counts), min(7, median(plain)))
        self.assertLess(median(errors), 0.1)

    def test_a_pass_that_does_not_hold_is_followed_by_a_load_near_it(self):
        shares = [(40, 9), (20, 5), (10, 3), (5.3, 1.9), (4.8, 0.8), (4.8, 1.05)]
        trials = [bracket.Trial(tried, used < 1, {"ttft": used}) for tried, used in shares]
        self.assertGreater(bracket.next_load(bracket.Bounds("request-rate", 0.1, 99, 0.1, 40), trials), 4)

    def test_a_load_too_near_to_tell_is_followed_by_the_one_below_it(self):
        # As measured on an H100.
        shares = [(5.2, True, 0.29), (15.6, True, 0.45), (24.9, False, 1.09), (22.7, False, 0.91)]
        trials = [bracket.Trial(tried, met, {"tpot": used}) for tried, met, used in shares]
        self.assertEqual(bracket.next_load(bracket.Bounds("request-rate", 0.1, 99, 0.1, 5.2), trials), 20.7)

    def test_it_ends_within_its_bounds_whatever_the_points_say(self):
        draw = random.Random(1)
        for _ in range(400):
            over, least = draw.choice([("concurrency", 1), ("request-rate", 0.1)])
            bounds, trials = bracket.Bounds(over, least, 5000, draw.choice([0.01, 0.1, 1]), 8), []
            chance = draw.choice([0, 0.3, 0.7, 1])
            while tried := bracket.next_load(bounds, trials):
                self.assertTrue(least <= tried <= 5000 and len(trials) < 99, trials)
                met = draw.random() < chance
                trials.append(bracket.Trial(tried, met, {"ttft": draw.uniform(0, 1) + (not met)}))
            low, high = bracket.bracket(trials)
            if low and high:
                self.assertLessEqual(high.load, max(low.load * (1.0001 + bounds.within), low.load + least))
            else:
                self.assertEqual((low or high).load, 5000 if low else least)


class Searches(unittest.TestCase):
    def test_a_longer_run_at_the_rate_found_meets_the_target(self):
        own = workload(SLO)
        outcome = run_search(own, 1).outcome()
        self.assertEqual((outcome["state"], outcome["sure"]), ("finished", True))
        self.assertLessEqual(outcome["missed"], outcome["answer"] * 1.1001)
        longer = {"client": "vllm", "minCompletedShare": 0.95, "slo": SLO, "durationSeconds": 400}
        planned = {"name": "p", "result": "p", "requestRate": outcome["answer"], "prompts": 1}
        self.assertTrue(measure(Point(longer, planned), 2)["slo"]["met"])

    def test_nothing_or_everything_may_meet_the_target(self):
        for is_hooked in (True, False):
            for tpot, ends in [(0.001, (None, 1)), (1, (40, None))]:
                own = workload({**SLO, "tpot": tpot, "ttft": 9}, "concurrency", max=40)
                outcome = run_search(own, 1, is_hooked=is_hooked).outcome()
                self.assertEqual((outcome["state"], outcome["answer"], outcome["missed"]), ("finished", *ends))

    def test_an_overloads_queue_does_not_make_it_give_up(self):
        search = Search(workload(SLO, start=400))
        search.add(measure(search.next_point(), 1))
        self.assertGreater(search.records[0]["figures"]["median_e2el"], 15)
        self.assertLess(search.next_point(seconds_left=100).rate, 40)

    def test_it_stops_in_time_and_resumes(self):
        own = workload(SLO, "concurrency")
        first = run_search(own, 1, seconds=20)
        self.assertEqual(first.outcome()["state"], "out-of-time")
        self.assertLess(sum(record["seconds"] for record in first.records), 20)
        second = run_search(own, 1, earlier=first.records)
        self.assertEqual((second.outcome()["state"], second.outcome()["sure"]), ("finished", True))
        self.assertEqual(len({record["name"] for record in second.records}), len(second.records))
