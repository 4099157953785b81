"""Listing a folder with change stamps.

A stamp holds the inode and its change time, so it also shows an edit that keeps the size and
restores the modification time. A folder's names are read again only when its own stamp changes.
"""

import os
import stat
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from context_agent.errors import warn
from context_agent.store.backends.folder.files import opened
from context_agent.store.backends.storage import Stamp, Suffix

_NEVER_LISTED = frozenset({".cache", ".lock", ".lock-queue", ".git"})
_SECOND = 1_000_000_000

_Names = tuple[list[str], list[str]]
"""The paths of a folder's files and of its sub-folders."""


def stamp_of(status: os.stat_result) -> Stamp:
    """File times advance in ticks, and a second edit within one would leave them as they are.
    Until the tick is over, the stamp is made to equal no other."""
    stamp = (status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)
    return (*stamp, time.time_ns()) if is_within_tick(stamp[2]) else stamp


def is_settled(stamp: Stamp) -> bool:
    """Whether the file gets this stamp again for as long as it does not change."""
    return len(stamp) == 4


def is_within_tick(changed_ns: int) -> bool:
    age = time.time_ns() - changed_ns
    return age < 2 * _SECOND and abs(age) < (_SECOND // 50 if changed_ns % _SECOND else 2 * _SECOND)


def closed_folders(root: Path) -> Iterator[str]:
    """The folders that a listing has to skip, for lack of permission."""
    for parent, names, _ in os.walk(root):
        names[:] = sorted(set(names) - _NEVER_LISTED)
        for path in (Path(parent, name) for name in names):
            if not os.access(path, os.R_OK | os.X_OK):
                yield path.relative_to(root).as_posix()


class Lister:
    """Lists the files under a root, and caches each folder's names."""

    def __init__(self, root: str) -> None:
        self._root = root + "/"
        self._known: dict[tuple[Suffix, bool], dict[str, tuple[Stamp, _Names]]] = {}

    def list(self, folder: str, suffix: Suffix, hidden: bool) -> dict[str, Stamp]:
        with ExitStack() as stack:
            root = None
            if os.stat in os.supports_dir_fd:  # paths relative to a descriptor are quicker to find
                with suppress(OSError):  # full paths then meet the same fault, and report it
                    root = stack.enter_context(opened(self._root, os.O_RDONLY))
            return self._walk(root, folder, suffix, hidden)

    def _walk(
        self, root: int | None, folder: str, suffix: Suffix, hidden: bool
    ) -> dict[str, Stamp]:
        known = self._known.setdefault((suffix, hidden), {})
        found: dict[str, Stamp] = {}
        visited: set[tuple[int, int]] = set()
        pending = [folder]
        for current in pending:
            status = self._status(root, current or ".")
            if status is None or not stat.S_ISDIR(status.st_mode):
                known.pop(current, None)
                continue
            if (identity := (status.st_dev, status.st_ino)) in visited and status.st_ino:
                continue  # a link back into the tree
            visited.add(identity)
            stamp, entry = stamp_of(status), known.get(current)
            if entry is None or entry[0] != stamp:
                entry = known[current] = stamp, self._scan(current, suffix, hidden)
            files, folders = entry[1]
            pending += folders
            for path in files:
                if (status := self._status(root, path)) and stat.S_ISREG(status.st_mode):
                    found[path] = stamp_of(status)
        return found

    def _status(self, root: int | None, path: str) -> os.stat_result | None:
        try:
            return os.stat(self._root + path if root is None else path, dir_fd=root)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            warn(f"{path}: skipped, as it cannot be reached: {error.strerror}")
            return None

    def _scan(self, folder: str, suffix: Suffix, hidden: bool) -> _Names:
        names: _Names = [], []
        prefix = f"{folder}/" if folder else ""
        try:
            with os.scandir(self._root + folder) as entries:
                for entry in sorted(entries, key=lambda entry: entry.name):
                    if entry.name[0] == "." and (not hidden or entry.name in _NEVER_LISTED):
                        continue
                    if os.path.isdir(entry) if entry.is_symlink() else entry.is_dir():  # noqa: PTH112
                        names[1].append(prefix + entry.name)
                    elif entry.name.lower().endswith(suffix):
                        names[0].append(prefix + entry.name)
        except FileNotFoundError:
            return [], []  # deleted since its parent was read
        except PermissionError as error:
            warn(f"{folder}: skipped, as it cannot be listed: {error.strerror}")
        return names
