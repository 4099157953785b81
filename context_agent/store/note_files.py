"""Which files of a folder are the store's four note files.

A vault's own `Notes.md` is not `NOTES.md`, and on many disks the two cannot lie side by side, so
ours then gets a prefix. Another spelling is ours only in a store that has long used it.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from context_agent.store import layout
from context_agent.store.sharing import was_store
from context_agent.store.versions import StoreVersion

AMONG_NAMESAKES = "namesakes"
"""A token among the store's versions: its folder's other spellings are its owner's documents."""


def name_in(root: Path, path: str, version: Callable[[], StoreVersion]) -> str:
    """The name that this note file has in the folder, or is to get."""
    if layout.is_note_file(name := _likest_names(root).get(path, path)):
        return name
    may_be_ours = path in layout.NOTE_FILES and AMONG_NAMESAKES not in version().tokens
    return name if may_be_ours and has_been_opened(root) else layout.OUR_PREFIX + path


def has_namesakes(root: Path) -> bool:
    return not all(map(layout.is_note_file, _likest_names(root).values()))


def _likest_names(root: Path) -> dict[str, str]:
    """For each note file, the name in the folder that is most like it, if there is one."""
    try:
        names = os.listdir(root)  # noqa: PTH208
    except OSError:  # reading a file then says what is wrong
        return {}
    alike = [(ours, name) for name in names if (ours := layout.note_file_like(name))]
    return dict(sorted(alike, key=lambda each: (layout.is_note_file(each[1]), each[1])))


def has_been_opened(root: Path) -> bool:
    """Whether the folder is a store already. A clone has no lock, but some title that we wrote."""
    for ours, name in _likest_names(root).items() if was_store(root) else ():
        with suppress(OSError), (root / name).open(errors="replace") as file:
            if file.readline(100).strip() == layout.default_text(ours).strip():
                return True
    return os.path.lexists(root / ".lock")
