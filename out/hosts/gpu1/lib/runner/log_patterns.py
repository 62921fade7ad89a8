"""What a log's lines mean: in any program, and the shape of what an engine adds in its `logs_ENGINE.py`."""

import re
from collections.abc import Iterator
from typing import Optional


class AnyOf:
    """Regular expressions. They stay apart, since one that begins with plain text searches megabytes at once."""

    def __init__(self, *patterns: str) -> None:
        self._patterns = patterns
        self._joined = re.compile("|".join(patterns) or "(?!)")

    def __add__(self, other: "AnyOf") -> "AnyOf":
        return AnyOf(*self._patterns, *other._patterns)

    def find(self, text: str) -> str:
        """The first match, or nothing."""
        match = self._joined.search(text)
        return match[0] if match else ""

    def offsets(self, data: bytes) -> Iterator[int]:
        for pattern in self._patterns:
            yield from (match.start() for match in re.finditer(pattern.encode(), data, re.MULTILINE))


NOTHING = AnyOf()

# What a program prints when a peer went first.
PEER_IS_GONE = AnyOf(
    "Connection (reset|closed) by (remote )?peer",
    "Broken ?[Pp]ipe",
    "remote process exit",
    "ncclRemoteError",
    "collective operation timeout",
)
# A program's last words, without a traceback.
LAST_WORDS = AnyOf("^[^ :]+( [a-z]+)?: error: ", "^[A-Za-z_.]+(Error|Exception): ", r"\]\[critical\]")
# The line of a long message that says what is wrong, as a compiler's does.
DIAGNOSIS = AnyOf("([Ee]rror|fatal) *[:(]", "/(sh|ld): ")
# Where a message goes on to guess, whatever the fault was.
GUESSES = AnyOf("^Possible solutions", "^CUDA kernel errors might be", "^Search for `cuda", "^For debugging consider")
# No process lives on after these.
CRASH = AnyOf(
    "^(Fatal Python error: |panic: |fatal error: | *what\\(\\): |F[0-9]{4} )",
    "Segfault encountered",
    r"\] Caught signal [0-9]+ \(",
)
KILLED = AnyOf(r"exit code:? -9\b")

# A native library prints its reason itself, and Python then raises little more than a code.
# NVSHMEM, DeepEP and a kernel's assertion do not go on after theirs.
NATIVE_FATAL = AnyOf(
    "non-zero status: .*",
    "NVSHMEM (ERROR|API called before).*",
    "cuda failed with .*",
    r"\[GPU [0-9]+\] .*exiting.*",
    "DeepEP[^:]{0,40} (timeout|error).*",
    "Assertion failed: .*",
)
NATIVE = NATIVE_FATAL + AnyOf(
    "NCCL WARN.*", "UCX +ERROR.*", "Assertion `.*", "got completion with error.*", "nvshmem[a-z_]*:[0-9]+: .*"
)
# Mooncake and NIXL log through glog, and some of their errors at a lower level.
GLOG_ERROR = re.compile(r"(?:E|[IW](?=.*\] (?:Failed|Cannot|Unable)\b))\d{4} [^]]*\] (.*)")
# Python's errors that give only such a library's code.
NATIVE_CODE = AnyOf("NCCL error", "NIXL_ERR_", "(?i:nvshmem|mooncake|transfer ?engine).* failed", "launch failure")
# A library's words for a network that does not carry its traffic.
FABRIC = (
    "retry counter exceeded|[Nn]o (available|active|matched) (RNIC|device)|no .{0,30}transport|ibv_\\w+ failed"
    "|Failed to modify QP|[Dd]estination is unreachable|network device .* not available"
)
NO_CONNECTION = "(?i:timed out|timeout|refused|unreachable|no route|temporarily unavailable|could not fetch)"

# Only an answer with tokens shows that an engine works. Any other shows only that it lives.
PROBE = AnyOf('"(GET|HEAD|POST) [^"]*" ')
ANSWERED = AnyOf(
    '"POST [^"]*/(completions|generate|embeddings|responses|messages)[^"]*" 200', "request completed request_id"
)
SHUTDOWN = AnyOf('(?i:shut|exit|terminat|abort|clean|stop|finish)|" 5[0-9][0-9]')

COMMON_FIXES = (
    (
        "(contains|references) custom code|trust_remote_code ?= ?True|(?<!arguments: )--trust-remote-code",
        "read the code in the model's folder, then add trust-remote-code: true to args.",
    ),
    (
        "ibv_modify_qp failed",
        "check that NVSHMEM_HCA_LIST and NVSHMEM_IB_GID_INDEX name ports that reach each other.",
    ),
)


class Patterns:
    def __init__(
        self,
        *,
        fatal: AnyOf = NOTHING,
        died: AnyOf = NOTHING,
        lost: AnyOf = NOTHING,
        vague: AnyOf = NOTHING,
        waited: AnyOf = NOTHING,
        lasting: AnyOf = NOTHING,
        started: AnyOf = NOTHING,
        busy: AnyOf = NOTHING,
        idle: AnyOf = NOTHING,
        stopping: AnyOf = NOTHING,
        leaving: AnyOf = NOTHING,
        fixes: tuple[tuple[str, str], ...] = (),
    ) -> None:
        # The traceback that follows ends the engine.
        self.fatal = fatal
        # A process ended with no words of its own. One that is lost may have followed a peer.
        self.death, self.lost = died + lost, lost
        # Errors that only point to another.
        self.vague = vague + AnyOf("CancelledError", "KeyboardInterrupt", "SystemExit")
        # Errors of a process that waited for another, or lost it.
        self.echo = waited + PEER_IS_GONE
        # The engine lives on after these, but its requests fail. The line may go on `with exception REASON`.
        self.lasting = lasting
        # The engine got over whatever came before.
        self.working = started + ANSWERED
        # It went on, which a part of it may do while another has failed.
        self.busy = busy
        # It says this whatever its state.
        self.idle = idle + PROBE
        self.stopping = stopping + AnyOf("^Received shutdown signal")
        # A process begins to end the others.
        self.leaving = leaving
        # The first pattern that a cause matches gives its fix, so each must prove what its fix assumes.
        self.fixes = (*COMMON_FIXES, *fixes)

    def fix_for(self, cause: str) -> Optional[str]:
        return next((fix for pattern, fix in self.fixes if re.search(pattern, cause)), None)
