"""What others may read of a store or a folder: all but its sessions, and the stores inside it."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from context_agent.store import layout
from context_agent.store.backends.read_only import ReadOnlyStorage
from context_agent.store.backends.storage import Stamp, Storage, Suffix

_SESSION_FILES = "|".join(map(re.escape, (layout.CHAT, layout.SUMMARY, layout.CHECKPOINT)))
_OF_A_SESSION = re.compile(rf"(.*?/){layout.SESSIONS}/[^/]+/(?:{_SESSION_FILES})", re.DOTALL)
_NOTE_FILES = [name.lower() for name in layout.NOTE_FILES]


class SharedStorage(ReadOnlyStorage):
    """Lists only what is shared, so that nothing private is ever read, let alone indexed."""

    def __init__(self, storage: Storage) -> None:
        super().__init__(storage)
        self._last: tuple[dict[str, Stamp], dict[str, Stamp]] = {}, {}
        """The last listing, and the part of it that is shared."""

    def list(
        self, folder: str = "", *, suffix: Suffix = "", hidden: bool = False
    ) -> dict[str, Stamp]:
        listed = super().list(folder, suffix=suffix, hidden=hidden)
        before, shared = self._last
        if listed != before:
            private = (f"{layout.SESSIONS}/", *_inner_stores(listed))
            shared = {
                path: stamp
                for path, stamp in listed.items()
                if not path.lower().startswith(private)
                and (shared.get(path) == stamp or not self._is_link_to_private(path))
            }
            self._last = listed, shared
        return shared

    def _is_link_to_private(self, path: str) -> bool:
        """A link may lead to a session, or into another store, under any name."""
        if not self.root or (real := Path(os.path.realpath(self.root / path))) == self.root / path:
            return False
        if real.is_relative_to(self.root / layout.SESSIONS):
            return True
        return any(
            is_store(folder) for folder in real.parents if not self.root.is_relative_to(folder)
        )


def is_store(folder: Path) -> bool:
    """Whether it has all of the note files, as every folder does that was opened as a store."""
    try:
        return set(_NOTE_FILES) <= {entry.name.lower() for entry in folder.iterdir()}
    except OSError:  # it is not there, or nothing can be read from it either
        return False


def _inner_stores(paths: Iterable[str]) -> set[str]:
    """The folders, lower-cased and with their `/`, that hold all note files or a session."""
    names = set(map(str.lower, paths))
    first, *others = _NOTE_FILES
    folders = (name.removesuffix(first) for name in names if name.endswith(f"/{first}"))
    found = {folder for folder in folders if all(folder + other in names for other in others)}
    return found | {match[1] for match in map(_OF_A_SESSION.fullmatch, names) if match}
