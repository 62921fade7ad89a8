"""Keeps the values of secret variables out of all that a run writes."""

import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from urllib.parse import quote

SECRET_NAME = re.compile(
    r"(?:(?<!IB_P)KEY|API_?KEYS|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|(?:^|_)(?:AUTH|PASS|PAT)|_PWD)"
    r"(?:_(?:\d+|READ|WRITE|R[OW]))?$",
    re.IGNORECASE,
)
# Letters and digits in one long word, as no path, host or setting is.
TOKEN_SHAPE = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w+=-]{16,}")
URL_LOGIN = re.compile(r"(?<=://)[^\s/@]+(?=@)")
# Hiding a value such as `1` or `EMPTY` would garble every message.
SHORTEST = 6


class Secrets:
    def __init__(self, environ: Mapping[str, str], named: Iterable[str] = (), expanded: Iterable[str] = ()) -> None:
        """`named` are secret whatever they hold, and `expanded` where their value looks it."""
        names = {*named, *filter(SECRET_NAME.search, environ)}
        names.update(name for name in expanded if TOKEN_SHAPE.fullmatch(environ.get(name, "")))
        self._names = names
        self._name_of = {
            form: name
            for name in sorted(names)
            for form in _forms(environ.get(name, ""))
            if len(form) >= SHORTEST and not (form.startswith("/") and "." in form and form.count("/") > 1)
        }

    def hide(self, text: str) -> str:
        """Puts `${NAME}` in the place of each value, and of a URL's login."""
        return URL_LOGIN.sub("<hidden>", self.hide_values(text))

    def hide_variable(self, name: str, value: str) -> str:
        """A secret's own value is hidden however short it is."""
        return "${" + name + "}" if value and (name in self._names or SECRET_NAME.search(name)) else self.hide(value)

    def hide_in_file(self, path: Path) -> None:
        text = path.read_bytes().decode(errors="surrogateescape")
        if (hidden := self.hide_values(text)) != text:
            path.write_bytes(hidden.encode(errors="surrogateescape"))

    def hide_values(self, text: str) -> str:
        for value in sorted(self._name_of, key=len, reverse=True):
            text = text.replace(value, "${" + self._name_of[value] + "}")
        return text


def _forms(value: str) -> set[str]:
    """As it is, and as JSON, Python, bash or a URL would print it."""
    escaped = {json.dumps(value)[1:-1], repr(value)[1:-1], value.replace("'", "'\\''"), quote(value, safe="")}
    return {value, *escaped, *value.splitlines()}
