"""Keeping sessions apart on a file system that ignores case, as those of macOS and Windows do.

There, `sessions/alice` opens the folder `sessions/Alice`. The second id is refused, since a folder
under any other name would change the format. Where case counts, both are ordinary sessions.
"""

import os
from contextlib import suppress
from pathlib import Path
from unicodedata import normalize

from context_agent.errors import ArgumentError
from context_agent.store import layout


class SessionNames:
    """Refuses a path that would lead into the folder of a session with another id."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._probe = str(root / layout.SESSIONS.upper())
        self._listings: dict[Path, tuple[int, set[str]]] = {}

    def check(self, path: str) -> None:
        folder = layout.session_folder_of(path)
        if not folder or not os.path.lexists(self._probe):  # then case counts, or all is new
            return
        parts = folder.split("/")
        for depth in range(1, len(parts), 2):  # the session, and then each sub-agent's
            with suppress(FileNotFoundError, NotADirectoryError):
                self._check_name(self._root.joinpath(*parts[:depth]), parts[depth])

    def _check_name(self, parent: Path, name: str) -> None:
        # macOS may list an accent in another form than it was given, and that is the same id.
        wanted, changed = normalize("NFC", name), parent.stat().st_mtime_ns
        listed_at, names = self._listings.get(parent, (None, set()))
        if (listed_at == changed and wanted in names) or not (parent / name).exists():
            return
        entries = list(parent.iterdir())
        names = {normalize("NFC", entry.name) for entry in entries}
        self._listings[parent] = changed, names
        if wanted in names:
            return
        for entry in entries:
            if entry.exists() and entry.samefile(parent / name):
                raise ArgumentError(
                    f"session_id {name!r} would share the folder of the session {entry.name!r}, "
                    f"as this file system ignores case. Use {entry.name!r}, or another id."
                )
