"""Proof that KV moved. Decode can compute a prompt for itself and still answer, so only the engines' counts tell."""

import json
import re
import time
from typing import Optional

from runner.causes import cause_in
from runner.failure import Failure
from runner.job import Job, Service
from runner.launcher import tell
from runner.logs import end_of
from runner.metrics import Counters, Reading
from runner.plan import Json


def prove(job: Job, counters: Counters, step: str, before: Reading, completed: int = 0) -> None:
    """What must hold after the first completion and after each step."""
    # An engine may count a transfer a moment after it has answered.
    for pause in (1, 0):
        now = counters.read(step)
        if transfers := transfers_in(job, now):
            tell("transfers", json.dumps(transfers))
        prove_transfers(job, now.since(before))
        for call in job.entry["proofs"]:
            job.call(call)
        failure = _unmoved(job, now, now.since(before), completed)
        if failure is None:
            return
        if not pause:
            raise failure
        time.sleep(pause)


def _is_split(job: Job) -> bool:
    return any(engine.role == "prefill" for engine in job.engines)


def transfers_in(job: Job, reading: Reading) -> Optional[Json]:
    if not _is_split(job) or reading.total("transfers") is None:
        return None
    keys = {"succeeded": "transfers", "failed": "failed_transfers", "bytes": "transferred_bytes"}
    return {key: reading.total(count) for key, count in keys.items()}


def prove_transfers(job: Job, gained: Reading) -> None:
    for engine, counts in gained.by_engine.items() if _is_split(job) else ():
        if counts.get("failed_transfers", 0) > 0:
            detail = f"it counts {counts['failed_transfers']:.0f} failed and {counts.get('transfers', 0):.0f} done"
            raise _failure(job, engine, detail + cause_in(job.plan, engine.name))


def _unmoved(job: Job, now: Reading, gained: Reading, completed: int) -> Optional[Failure]:
    if not _is_split(job):
        return None
    if now.total("transfers") is None or not gained.is_whole:
        job.warn_once("the engines' metrics do not say whether KV moves from prefill to decode")
        return None
    prefills_some = job.entry.get("prefillsSome")
    if prefills_some and job.phase == "routing":
        return None
    decodes = {engine: counts for engine, counts in gained.by_engine.items() if engine.role == "decode"}
    # The requests of the watch for stalls skip prefill, and ask for one token.
    answering = [engine for engine, c in decodes.items() if c.get("generated", 0) > c.get("finished", 0)]
    for engine in answering:
        if not prefills_some and decodes[engine].get("transfers") == 0 and gained.total("transfers", "decode"):
            return _failure(job, engine, "it answered requests and fetched no KV, though other engines did")
    were_answered = answering or (completed > 0 and gained.total("finished") != 0)
    if (now if prefills_some else gained).total("transfers") or not were_answered:
        return None
    return _failure(
        job,
        next((engine for engine in decodes if now.by_engine[engine].get("generated") != 0), job.engines[-1]),
        "requests were answered and no KV moved, so decode computed the prompts itself; "
        "check that the router and both roles use the same connector",
    )


def _failure(job: Job, engine: Service, detail: str) -> Failure:
    """Names the engines of the other role whose address is in this one's errors, else all of them."""
    errors = "\n".join(line for line in end_of(engine.log).splitlines() if "ERROR" in line)
    addresses = set(re.findall(r"\d+\.\d+\.\d+\.\d+", errors))
    peers = [peer for peer in job.engines if peer.role != engine.role]
    peers = [peer for peer in peers if peer.address.rpartition(":")[0] in addresses] or peers
    others = ", ".join(peer.name for peer in peers[:4]) + (f" and {len(peers) - 4} more" if len(peers) > 4 else "")
    source, target = (others, engine.name) if engine.role == "decode" else (engine.name, others)
    reason = f"the KV transfer from {source} to {target} failed: {detail}"
    return Failure(engine.name, reason, engine.name, engine.node)
