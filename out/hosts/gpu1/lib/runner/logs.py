"""Reads a log's cause and its end. Jobs and seats share it, so it knows neither."""

import importlib
import io
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, Callable

from runner.log_lines import plain_lines
from runner.log_patterns import NATIVE, AnyOf, Patterns
from runner.log_reader import Cause, Reader, shorten

Hide = Callable[[str], str]

KB = 1024
END_BYTES = 256 * KB
BLOCK_BYTES = 1024 * KB
ERRORS = NATIVE + AnyOf("Traceback \\(most", "Error: ", "Exception: ", "what\\(\\): ", "Fatal Python", "\nE[0-9]{4} ")
# Echoes differ only in their numbers and ids.
NUMBERS = b"0123456789abcdef"
MOST_PLACES = 12


def patterns_of(engine: str) -> Patterns:
    patterns: Patterns = importlib.import_module(f"runner.logs_{engine}").PATTERNS
    return patterns


def find_cause(path: Path, patterns: Patterns, hide: Hide = str, has_ended: bool = False) -> Cause:
    """`has_ended` where the program is known to be gone, so that a library's last words count."""
    reader = Reader(patterns)
    with _open(path) as file:
        for start, end in _spans(file, patterns):
            for line in plain_lines(hide(_text(file, start, end))):
                if not reader.is_done:
                    reader.read(line)
            reader.end_messages()
            if reader.is_done:
                break
    kind, words = reader.cause(has_ended)
    fix = patterns.fix_for(words)
    return Cause(kind, f"{shorten(words).removesuffix('.')}. To fix it, {fix}" if fix else shorten(words))


def end_of(path: Path) -> str:
    with _open(path) as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(0, size - END_BYTES))
        return file.read(END_BYTES).decode(errors="replace")


def last_lines(path: Path, hide: Hide = str) -> list[str]:
    return [line[:400] for line in plain_lines(hide(end_of(path)))[-20:]]


def _open(path: Path) -> BinaryIO:
    try:
        return path.open("rb")
    except OSError:
        return io.BytesIO()


def _text(file: BinaryIO, start: int, end: int) -> str:
    """From the first whole line to the end of the last."""
    file.seek(start)
    data = file.read(end - start) + file.readline(64 * KB)
    return (re.sub(b"^[^\r\n]*", b"", data, count=1) if start else data).decode(errors="replace")


def _spans(file: BinaryIO, patterns: Patterns) -> list[tuple[int, int]]:
    """The parts that are worth reading by the line. Each request in flight may add a traceback."""
    size = file.seek(0, os.SEEK_END)
    if size <= 2 * END_BYTES:
        return [(0, size)]
    deaths = _first_of_each(file, patterns.fatal + patterns.death, 0, size)
    spans = [(at - 64 * KB, at + 128 * KB) for at in deaths] + [(size - END_BYTES // 2, size)]
    places = _first_of_each(file, patterns.lasting, 0, size)
    for end in {min(deaths, default=size), size}:
        worked = _last(file, patterns.working, end)
        places += [worked, *_first_of_each(file, ERRORS, worked, end)]
    merged: list[tuple[int, int]] = []
    for start, end in sorted(spans + [(at - 32 * KB, at + 32 * KB) for at in places]):
        if merged and start <= merged[-1][1] + 64 * KB:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((max(0, start), end))
    return merged


def _blocks(file: BinaryIO, starts: range) -> Iterator[tuple[int, bytes]]:
    """They overlap, so that no line is lost between two."""
    for start in starts:
        file.seek(start)
        yield start, file.read(BLOCK_BYTES + KB)


def _first_of_each(file: BinaryIO, marks: AnyOf, start: int, end: int) -> list[int]:
    """Where each different text that begins with a mark first stands."""
    first: dict[bytes, int] = {}
    for base, block in _blocks(file, range(start, end, BLOCK_BYTES)):
        for at in sorted(marks.offsets(block)):
            first.setdefault(block[at : at + 80].strip().split(b"\n")[0].translate(None, NUMBERS)[:24], base + at)
            if len(first) == MOST_PLACES:
                return list(first.values())
    return list(first.values())


def _last(file: BinaryIO, marks: AnyOf, end: int) -> int:
    for base, block in _blocks(file, range(0, end, BLOCK_BYTES)[::-1]):
        offsets = [base + at for at in marks.offsets(block) if base + at < end]
        if offsets:
            return max(offsets)
    return 0
