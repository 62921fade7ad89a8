"""measure.py JOB_FOLDER RUNS [job]: runs a job, then its first workload as a shell loop over `vllm bench serve`.

It needs no Node.js, so a GPU machine can run it on a folder that was generated elsewhere. What RUNS already holds is
not run again, and `job` leaves the loop for a later call.
"""

import json
import os
import shlex
import signal
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

FIGURES = ("output_throughput", "median_tpot")

job, runs = Path(sys.argv[1]).absolute(), Path(sys.argv[2]).absolute()
plan = json.loads((job / "plan.json").read_text())
loop = runs / "loop"


def spelt(text):
    places = {plan["model"]["path"]: os.environ["MODEL_DIR"], "<run>": str(loop), "<node-0>": "127.0.0.1"}
    return places.get(text, text).replace("<interface>", "lo")


def run_loop():
    """The job's own engine and flags, with the client started anew for each point."""
    loop.mkdir(parents=True, exist_ok=True)
    (service,), workload = plan["services"], plan["benchmarks"][0]
    env = {**os.environ, **{name: spelt(value) for name, value in service["env"].items() if "<" not in spelt(value)}}
    with (loop / "log").open("w") as log:
        began = time.monotonic()
        engine = subprocess.Popen(map(spelt, service["argv"]), env=env, stdout=log, stderr=log, start_new_session=True)
        try:
            while not answers(service["ready"].replace("<node-0>", "127.0.0.1")):
                if engine.poll() is not None:
                    sys.exit(f"the loop's engine ended; see {log.name}")
                time.sleep(0.1)
            ready = time.monotonic()
            lines = [shlex.join(map(spelt, workload["argv"] + point["argv"])) for point in workload["points"]]
            subprocess.run(["bash", "-ec", "\n".join(lines)], stdout=log, stderr=log, check=True)
            (loop / "seconds").write_text(json.dumps({"boot": ready - began, "sweep": time.monotonic() - ready}))
        finally:
            os.killpg(engine.pid, signal.SIGKILL)


def answers(url):
    try:
        return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=5).status == 200
    except OSError:
        return False


def read(path):
    return json.loads(path.read_text())


if not (runs / plan["name"]).exists():
    subprocess.run([job / "run.sh"], env={**os.environ, "BENCHMARK_LOGS_DIR": str(runs)}, stdout=sys.stderr, check=True)
if not (loop / "seconds").exists() and sys.argv[3:] != ["job"]:
    run_loop()

(run,) = (runs / plan["name"]).iterdir()
phases = read(run / "status.json")["phaseSeconds"]
records = {w["name"]: [read(run / "points" / f"{p['name']}.json") for p in w["points"]] for w in plan["benchmarks"]}
# What lies between the points is held against every workload.
between = phases["benchmark"] - sum(record["seconds"] for own in records.values() for record in own)
times = {
    name: (between + sum(r["seconds"] for r in own), sum(r["endedAt"] - r["startedAt"] for r in own))
    for name, own in records.items()
}
print(f"The job's boot took {phases['boot']:.1f} s.")
results = []
if (loop / "seconds").exists():
    results = [read(loop / point["result"]) for point in plan["benchmarks"][0]["points"]]
    times["loop"] = read(loop / "seconds")["sweep"], sum(result["duration"] for result in results)
    print(f"The loop's, with warm caches, took {read(loop / 'seconds')['boot']:.1f} s.")

print(f"\n{'':10}{'sweep, s':>10}{'measuring, s':>14}{'share':>8}")
for name, (whole, measuring) in times.items():
    print(f"{name:10}{whole:10.1f}{measuring:14.1f}{measuring / whole:8.0%}")

print("\nAgainst the loop: output throughput and median TPOT. A precise point gives its steady figures.")
for at, result in enumerate(results):
    theirs = {"output_throughput": result["output_throughput"], "median_tpot": result["median_tpot_ms"] / 1000}
    cells = [f"concurrency {result['max_concurrency']:<5}"]
    for workload in plan["benchmarks"]:
        record = records[workload["name"]][at]
        ours = (("precision" in workload and record["steady"]) or record)["figures"]
        cells.append(f"{workload['name']} " + " ".join(f"{ours[name] / theirs[name] - 1:+6.1%}" for name in FIGURES))
    print("   ".join(cells))
