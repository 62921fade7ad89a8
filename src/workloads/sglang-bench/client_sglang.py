"""SGLang's client. Its file has no request's time of sending, so the requests come from the hook alone."""

from runner.client_vllm import read

__all__ = ["HOOK", "read"]

HOOK = "rigsmith_sglang"
