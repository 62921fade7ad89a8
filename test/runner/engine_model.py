"""An engine that batches continuously, and a client that the runner's rules end, on a clock of their own."""

import heapq
import math
import random
from collections import deque

from support import observation

from runner import stopping
from runner.judge import judge
from runner.requests import Request
from runner.search import Search

# Fitted to Llama-3.1-8B on an H200 with 1,024 tokens in and 128 out: about 33 requests a second at most.
STEP, EACH_SEQUENCE, EACH_PROMPT, PROMPTS_A_STEP, MOST_SEQUENCES, OSL = 0.005, 0.00006, 0.022, 8, 256, 128


def workload(slo, over="request-rate", **keys):
    mark = "rate" if over == "request-rate" else "c"
    words = f"{mark}<point.load><point.repeat>"
    point = {"name": f"p-{words}", "result": f"p_{words}.json", "argv": ["<point.seed>", "<point.prompts>", "<mine>"]}
    bounds = {"min": 0.1, "max": 10_000, "start": 5.2} if mark == "rate" else {"min": 1, "max": 16_384, "start": 32}
    least = 2 * math.ceil(1.96**2 * slo["attainment"] / (1 - slo["attainment"]))
    counts = {"pool": 500, "leastPrompts": least, "promptsPerConcurrency": 10, "warmupsPerConcurrency": 1}
    search = {"over": over, "within": 0.1, **bounds, **counts, "point": point, **keys}
    return {"client": "vllm", "minCompletedShare": 0.95, "slo": slo, "search": search, "argv": []}


def measure(point, seed, is_hooked=True):
    """Gives the point's record."""
    draw, rate = random.Random(seed), point.rate
    waiting, running, done = deque(), [], []
    now = look = 0.0
    due, step, sent, reason = 0.0, 0, 0, None
    most = (is_hooked and stopping.most_requests(point)) or point.prompts
    while (is_sending := not reason and sent < most) or waiting or running:
        if is_sending and rate and not waiting and not running:
            now = max(now, due)
        while not reason and sent < most and (due <= now if rate else sent - len(done) < point.concurrency):
            waiting.append(due if rate else now)
            due, sent = due + (draw.expovariate(rate) if rate else 0), sent + 1
        new = [waiting.popleft() for _ in range(min(len(waiting), PROMPTS_A_STEP, MOST_SEQUENCES - len(running)))]
        now += STEP + EACH_SEQUENCE * len(running) + EACH_PROMPT * len(new)
        step += 1
        for asked in new:
            heapq.heappush(running, (step + OSL - 1, asked, now))
        while running and running[0][0] <= step:
            _, asked, first = heapq.heappop(running)
            done.append(Request(asked, asked, first, now, 1024, OSL))
        if is_hooked and is_sending and now >= look:
            reason, look = stopping.reason_to_end(point, done, now), now * 1.1 + 0.5
    seen = observation(done, is_hooked)
    seen.sent, seen.ended_by = sent, reason
    return {**judge(point, seen), "seconds": now}


def run_search(own, seed, seconds=math.inf, earlier=(), is_hooked=True):
    search = Search(own)
    search.records += earlier
    while point := search.next_point(seconds):
        search.add(measure(point, f"{seed} {point.name}", is_hooked))
        seconds -= search.records[-1]["seconds"]
    return search
