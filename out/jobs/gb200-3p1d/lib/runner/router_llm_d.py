"""What the runner knows of llm-d."""

import re
from typing import Optional

from runner import envoy
from runner.failure import Failure
from runner.job import Job, Service
from runner.metrics import samples
from runner.versions import start_of_log
from runner.web import fetch


def disaggregates(job: Job, metrics_port: str, share: str) -> None:
    """A router that leaves prefill out still answers, and would give a wrong benchmark without a sign."""
    # The first completion is too short for a decider that picks by length.
    if share != "all" and job.phase == "routing":
        return
    metrics = samples(fetch(job.address(f"127.0.0.1:{metrics_port}"), "/metrics").text)
    decisions = [(labels, n) for name, labels, n in metrics if re.fullmatch(r"llm_d_\w*disagg_decision_total", name)]
    decode_only = round(sum(count for labels, count in decisions if '"decode-only"' in labels))
    both = round(sum(count for labels, count in decisions if 'prefill-decode"' in labels))
    if decode_only and (share == "all" or not both):
        reason = f"requests were not disaggregated: {decode_only} went to decode only, and {both} through prefill"
        raise Failure("epp", reason, "epp")
    if not both:
        job.warn_once("EPP's metrics do not say whether requests go through prefill")


def version(_job: Job, service: Service) -> Optional[str]:
    if service.name == "envoy":
        return envoy.version(service)
    if not service.name.startswith(("epp", "pd-sidecar")):
        return None
    # Both log their build as they start.
    log, keys = start_of_log(service), ("build-ref|Built on", "commit-sha|From Git SHA")
    return " ".join(found[1] for key in keys if (found := re.search(f'"(?:{key})"[:=] *"([^"]+)', log)))
