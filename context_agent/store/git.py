"""The files that tell git what to leave out of a store and how to merge the rest.

Git runs no merge driver that a clone has not configured, so these use its built-in `union`, which
keeps both sides' lines. `json_records`, `line_tags` and `superseded` make that safe. Git itself is
never run, and no file that exists is changed.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from context_agent.caches import text_cache
from context_agent.errors import StoreError
from context_agent.store import layout
from context_agent.store.backends.folder.files import DRAFTS, opened
from context_agent.store.backends.storage import Storage

IGNORE, ATTRIBUTES = ".gitignore", ".gitattributes"
MERGED_NOTE_FILES = layout.NOTES, layout.TODO, layout.DECISIONS

_HEADER = "# Written by context-agent, which will not change it again.\n"
_FOLDERS = layout.HISTORY, layout.UNFINISHED
_LOOSE_FILES = "/.lock", "/.lock-queue", f"/{layout.PENDING_ERASURE}", DRAFTS
_MERGED = *MERGED_NOTE_FILES, layout.NOTE_ARCHIVE, layout.VERSIONS
_SESSION_RULES = "**/*.md merge=union -whitespace", "**/*.json merge=union"

ROOT_RULES = {IGNORE: _LOOSE_FILES, ATTRIBUTES: tuple(f"/{name} merge=union" for name in _MERGED)}
"""The rules for which a file in the store's top folder is the only place."""

_ROOT_FILES = {
    IGNORE: (*ROOT_RULES[IGNORE], *(f"/{folder}/" for folder in (".cache", *_FOLDERS))),
    ATTRIBUTES: (
        *ROOT_RULES[ATTRIBUTES],
        f"/{layout.IMPORT_LEDGER} merge=union",
        f"/{layout.INPUT_HISTORY} merge=union",  # in case it was committed before it was ignored
        *(f"/{layout.SESSIONS}/{rule}" for rule in _SESSION_RULES),
    ),
}
_FALLBACKS: dict[str, dict[str, tuple[str, ...]]] = {
    IGNORE: {f"{folder}/{IGNORE}": ("*",) for folder in _FOLDERS},
    ATTRIBUTES: {f"{layout.SESSIONS}/{ATTRIBUTES}": _SESSION_RULES},
}
"""What goes into our own folders where the file in the top folder is the user's."""


def is_in_repository(storage: Storage) -> bool:
    root = storage.root
    return bool(root and any(map(os.path.lexists, _places_of_repository(root))))


def add_git_files(storage: Storage) -> None:
    """Write those that are missing, also outside a repository, as `git init` may come later."""
    if not (root := storage.root):
        return
    # A write that matters reports the fault, and the next one tries this again.
    with suppress(StoreError, OSError):
        for path, rules in _wanted(root):
            if not os.path.lexists(root / path):
                storage.replace(path, (_HEADER + "\n".join(rules) + "\n").encode(), None)


@text_cache(maxsize=64)
def _places_of_repository(root: Path) -> list[str]:
    return [str(folder / ".git") for folder in (root, *root.parents)]


def _wanted(root: Path) -> Iterator[tuple[str, tuple[str, ...]]]:
    ours = _HEADER.strip().encode()
    for name, rules in _ROOT_FILES.items():
        if not os.path.isfile(path := f"{root}/{name}"):  # noqa: PTH113
            yield name, rules
            continue
        with opened(path, os.O_RDONLY) as file:
            start = os.read(file, len(ours))
        if start != ours:
            yield from _FALLBACKS[name].items()
