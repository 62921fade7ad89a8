"""Puts each question to its engine, in a fork of one import, and prints a line of JSON for each answer."""

from __future__ import annotations

import contextlib
import fcntl
import importlib.util
import json
import logging
import os
import re
import signal
import sys
import tempfile
import traceback
from functools import partial
from pathlib import Path
from typing import Any, Callable, NoReturn, TypedDict

from . import pretend
from .pretend import CannotTell, Gpu
from .verdict import ParserRefusal, verdict_on, words_of

MARK = "rigsmith-probe "
MODEL = "<model>"
UNKNOWN_MODEL = r"not recognize this architecture|Unrecognized model|architectures .* are not supported"
SECONDS_TO_IMPORT = 900
SECONDS_TO_ANSWER = 300
# A login node is shared.
MOST_WORKERS = 4

Answer = dict[str, Any]


class Suspect(TypedDict):
    """A flag of the recipe as a range of the command's words, or a variable as an empty range."""

    name: str
    start: int
    end: int


class Question(TypedDict):
    id: int
    program: str
    words: list[str]
    env: dict[str, str]
    gpu: Gpu
    config: dict[str, Any] | None
    modelPath: str
    # Why only the parser can be asked.
    limit: str | None
    suspects: list[Suspect]


def main(questions: list[Question], folder: str) -> None:
    answers = os.dup(1)
    os.dup2(2, 1)
    pretend.isolate(folder)

    def send(question: Question, answer: Answer) -> None:
        with open(Path(folder, "lock"), "w") as lock, open(answers, "w", closefd=False) as out:
            fcntl.flock(lock, fcntl.LOCK_EX)
            out.write(f"\n{MARK}{json.dumps({'id': question['id'], **answer})}\n")

    # Engines look at the GPU as they load, so each kind needs an import of its own.
    groups: dict[str, list[Question]] = {}
    for question in questions:
        groups.setdefault(json.dumps([question["program"], question["gpu"]]), []).append(question)
    with contextlib.suppress(Exception):
        pretend.load_before_gpu()
    for group in groups.values():
        os.waitpid(fork(partial(serve, group, send)), 0)


def fork(work: Callable[[], object]) -> int:
    if child := os.fork():
        return child
    try:
        work()
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(0)


def serve(questions: list[Question], send: Callable[[Question, Answer], None]) -> None:
    program = questions[0]["program"]
    package = program.partition(".")[0]
    try:
        signal.alarm(SECONDS_TO_IMPORT)
        if not importlib.util.find_spec(package):
            raise CannotTell(f"it has no package `{package}`")
        asker = pretend.load(f"{__package__}.ask_{package}")
        build = asker.prepare(program, questions[0]["gpu"])
        pretend.refuse_remote_code()
        signal.alarm(0)
    except (Exception, SystemExit) as error:
        traceback.print_exc()
        for question in questions:
            send(question, {"verdict": "unsure", "said": f"`{program}` does not load: {words_of(error)}"})
        return

    def work(share: list[Question]) -> None:
        for question in share:
            send(question, {**build, **answer_to(asker, question, question is not questions[-1])})

    # The first also loads what the engine imports late, which all the others then share.
    work(questions[:1])
    count = min(MOST_WORKERS, os.cpu_count() or 1)
    for child in [fork(partial(work, questions[1 + at :: count])) for at in range(count)]:
        os.waitpid(child, 0)


def answer_to(asker: Any, question: Question, has_more: bool) -> Answer:
    """Adds the recipe's flag that a refusal concerns: the one that it names, else one that it goes away with."""
    answer, imported = attempt(asker, question)
    named = named_in(answer.get("said", ""), question["suspects"])
    is_crash = answer["verdict"] == "crashed"
    must_search = bool(question["suspects"]) and (is_crash or (answer["verdict"] == "refused" and not named))
    if has_more or must_search:
        for name in imported:
            with contextlib.suppress(Exception):
                pretend.load(name)
    blamed = search(asker, question, answer, question["suspects"]) if must_search else next(iter(named), None)
    if is_crash:
        # With no setting to cause it, it may come of the pretence.
        answer["verdict"] = "refused" if blamed else "unsure"
    return {**answer, "blamed": blamed and blamed["name"]}


def named_in(said: str, suspects: list[Suspect]) -> list[Suspect]:
    patterns = [(rf"(?<!\w)(?<!\w-){re.sub('[^a-zA-Z0-9]', '[-_ ]', s['name'])}(?![\w-])", s) for s in suspects]
    found = [(match.start(), suspect) for pattern, suspect in patterns if (match := re.search(pattern, said))]
    return [suspect for _, suspect in sorted(found, key=lambda pair: pair[0])]


