"""Finding a secret again where it is repeated without the name that gave it away."""

import re
from collections.abc import Iterator
from itertools import filterfalse, islice

from context_agent.patterns import lazy_pattern
from context_agent.store.secrets.values import REDACTED, has_only_names, is_placeholder, is_readable

_MOST_KEPT = 256
_LEAST_CHARS = 6
_LEAST_CHARS_WITHIN_A_WORD = 12
_LONGEST = 5000
_PARTS = lazy_pattern(r"[\w+/=-]{16,}+")
"""The keys of a list, or the lines of a private key."""
_LONG_NAME = lazy_pattern(
    r"[a-z]++(?:_(?:[a-z]++|\d[a-z]?)){2,}+|[A-Za-z]{0,12}(?:[A-Z][a-z]{2,}+){3,}+"
)
"""A name in code, which would be lost at every use if it were once taken for a secret."""
_UNLIKE_A_WORD = lazy_pattern(r"[^\W\d_]\d|\d{6}| ")


class SeenSecrets:
    """The latest secrets that were recognised. They are held in memory alone.

    One that could be an ordinary word is not kept: after `DB_PASSWORD=postgres`, the word
    "postgres" usually means the database.
    """

    def __init__(self) -> None:
        # A plain dict, copied before each pass, as a lock could be held across a fork.
        self._values: dict[str, None] = {}
        self._spared: set[str] = set()

    def add(self, secret: str) -> None:
        for value in _distinctive(secret):
            self._values.pop(value, None)
            self._values[value] = None
        if len(self._values) > _MOST_KEPT:
            for oldest in list(self._values.copy())[:-_MOST_KEPT]:
                self._values.pop(oldest, None)

    def spare(self, password: str) -> None:
        """The user wants this one remembered, so it stays wherever it is repeated."""
        self._spared.add(password)
        for value in _distinctive(password):
            self._values.pop(value, None)

    def is_spared(self, password: str) -> bool:
        return password in self._spared

    def clear(self) -> None:
        self._values.clear()
        self._spared.clear()

    def redact(self, text: str) -> str:
        found = [value for value in self._values.copy() if value in text]
        for value in sorted(found, key=len, reverse=True):
            if len(value) >= _LEAST_CHARS_WITHIN_A_WORD:
                text = text.replace(value, REDACTED)
            else:
                text = re.sub(rf"(?<![A-Za-z\d]){re.escape(value)}(?![A-Za-z\d])", REDACTED, text)
        return text


def _distinctive(secret: str) -> Iterator[str]:
    parts = (part[0] for part in islice(_PARTS.finditer(secret), _MOST_KEPT))
    for value in (*filterfalse(is_placeholder, parts), secret):
        is_usable = _LEAST_CHARS <= len(value) <= _LONGEST and value not in REDACTED
        is_unusual = _UNLIKE_A_WORD.search(value) or not _is_words(value)
        if is_usable and is_unusual and not _LONG_NAME.fullmatch(value):
            yield value


def _is_words(value: str) -> bool:
    if value.isalnum():
        return is_readable(value) or (value[1:].islower() and not value.isascii())
    return has_only_names(value)
