"""Finds the first fault in a log's lines. It stands far above the end, under the errors that it set off."""

from collections import defaultdict
from typing import NamedTuple, Optional

from runner.log_lines import Line, split
from runner.log_patterns import (
    CRASH,
    GLOG_ERROR,
    KILLED,
    LAST_WORDS,
    NATIVE,
    NATIVE_CODE,
    NATIVE_FATAL,
    PEER_IS_GONE,
    SHUTDOWN,
    Patterns,
)
from runner.tracebacks import HEAD, Traceback

LONGEST = 480


class Cause(NamedTuple):
    """The kinds:

    fatal    the program said that this ends it
    error    it did not go on after this, or not well
    echo     it only suffered from another process's fault
    stopped  it was asked to end, and there are no words
    """

    kind: str = ""
    words: str = ""


def shorten(text: str, length: int = LONGEST) -> str:
    return text if len(text) <= length else text[: length - 3].rsplit(" ", 1)[0] + " ..."


def joined(words: str, link: str, other: str) -> str:
    """Neither part crowds the other out."""
    if not other or other.split(": ", 1)[-1] in words:
        return words
    other = shorten(other, max(LONGEST // 2, LONGEST - len(words) - 10))
    return f"{shorten(words, LONGEST - len(other) - 10)} ({link} {other})"


class Reader:
    """Processes write into one log at once, so each has its own traceback."""

    def __init__(self, patterns: Patterns) -> None:
        self._patterns = patterns
        self._tracebacks: dict[str, Traceback] = defaultdict(lambda: Traceback(patterns))
        # What a process has said of its next exception: `fatal`, `lasting`, or that it ends a `thread`.
        self._announced: dict[str, str] = {}
        self._ending = ""
        self._leaver: Optional[str] = None
        self._error_process: Optional[str] = None
        self._lasting_process: Optional[str] = None
        self._has_crashed = self._has_worked = False
        self._fatal = self._error = self._echo = self._vague = self._complaint = ""
        # An error after which the program went on, and one after which it also answered.
        self._passed = self._survived = ""
        # No answer brings back a thread that died while the engine served.
        self._thread_error = ""
        # A failure that lasts, the error behind it, and what the engine made of it.
        self._lasting = self._lasting_cause = self._lasting_reason = self._lasting_native = ""
        # A library's reason: since the last line of progress, since the last answer, and ever.
        self._native = self._passed_native = self._last_native = ""

    @property
    def is_done(self) -> bool:
        return bool(self._fatal or (self._ending and self._leaver is None))

    def read(self, text: str) -> None:
        line = split(text[:2000])
        if self._ending and line.process != self._leaver:
            return
        traceback = self._tracebacks[line.process]
        if traceback.stage == "raised":
            if traceback.takes(line):
                return
            self._weigh(line.process)
        if line.level in ("WARNING", "INFO", "DEBUG"):
            self._read_remark(line, traceback)
        elif line.text.endswith(HEAD):
            if self._patterns.fatal.find(line.text):
                self._announced[line.process] = "fatal"
            traceback.begin(line)
        elif traceback.stage in ("frames", "quoted"):
            self._read_native(line.text)
            traceback.read_frame(line)
        else:
            self._read_other(line, traceback)

    def end_messages(self) -> None:
        for process, traceback in list(self._tracebacks.items()):
            if traceback.stage == "raised":
                self._weigh(process)

    def cause(self, has_ended: bool) -> Cause:
        self.end_messages()
        lasting = self._lasting
        if lasting and self._lasting_cause:
            lasting = joined(lasting, "after", self._lasting_cause)
        else:
            lasting = joined(": ".join(filter(None, (lasting, self._lasting_reason))), "after", self._lasting_native)
        native = self._passed_native if NATIVE_FATAL.find(self._passed_native) else self._native if has_ended else ""
        by_rank = (
            Cause("fatal", self._fatal),
            Cause("error", self._error),
            Cause("error", "" if PEER_IS_GONE.find(lasting) or has_ended else lasting),
            Cause("echo", self._echo),
            Cause("error", self._vague and (self._passed or self._own_native() or self._survived)),
            Cause("echo", self._vague),
            Cause("error", lasting or joined(self._complaint, "after", self._complaint and self._native)),
            Cause("error", "" if self._ending else native or self._passed or self._thread_error),
        )
        return next((cause for cause in by_rank if cause.words), Cause("stopped" if self._ending == "stopped" else ""))

    def _own_native(self) -> str:
        """A library's reason that is not about a peer, and that the program did not get over."""
        native = self._native or (self._passed_native if NATIVE_FATAL.find(self._passed_native) else "")
        return "" if PEER_IS_GONE.find(native) else native

    def _weigh(self, process: str) -> None:
        patterns, traceback = self._patterns, self._tracebacks[process]
        words, origin, announced = traceback.message, traceback.origin, self._announced.pop(process, "")
        traceback.stage = traceback.origin = ""
        if origin and patterns.vague.find(words):
            words = origin
        elif not patterns.vague.find(origin):
            words = joined(words, "after", origin)
        if patterns.echo.find(words):
            self._echo = self._echo or words
            return
        if patterns.vague.find(words) or (announced != "fatal" and patterns.death.find(words)):
            if not self._ending:
                self._vague = self._vague or words
                self._read_death(process, f"{words} {traceback.message}")
            return
        words = joined(words, "after", self._passed_native if NATIVE_CODE.find(words) else self._native)
        if announced == "thread":
            self._thread_error = self._thread_error or words
        if announced == "fatal":
            self._fatal = self._fatal or words
        elif announced == "lasting":
            self._lasting_cause = self._lasting_cause or words
        elif not self._error and (not process or process != self._lasting_process):
            self._error, self._error_process = words, process

    def _read_remark(self, line: Line, traceback: Traceback) -> None:
        """A remark is never a cause by what it quotes, but it shows that the program went on, or began to end."""
        patterns, text = self._patterns, line.text
        # Some loggers mark only the first line of a traceback. Where all are marked, the next one undoes this.
        if text.endswith(HEAD):
            traceback.stage = "quoted"
        elif traceback.stage == "quoted":
            traceback.stage = ""
        if line.level == "WARNING":
            self._read_death(line.process, text)
        elif patterns.stopping.find(text):
            self.end_messages()
            self._ending = "stopped"
        elif patterns.leaving.find(text):
            # The signals that follow are its own, and its traceback comes last.
            self._leaver = line.process
        elif patterns.working.find(text):
            self._got_over()
        elif not patterns.idle.find(text) and not SHUTDOWN.find(text):
            is_same = bool(line.process) and line.process == self._error_process
            self._went_on(is_same or bool(patterns.busy.find(text)))
            if not line.process:
                self._complaint = ""

    def _went_on(self, is_same: bool) -> None:
        """`is_same` where it is known to be the process that had the error."""
        if not any(traceback.stage in ("frames", "raised") for traceback in self._tracebacks.values()):
            self._native = ""
        # The server answers for a while after a worker's crash.
        if is_same and not self._has_crashed:
            self.end_messages()
            self._passed = self._error or self._passed
            self._error, self._error_process, self._complaint, self._native = "", None, "", ""

    def _got_over(self) -> None:
        self._went_on(is_same=True)
        self._has_worked = True
        self._survived, self._passed, self._passed_native = self._passed or self._survived, "", self._native

    def _read_death(self, process: str, text: str) -> None:
        """Whatever is logged after a process has died follows from that."""
        notice = self._patterns.death.find(text)
        if not notice:
            return
        self.end_messages()
        native = self._own_native()
        if self._fatal or (self._echo and not native and self._patterns.lost.find(notice)):
            return
        if self._echo and self._has_crashed and not self._error:
            # It aborted because of a peer.
            self._ending, self._leaver = "died", None
        elif self._error and not (process and process == self._error_process):
            # An error of the process that lives to tell would be no cause.
            self._fatal = self._error
        elif KILLED.find(notice):
            self._fatal = joined(notice, "after", native)
        else:
            self._fatal = joined(native, "then", notice) if native else joined(notice, "after", self._passed_native)

    def _read_native(self, text: str) -> bool:
        glog = GLOG_ERROR.match(text)
        reason = (glog[1] if glog else "" if text.startswith("    ") else NATIVE.find(text)).strip()
        # The first of a burst is the reason, and the rest are its callers'.
        if reason and (not self._native or (NATIVE_FATAL.find(reason) and not NATIVE_FATAL.find(self._native))):
            self._native = self._last_native = reason
            if not NATIVE_FATAL.find(self._passed_native):
                self._passed_native = reason
        return bool(reason)

    def _read_lasting(self, line: Line, failure: str) -> None:
        reason = line.text.partition(" with exception ")[2]
        self._lasting_process = line.process
        if not reason:
            self._announced[line.process] = "lasting"
        if self._lasting:
            return
        self._lasting, self._lasting_reason, self._lasting_native = failure, reason, self._last_native
        if reason:
            self._lasting_cause = self._error or self._passed or self._passed_native

    def _read_other(self, line: Line, traceback: Traceback) -> None:
        """A line outside a traceback that is not known to be a remark."""
        patterns, text = self._patterns, line.text
        traceback.stage = "ignored" if text.startswith("Exception ignored ") else ""
        if traceback.stage or text.startswith(("    ", "  File ")):
            return
        self._read_death(line.process, text)
        if patterns.fatal.find(text):
            self._announced[line.process] = "fatal"
        elif self._has_worked and text.startswith("Exception in thread "):
            self._announced[line.process] = "thread"
        elif failure := patterns.lasting.find(text):
            self._read_lasting(line, failure)
        elif self._has_crashed and text == "Fatal Python error: Aborted":
            # Its words came first.
            return
        elif CRASH.find(text):
            traceback.message, self._has_crashed = text.lstrip(), True
            self._weigh(line.process)
        elif LAST_WORDS.find(text):
            traceback.begin_message(line)
        elif self._read_native(text):
            return
        elif line.level:
            self._complaint = self._complaint or ("" if patterns.vague.find(text) else text)
        elif patterns.stopping.find(text):
            self._ending = "stopped"
        elif patterns.working.find(text):
            self._got_over()
        elif line.source and not patterns.idle.find(text) and not SHUTDOWN.find(text):
            self._went_on(is_same=bool(patterns.busy.find(text)))
