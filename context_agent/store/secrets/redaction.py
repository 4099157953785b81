"""Replacing each secret in a text or a JSON value with a mark.

A secret is known by a vendor's prefix, by a fixed shape, or by the name that it is given. Talk
about keys and passwords is left alone. Every pattern takes time linear in the text.
"""

from collections.abc import Iterable
from typing import Any

from context_agent.store.formats.json_records import map_strings
from context_agent.store.secrets.assignments import named_secrets
from context_agent.store.secrets.echoes import SeenSecrets
from context_agent.store.secrets.literals import continuations
from context_agent.store.secrets.names import secrecy_of
from context_agent.store.secrets.shapes import placed_secrets, private_keys, vendor_keys
from context_agent.store.secrets.tables import column_secrets
from context_agent.store.secrets.told import is_asked_for, told_passwords
from context_agent.store.secrets.values import JUDGED_CHARS, REDACTED, is_secret
from context_agent.text.blobs import without_colours
from context_agent.text.sentences import Span

_FINDERS = private_keys, vendor_keys, placed_secrets, column_secrets, named_secrets, continuations
_SHORTEST_KEY = 20
_MOST_HARMLESS = 1000


class Redactor:
    """Replaces secrets, and from then on also their bare values, as when a reply repeats one."""

    def __init__(self) -> None:
        self._seen = SeenSecrets()
        self._harmless: set[int] = set()
        """The hashes of recent texts without a secret, as much of a prompt is in the next too."""

    def text(self, text: str, *, is_note: bool = False) -> str:
        """A password that a note tells in a sentence stays: it was put there to be remembered."""
        return self._seen.redact(self._recognised(text, is_note=is_note))

    def json(self, value: Any) -> Any:
        """A JSON value without its secrets. Its key can be what shows a string to be one."""
        return map_strings(self._recognised_in_json(value), self._seen.redact)

    def drop_seen(self) -> None:
        self._seen.clear()

    def _recognised(self, text: str, *, is_note: bool = False) -> str:
        is_name = len(text) < _SHORTEST_KEY and text.isidentifier()  # as are most keys in JSON
        if is_name or hash(text) in self._harmless:
            return text
        redacted = plain = without_colours(text, escaped=True)
        for finder in _FINDERS:
            redacted = self._replaced(redacted, finder(redacted))
        told = list(told_passwords(redacted))
        for start, end in told:
            if is_note or is_asked_for(redacted, start):
                self._seen.spare(redacted[start:end])
        in_passing = [(s, e) for s, e in told if not self._seen.is_spared(redacted[s:e])]
        if (redacted := self._replaced(redacted, in_passing)) != plain:
            return redacted
        if not told:
            if len(self._harmless) >= _MOST_HARMLESS:
                self._harmless.clear()
            self._harmless.add(hash(text))
        return text

    def _recognised_in_json(self, value: Any, name: str = "") -> Any:
        within = self._recognised_in_json
        if isinstance(value, dict):
            # In {"name": "DB_PASSWORD", "value": …}, the name stands beside its value.
            names = {"value": value.get("name") or value.get("key") or name}
            return {within(k): within(item, str(names.get(k, k))) for k, item in value.items()}
        if isinstance(value, list | tuple):
            return [within(item, name) for item in value]
        if not isinstance(value, str):
            return value
        if name.lower().endswith("authorization"):
            header = "Authorization: "
            return self._recognised(header + value).removeprefix(header)
        if is_secret(value, secrecy_of(name[-JUDGED_CHARS:])):
            return self._replaced(value, [(0, len(value))])
        return self._recognised(value)

    def _replaced(self, text: str, spans: Iterable[Span]) -> str:
        kept, place = [], 0
        for start, end in sorted(spans):
            start = max(start, place)  # an item of a list may hold a setting of its own
            if end <= start:
                continue
            self._seen.add(text[start:end])
            kept += [text[place:start], REDACTED]
            place = end
        return "".join(kept) + text[place:]


def redact(text: str) -> str:
    """A text without the secrets that can be recognised from it alone."""
    return Redactor().text(text)
