import random
import unittest
from types import SimpleNamespace

import support  # noqa: F401

from rigsmith_prompts import laps, warm_ups


def rows(prefix=""):
    draw = random.Random(1)
    texts = (" ".join(f"{draw.getrandbits(20):x}" for _ in range(200)) for _ in range(8))
    return [SimpleNamespace(prompt=prefix + text, length=128, request_id=f"r{at}") for at, text in enumerate(texts)]


class Prompts(unittest.TestCase):
    def test_warm_ups_are_short_and_start_like_no_other_prompt(self):
        made = warm_ups(rows(), 20, "length")
        self.assertEqual({(row.length, row.request_id) for row in made}, {(16, None)})
        self.assertEqual(len({row.prompt[:12] for row in made + rows()}), 28)

    def test_laps_keep_the_length_and_the_shared_prefix_and_nothing_more(self):
        for prefix in ("", "a shared prefix " * 20):
            made = [row.prompt for lap in laps(rows(prefix), 200, 64) for row in lap]
            self.assertEqual(made[:8], [row.prompt for row in rows(prefix)])
            self.assertTrue(all(prompt.startswith(prefix) for prompt in made))
            self.assertEqual(len({prompt[: len(prefix) + 24] for prompt in made}), 200)
            self.assertTrue(all(0 <= len(made[at % 8]) - len(prompt) <= 6 for at, prompt in enumerate(made)))
