"""Telling whether something that was read from a store may since have been cleared or erased.

The store keeps a random token for each file that was ever cleared or restored, and one for the last
erasure. Work that takes time notes the version first, and drops its result if a token has changed.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from context_agent.messages import new_id
from context_agent.store import layout

WHOLE_STORE = "*"
"""In place of a path: text was erased, which may have changed any file."""


class StoreVersion(NamedTuple):
    """A store's tokens at one moment. An ordinary write, such as an append, changes none."""

    tokens: Mapping[str, Any]

    @property
    def erasure(self) -> object:
        """A JSON value that changes whenever text is erased."""
        return self.tokens.get(WHOLE_STORE)

    def differs(self, other: "StoreVersion", *paths: str) -> bool:
        """Whether text was erased between the two, or one of these files cleared or restored."""
        keys = WHOLE_STORE, *map(_key, paths)
        return any(self.tokens.get(key) != other.tokens.get(key) for key in keys)

    def was_reset(self, path: str) -> bool:
        """Whether this file was ever cleared, deleted or restored."""
        return bool(self.tokens.get(_key(path)))

    def bumped(self, *paths: str) -> "StoreVersion":
        return StoreVersion({**self.tokens, **dict.fromkeys(map(_key, paths), new_id())})


def _key(path: str) -> str:
    """All files of a session share a token, which keeps the tokens few."""
    return layout.session_folder_of(path) or path.lower()
