"""More prompts from those that a client has made. Making each anew takes milliseconds, in which the GPUs would wait."""

import copy
import itertools
import os
from collections.abc import Iterator
from typing import Any

WARM_UP_TOKENS = 16
# Spreads the places at which the laps turn a prompt, so that no two fall together.
GOLDEN = 0.6180339887


def warm_ups(rows: list[Any], count: int, answer_length: str) -> list[Any]:
    """Each lacks its prompt's first few characters, and so shares no prefix with a measured one."""
    made = []
    for at, row in zip(range(count), itertools.cycle(reversed(rows))):
        cut = 4 * (1 + at // len(rows))
        short = {answer_length: min(WARM_UP_TOKENS, getattr(row, answer_length))}
        made.append(_with(row, prompt=row.prompt[cut:] or row.prompt if _is_plain(row.prompt) else row.prompt, **short))
    return made


def laps(rows: list[Any], most: int, size: int) -> Iterator[list[Any]]:
    """Lists of `size`: the rows, then the same with their words turned. A prefix that they share stays as it is."""
    shared = _shared_lengths([row.prompt for row in rows])
    endless = (
        _with(row, prompt=_turned(row.prompt, length, lap * GOLDEN % 1)) if lap else row
        for lap in itertools.count()
        for row, length in zip(rows, shared)
    )
    some = itertools.islice(endless, most)
    return iter(lambda: list(itertools.islice(some, size)), [])


def _is_plain(prompt: object) -> bool:
    """Text or token ids, and not a conversation."""
    return isinstance(prompt, str) or (isinstance(prompt, list) and all(isinstance(one, int) for one in prompt[:1]))


def _shared_lengths(prompts: list[Any]) -> list[int]:
    lengths = [0] * len(prompts)
    order = sorted((at for at, prompt in enumerate(prompts) if _is_plain(prompt)), key=prompts.__getitem__)
    for one, other in zip(order, order[1:]):
        length = len(os.path.commonprefix([prompts[one], prompts[other]]))
        # Two prompts that are all but the same share no prefix on purpose.
        if length < 0.98 * min(len(prompts[one]), len(prompts[other])):
            lengths[one], lengths[other] = max(lengths[one], length), max(lengths[other], length)
    return lengths


def _turned(prompt: Any, shared: int, share: float) -> Any:
    if not _is_plain(prompt):
        return prompt
    at = shared + max(1, int((len(prompt) - shared) * share))
    if not isinstance(prompt, str):
        return prompt[:shared] + prompt[at:] + prompt[shared:at]
    # Between words, and less a few characters, so that the new joint cannot make it longer than the context.
    space = prompt.find(" ", at, at + 16)
    at = at if space < 0 else space
    return prompt[:shared] + prompt[at:] + prompt[shared : max(shared, at - 6)]


def _with(row: Any, **fields: object) -> Any:
    row = copy.copy(row)
    # An engine refuses an id that is in flight.
    vars(row).update(fields, **({"request_id": None} if hasattr(row, "request_id") else {}))
    return row
