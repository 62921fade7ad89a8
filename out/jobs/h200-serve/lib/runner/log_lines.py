"""Turns a log's text into plain lines, and takes a logger's prefix off each."""

import re
from typing import NamedTuple

# Colours, control characters, and the blocks that a progress bar is drawn with.
NOISE = re.compile("\x1b(?:\\[[0-9;?]*[A-Za-z])?|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2580-\u259f\ufeff]")
# Another process may write behind a progress bar, which ends no line.
BAR_END = re.compile(r" \[[0-9:]+<[^]\n]{0,80}\]")

PROCESSES = re.compile(r"(?:(?:\([^()]* pid=[^()]*\)|\[rank\d+\]:) ?)*")
STAMP = re.compile(r"\[(\d{4}-\d\d-\d\d \d\d:\d\d:[^]]*)\](?: |$)")
TRACING = re.compile(r"\d{4}-\d\d-\d\dT\S+ +([A-Z]+) (\S+): ")
LEVEL = re.compile(r"(DEBUG|INFO|WARNING|ERROR|CRITICAL)(?: \d[^[]{0,30} \[([^]]*)\] ?|[ :] *)")
IN_GROUP = re.compile(r"(?:  ){1,2}\| ")


class Line(NamedTuple):
    process: str
    # Only a line that a logger began has a level or a source.
    level: str
    source: str
    text: str


def plain_lines(text: str) -> list[str]:
    """Each state of a progress bar is a line. Empty lines and the command line are left out."""
    text = BAR_END.sub("\n", NOISE.sub("", text)).replace("\t", " ").replace("\r", "\n")
    return [line for line in map(str.rstrip, text.split("\n")) if line and not line.startswith("$ ")]


def split(line: str) -> Line:
    """Knows these prefixes:

    (Worker pid=7) ERROR 01-05 09:30:00 [file.py:1] text
    [2026-01-05 09:30:00 TP1] text
    2026-01-05T09:30:00.000000Z  WARN file.function: text
    """
    text = PROCESSES.sub("", line, count=1)
    process, level, source = line[: len(line) - len(text)].strip(), "", ""
    if match := STAMP.match(text):
        source, text = match[1], text[match.end() :]
    elif match := TRACING.match(text):
        level, source, text = "WARNING" if match[1] == "WARN" else match[1], match[2], text[match.end() :]
    if match := LEVEL.match(text):
        level, source, text = match[1], match[2] or source, text[match.end() :]
    if match := IN_GROUP.match(text):
        text = text[match.end() :]
    return Line(process, level, source, text)