def search(asker: Any, question: Question, answer: Answer, suspects: list[Suspect]) -> Suspect | None:
    """Bisects for the setting with which the refusal first appears, as settings are added in order."""

    def is_refused(kept: int) -> bool:
        dropped = suspects[kept:]
        fewer = question.copy()
        fewer["words"] = [
            word for at, word in enumerate(question["words"]) if not any(s["start"] <= at < s["end"] for s in dropped)
        ]
        fewer["env"] = {name: text for name, text in question["env"].items() if all(s["name"] != name for s in dropped)}
        return bool(attempt(asker, fewer)[0].get("said") == answer["said"])

    if is_refused(0):
        return None
    low, high = 0, len(suspects)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if is_refused(middle) else (middle, high)
    return suspects[low]


def attempt(asker: Any, question: Question) -> tuple[Answer, list[str]]:
    """The answer, and the modules that it took. A fork keeps one command's variables and caches from the next."""
    reading, writing = os.pipe()

    def work() -> None:
        signal.alarm(SECONDS_TO_ANSWER)
        before = set(sys.modules)
        answer = judge(asker, question)
        with open(writing, "w") as pipe:
            json.dump([answer, [name for name in list(sys.modules) if name not in before]], pipe)

    child = fork(work)
    os.close(writing)
    with open(reading) as pipe:
        text = pipe.read()
    status = os.waitpid(child, 0)[1]
    if not text:
        ending = signal.Signals(os.WTERMSIG(status)).name if os.WIFSIGNALED(status) else "no answer"
        return {"verdict": "unsure", "said": f"its Python ended with {ending}"}, []
    answer, imported = json.loads(text)
    return answer, imported


def judge(asker: Any, question: Question) -> Answer:
    model = tempfile.mkdtemp()
    config = write_model(Path(model), question)
    words = [word.replace(MODEL, model) for word in question["words"]]
    os.environ.update({**question["env"], **pretend.fixed_variables})
    os.chdir(model)
    # Some refusals are a line in the log, and then an exit.
    logged: list[str] = []

    def refuse(_: object, message: str) -> NoReturn:
        raise ParserRefusal(message)

    def parsed() -> None:
        limit = question["limit"] or (config is None and "the recipe has no `model.config`")
        if limit:
            raise CannotTell(f"only its parser was asked, since {limit}")

    def note(*args: Any, **keywords: Any) -> logging.LogRecord:
        record = logging.LogRecord(*args, **keywords)
        if record.levelno >= logging.ERROR:
            logged.append(record.getMessage())
        return record

    pretend.load("argparse").ArgumentParser.error = refuse
    logging.setLogRecordFactory(note)
    pretend.kernels_called.clear()
    answer: Answer
    try:
        answer = {"verdict": "taken", "resolved": asker.resolve(question["program"], words, parsed)}
    except (Exception, SystemExit) as error:
        traceback.print_exc()
        verdict, said = verdict_on(error, words, model)
        if type(error) is SystemExit and logged:
            verdict, said = "refused", logged[-1]
        if "auto_map" in (config or {}) and re.search(UNKNOWN_MODEL, said):
            verdict, said = "unsure", "it needs the model's remote code, which the probe does not run"
        answer = {"verdict": verdict, "said": said}
    if pretend.kernels_called:
        answer.update(verdict="unsure", said=f"it asks `{pretend.kernels_called[0]}`, which needs a GPU")
    shown = json.dumps(question["modelPath"])[1:-1]
    return dict(json.loads(json.dumps(answer).replace(model, shown)))


def write_model(folder: Path, question: Question) -> dict[str, Any] | None:
    """Fills a folder with the model's settings: the recipe's, and those of the real folder if it is here."""
    found: dict[str, Any] = {}
    for name in ("config.json", "hf_quant_config.json", "generation_config.json"):
        with contextlib.suppress(OSError, ValueError):
            found[name] = json.loads(Path(question["modelPath"], name).read_bytes())
    if question["config"] is not None:
        found["config.json"] = question["config"]
    for name, settings in found.items():
        # Without `auto_map`, Transformers takes its own class for the model, if it has one.
        (folder / name).write_text(json.dumps({key: value for key, value in settings.items() if key != "auto_map"}))
    return found.get("config.json")
