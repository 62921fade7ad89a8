"""What a resumed run leaves out."""

from pathlib import Path


def passed_before(step: str) -> bool:
    """`step` is a result's name, or `eval`."""
    path = Path("resume.txt")
    return path.exists() and step in path.read_text().splitlines()[1:]
