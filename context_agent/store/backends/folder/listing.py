"""Listing a folder with change stamps.

A stamp holds the inode and its change time, so it also shows an edit that keeps the size and
restores the modification time.
"""

import os
import stat
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from context_agent.errors import warn
from context_agent.store import layout
from context_agent.store.backends.storage import Stamp, Suffix
from context_agent.store.links import is_link

_NEVER_LISTED = frozenset({".cache", ".lock", ".lock-queue", ".git"})
_SECOND = 1_000_000_000

_OnFault = Callable[[str], object] | None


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


def walk(
    root: str, top: str, suffix: Suffix, hidden: bool = False, on_fault: _OnFault = None
) -> Iterator[tuple[str, os.stat_result | None, bool, bool]]:
    """`top` and all below it that may matter, breadth first.

    Each path comes with the status of what it leads to, whether it is a link, and whether it is a
    folder that is listed next. One that links lead to more than once is listed the first time.
    """
    visited, pending = set(), [top]
    for path in pending:
        status = status_of(root, path, follow=False, on_fault=on_fault)
        if is_linked := bool(status and is_link(status)):
            status = status_of(root, path)
        is_folder = status and stat.S_ISDIR(status.st_mode)
        if status and is_folder and not (identity(status) in visited and status.st_ino):
            visited.add(identity(status))
            yield path, status, is_linked, True
            pending += sorted(paths_in(root, path, suffix, hidden))
        else:
            yield path, status, is_linked, False


def list_files(
    root: str, folder: str = "", suffix: Suffix = "", hidden: bool = False
) -> dict[str, Stamp]:
    """As `Storage.list`."""
    return {
        path: stamp_of(status)
        for path, status, _, _ in walk(root, folder, suffix, hidden)
        if status and stat.S_ISREG(status.st_mode) and path != folder
        if path.lower().endswith(suffix)
    }


def paths_in(root: str, folder: str, suffix: Suffix, hidden: bool = False) -> set[str]:
    """The paths in a folder that are, or may lead to, a file with the suffix or a folder."""
    prefix = f"{folder}/" if folder else ""
    try:
        with os.scandir(f"{root}/{folder}") as entries:
            return {
                prefix + name
                for entry in entries
                if ((name := entry.name)[0] != "." or (hidden and name not in _NEVER_LISTED))
                and (name.lower().endswith(suffix) or entry.is_symlink() or entry.is_dir())
            }
    except (FileNotFoundError, NotADirectoryError):
        return set()  # gone since it was looked at
    except PermissionError as error:
        warn(f"{folder}: skipped, as it cannot be listed: {error.strerror}")
        return set()


def status_of(
    root: str, path: str, *, follow: bool = True, on_fault: _OnFault = None
) -> os.stat_result | None:
    """None if there is nothing at the path, or it cannot be reached."""
    try:
        return os.stat(f"{root}/{path}", follow_symlinks=follow)  # noqa: PTH116 (quicker)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        if on_fault:
            on_fault(path)
        if layout.is_text(path) or not os.path.islink(f"{root}/{path}"):  # noqa: PTH114
            warn(f"{path or '.'}: skipped, as it cannot be reached: {error.strerror}")
        return None


def identity(status: os.stat_result) -> tuple[int, int]:
    return status.st_dev, status.st_ino
