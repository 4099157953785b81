"""Which files of a folder are the store's four note files.

A vault's own `Notes.md` is not `NOTES.md`, and on many disks the two cannot lie side by side, so
ours then gets a prefix. Another spelling is ours only in a store that has long used it.
"""

import os
from contextlib import suppress
from pathlib import Path

from context_agent.store import layout
from context_agent.store.sharing import was_store

AMONG_NAMESAKES = "namesakes"
"""A token among the store's versions: its folder's other spellings are its owner's documents."""


def note_files_in(root: Path) -> dict[str, str]:
    """For each note file, the name in the folder that is most like it, if there is one."""
    try:
        names = os.listdir(root)  # noqa: PTH208
    except OSError:  # reading a file then says what is wrong
        return {}
    alike = [(ours, name) for name in names if (ours := layout.note_file_like(name))]
    return dict(sorted(alike, key=lambda each: (layout.is_note_file(each[1]), each[1])))


def has_been_opened(root: Path) -> bool:
    """Whether the folder is a store already. A clone has no lock, but some title that we wrote."""
    for ours, name in note_files_in(root).items() if was_store(root) else ():
        with suppress(OSError), (root / name).open(errors="replace") as file:
            if file.readline(100).strip() == layout.default_text(ours).strip():
                return True
    return os.path.lexists(root / ".lock")
