"""InferenceX's client, which is judged on its summary."""

from runner.client_vllm import read

__all__ = ["read"]
