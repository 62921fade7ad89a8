"""Prints the cause in a seat's log: cause.py FILE [ended]. The input has a secret on each line, the longest first."""

import sys
from pathlib import Path

from runner.logs import find_cause, patterns_of


def main(log: str, state: str = "") -> None:
    secrets = sys.stdin.buffer.read().decode(errors="replace").split("\n")

    def hide(text: str) -> str:
        for secret in filter(None, secrets):
            text = text.replace(secret, "[hidden]")
        return text

    print(find_cause(Path(log), patterns_of("vllm"), hide, has_ended=state == "ended").words)


if __name__ == "__main__":
    main(*sys.argv[1:])
