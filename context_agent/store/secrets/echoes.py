"""Finding a secret again where it is repeated without the name that gave it away."""

import re
from collections.abc import Iterator
from itertools import islice

from context_agent.store.secrets.values import REDACTED, is_readable

_MOST_KEPT = 256
_LEAST_CHARS = 6
_LEAST_CHARS_WITHIN_A_WORD = 12
_LONGEST = 5000
_PARTS = re.compile(r"[\w+/=-]{16,}+")
"""The keys of a list, or the lines of a private key."""
_UNLIKE_A_WORD = re.compile(r"[^\W\d_]\d|\d{6}| ")


class SeenSecrets:
    """The latest secrets that were recognised. They are held in memory alone.

    One that could be an ordinary word is not kept: after `DB_PASSWORD=postgres`, the word
    "postgres" usually means the database.
    """

    def __init__(self) -> None:
        # A plain dict, copied before each pass, as a lock could be held across a fork.
        self._values: dict[str, None] = {}

    def add(self, secret: str) -> None:
        for value in _distinctive(secret):
            self._values.pop(value, None)
            self._values[value] = None
        if len(self._values) > _MOST_KEPT:
            for oldest in list(self._values.copy())[:-_MOST_KEPT]:
                self._values.pop(oldest, None)

    def clear(self) -> None:
        self._values.clear()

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
    for value in (*parts, secret):
        is_usable = _LEAST_CHARS <= len(value) <= _LONGEST and value not in REDACTED
        if is_usable and (_UNLIKE_A_WORD.search(value) or not _is_words(value)):
            yield value


def _is_words(value: str) -> bool:
    return is_readable(value) or (value.isalpha() and value[1:].islower() and not value.isascii())
