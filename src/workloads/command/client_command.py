"""A command of the user's own, which may write a result in the form of any built-in client, or none."""

from pathlib import Path
from typing import Optional

from runner import client_aiperf, client_vllm
from runner.results import Result, load

RESULT_IS_OPTIONAL = True


def read(path: Path, _sent: Optional[int] = None, _keep_lists: bool = True) -> Result:
    """The file is the user's own, and stays as it is."""
    if "aiperf_version" in load(path):
        return client_aiperf.read(path)
    return client_vllm.read(path, keep_lists=True)
