"""Keeping stores apart: what counts as one, and what others may read of a source."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from context_agent.patterns import lazy_pattern
from context_agent.store import layout
from context_agent.store.backends.folder.listing import list_files
from context_agent.store.backends.read_only import ReadOnlyStorage
from context_agent.store.backends.storage import Changes, Stamp, Suffix
from context_agent.store.links import LinkResolver

_SESSION_FILES = layout.CHAT, layout.SUMMARY, layout.CHECKPOINT
_OF_A_SESSION = lazy_pattern(
    rf"(.*?/){layout.SESSIONS}/[^/]+/(?:{'|'.join(map(re.escape, _SESSION_FILES))})", re.DOTALL
)
_NOTE_FILES = [name.lower() for name in layout.NOTE_FILES]
_PRIVATE_FOLDERS = layout.SESSIONS, layout.HISTORY, layout.UNFINISHED, ".cache"

_Listing = dict[str, Stamp]


class _Cursor(NamedTuple):
    inner: object
    signs: frozenset[str]
    """The files, shared or not, that show where a store lies."""
    private: tuple[str, ...]


class SharedStorage(ReadOnlyStorage):
    """Lists only what is shared, so that nothing private is ever read, let alone indexed."""

    def read(self, path: str) -> bytes | None:
        """The note files are read by name. The ignore file only hides, so it may lie anywhere."""
        if path != layout.IGNORE and self.root and self._is_private(_real(self.root, path), path):
            return None
        return super().read(path)

    def list(self, folder: str = "", *, suffix: Suffix = "", hidden: bool = False) -> _Listing:
        listed = super().list(folder, suffix=suffix, hidden=hidden)
        return self._shared(listed, self._private_folders(listed))

    def changes(self, since: object = None) -> Changes:
        known = since if isinstance(since, _Cursor) else _Cursor(None, frozenset(), ())
        stamps, is_full, inner = super().changes(known.inner)
        if not (stamps or is_full):
            return Changes({}, is_full, known._replace(inner=inner))
        signs = frozenset(
            path for path, stamp in stamps.items() if stamp and is_sign_of_store(path)
        )
        if not is_full:
            signs |= known.signs.difference(stamps)
        private = self._private_folders(signs) if is_full or signs != known.signs else known.private
        if private != known.private and not is_full:
            return self.changes()
        gone = {} if is_full else dict.fromkeys(stamps)
        shared = {**gone, **self._shared(stamps, private)}
        return Changes(shared, is_full, _Cursor(inner, signs, private))

    def _private_folders(self, paths: Iterable[str]) -> tuple[str, ...]:
        sessions = [f"{layout.SESSIONS}/"] if not self.root or was_store(self.root) else []
        return (*sorted(_inner_stores(paths)), *sessions)

    def _shared(self, stamps: Mapping[str, Stamp | None], private: tuple[str, ...]) -> _Listing:
        links = LinkResolver(self.root) if self.root and stamps else None
        return {
            path: stamp
            for path, stamp in stamps.items()
            if stamp
            and not path.lower().startswith(private)
            and not (links and self._is_private(links.target(path), path))
        }

    def _is_private(self, real: Path | None, path: str) -> bool:
        """A link may lead out of the source, to a hidden file, a session or an inner store."""
        if not real or not (root := self.root) or real == root / path:
            return False
        if not real.is_relative_to(root) or private_folder_around(real):
            return True
        target = real.relative_to(root)
        is_hidden = any(name.startswith(".") for name in target.parts)
        return is_hidden or any(was_store(root / folder) for folder in target.parents[:-1])


def is_store(folder: Path) -> bool:
    """Whether it has all of the note files, as every folder does that was opened as a store."""
    return set(_NOTE_FILES) <= {entry.name.lower() for entry in _entries(folder)}


def was_store(folder: Path) -> bool:
    """Whether it is a store, or lacks a note file but has a session that shows it to be one."""
    return is_store(folder) or any(
        file.name.lower() in _SESSION_FILES
        for sessions in _entries(folder)
        if sessions.name.lower() == layout.SESSIONS
        for session in _entries(sessions)
        for file in _entries(session)
    )


def is_sign_of_store(path: str) -> bool:
    """Whether this file's coming or going can change which folders count as stores."""
    name = path.rpartition("/")[2].lower()
    return name in _NOTE_FILES or name in _SESSION_FILES


def private_folder_around(path: Path) -> Path | None:
    """The folder of a store's sessions, history or cache that this is, or lies in."""
    named = (each for each in (path, *path.parents) if each.name.lower() in _PRIVATE_FOLDERS)
    return next((each for each in named if was_store(each.parent)), None)


def store_inside(folder: Path) -> Path | None:
    """A store, at any depth, whose files a store in this folder would read as its own."""
    listed = list_files(str(folder), suffix=".md")
    inner = _inner_stores(listed)
    parents = (parent for path in listed for parent in Path(path).parents) if inner else ()
    return next((folder / each for each in parents if f"{each.as_posix().lower()}/" in inner), None)


def _entries(folder: Path) -> list[Path]:
    try:
        return list(folder.iterdir())
    except OSError:  # it is not there, or nothing can be read from it either
        return []


def _real(root: Path, path: str) -> Path:
    return Path(os.path.realpath(root / path))


def _inner_stores(paths: Iterable[str]) -> set[str]:
    """The folders, lower-cased and with their `/`, that hold all note files or a session."""
    names = set(map(str.lower, paths))
    first, *others = _NOTE_FILES
    folders = (name.removesuffix(first) for name in names if name.endswith(f"/{first}"))
    found = {folder for folder in folders if all(folder + other in names for other in others)}
    return found | {match[1] for match in map(_OF_A_SESSION.fullmatch, names) if match}
