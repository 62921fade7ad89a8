"""Lays the runner out as a job's lib/ does, and makes loads for it to judge."""

import heapq
import random
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
sys.path[:0] = [str(ROOT / "templates"), str(ROOT / "templates/hook")]

import runner

runner.__path__ += sorted({str(path.parent) for path in (ROOT / "src").rglob("*.py")})

from runner.job import Service
from runner.metrics import Reading
from runner.points import Observation, Point
from runner.requests import Request
from runner.results import Result

ENGINE = Service("engine", 0, "127.0.0.1:1", "/health", "aggregated")


def point(prompts=80, concurrency=8, **workload):
    keys = {"client": "vllm", "isl": 100, "osl": 20, "randomRangeRatio": 0.8, "minCompletedShare": 0.95, "argv": []}
    planned = {"name": "p", "result": "p.json", "concurrency": concurrency, "prompts": prompts, "argv": []}
    return Point({**keys, **workload}, planned)


def load(count=80, concurrency=8, rate=None, ttft=0.1, tpot=0.01, noise=0.0, seed=1):
    """Requests of 100 tokens in and 20 out, through a server with a slot for each unit of concurrency."""
    draw, free, due, requests = random.Random(seed), [0.0] * concurrency, 0.0, []
    for _ in range(count):
        due += draw.expovariate(rate) if rate else 0
        sent = max(due, heapq.heappop(free))
        first = sent + ttft * draw.gauss(1, noise)
        end = first + 19 * tpot * draw.gauss(1, noise)
        heapq.heappush(free, end)
        requests.append(Request(due if rate else sent, sent, first, end, 100, 20))
    return requests


def observation(requests, is_hooked=True, **counts):
    """Of an honest client, and of engines that agree with it but for `counts`."""
    done = [request for request in requests if not request.error]
    seconds = max(request.end for request in requests)
    read, made = sum(r.input_tokens for r in done), sum(r.output_tokens for r in done)
    result = Result(len(done), len(requests), seconds, read, made, {"output_throughput": made / seconds})
    engines = {"finished": len(done), "prompt": read, "generated": made, "cache_queries": read, "cache_hits": 0}
    gained = Reading({ENGINE: {**engines, **counts}}, True)
    return Observation(result=result, requests=requests, is_hooked=is_hooked, gained=gained)
