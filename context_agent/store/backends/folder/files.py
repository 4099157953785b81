"""Durable writes to one file, beside editors that take no lock.

A file is replaced by renaming a synced draft over it, so a kill leaves it old or new. Only calls
that Windows and macOS also have are relied on. Faults are the system's own `OSError`.
"""

import errno
import io
import os
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from context_agent.messages import new_id

if sys.platform != "win32":
    import fcntl

DRAFTS = ".context-agent-*.tmp"

_IS_WINDOWS = os.name == "nt"
_REFUSALS = (errno.EPERM, errno.EACCES, errno.EINVAL, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP)
_ALWAYS = getattr(os, "O_BINARY", 0) | getattr(os, "O_NONBLOCK", 0)  # a pipe must not hang us


def append(target: Path, data: bytes) -> None:
    """Add to the file's end, all or nothing."""
    if not target.exists() and replace(target, data, None):
        return
    with opened(target, os.O_WRONLY | os.O_APPEND | os.O_CREAT) as file:
        size, written = os.fstat(file).st_size, 0
        try:
            while written < len(data):
                written += os.write(file, data[written:])
            sync(file)
        except BaseException:
            if os.fstat(file).st_size == size + written:  # or else it would cut another's line
                os.ftruncate(file, size)
            raise


def replace(target: Path, data: bytes, expected: bytes | None) -> bool:
    """Put `data` in place of `expected` (None: no file), unless the file has changed."""
    _remove_stale_drafts(target.parent)
    draft = target.with_name(DRAFTS.replace("*", new_id()))
    try:
        with opened(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL) as file:
            written = 0
            while written < len(data):
                written += os.write(file, data[written:])
            sync(file)
        return _create(draft, target) if expected is None else _swap(draft, target, expected)
    except FileNotFoundError:
        return False  # the file, its folder or the draft was deleted meanwhile
    finally:
        draft.unlink(missing_ok=True)


def sync(file: int) -> None:
    """On macOS, `fsync` leaves the data in the drive's own cache, where a power cut loses it."""
    if sys.platform != "win32" and hasattr(fcntl, "F_FULLFSYNC"):
        try:
            fcntl.fcntl(file, fcntl.F_FULLFSYNC)
            return
        except OSError as error:
            if error.errno not in (*_REFUSALS, errno.ENOTTY):  # as on network drives
                raise
    os.fsync(file)


def make_folder(folder: Path) -> None:
    """Create it and its missing parents for their owner alone, which `Path.mkdir` does not."""
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
        sync_folder(folder.parent)


def sync_folder(folder: Path) -> None:
    if _IS_WINDOWS:  # it cannot open a folder, and journals the entries itself
        return
    with opened(folder, os.O_RDONLY) as file:
        try:
            sync(file)
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # as on network drives
                raise


@contextmanager
def opened(path: Path | str, flags: int) -> Iterator[int]:
    file = os.open(path, flags | _ALWAYS, 0o600)
    try:
        yield file
    finally:
        os.close(file)


def read_all(file: int) -> bytes:
    with io.FileIO(file, closefd=False) as reader:
        reader.seek(0)
        return reader.read()


def _remove_stale_drafts(folder: Path) -> None:
    """A glob takes several times as long, which counts in a folder of many documents."""
    start, end = DRAFTS.split("*")
    try:
        names = os.listdir(folder)  # noqa: PTH208
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return  # the write that follows reports whatever matters
    for name in names:
        if name.startswith(start) and name.endswith(end):
            (folder / name).unlink(missing_ok=True)


def _create(draft: Path, target: Path) -> bool:
    """Unlike a rename, a link cannot replace a file that an editor saves at this very moment."""
    try:
        os.link(draft, target)
    except OSError as error:
        if target.exists():
            return False
        if error.errno in (errno.ENOSPC, errno.EIO):
            raise
        _rename(draft, target)  # a file system without hard links
    sync_folder(target.parent)
    return True


def _swap(draft: Path, target: Path, expected: bytes) -> bool:
    with opened(target, os.O_RDONLY) as old:
        status = os.fstat(old)
        _give_permissions(draft, target, status)
        # Editors take no lock, so the comparison comes as late as it can.
        if read_all(old) != expected or not os.path.samestat(status, target.stat()):
            return False
        if not _IS_WINDOWS:
            _rename(draft, target)
            sync_folder(target.parent)
            return _rescue(read_all(old), target, expected)
    _rename(draft, target)  # Windows renames over no open file, be it ours or the editor's
    return True


def _rescue(late: bytes, target: Path, expected: bytes) -> bool:
    """Carry over what an editor wrote to the old file while it was being replaced."""
    if not late.startswith(expected):
        return not (late and replace(target, late, target.read_bytes()))
    if late != expected:
        append(target, late[len(expected) :])
    return True


def _give_permissions(draft: Path, target: Path, status: os.stat_result) -> None:
    if not os.access(target, os.W_OK):
        raise PermissionError("the file is read-only")
    with _if_supported():  # a FAT or network drive has no modes to set
        draft.chmod(stat.S_IMODE(status.st_mode))
    if hasattr(os, "chown"):
        with _if_supported():  # only root may change the owner, and in a container not always
            os.chown(draft, status.st_uid if os.geteuid() == 0 else -1, status.st_gid)


@contextmanager
def _if_supported() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in _REFUSALS:
            raise


def _rename(draft: Path, target: Path) -> None:
    # Windows refuses the rename while a reader or a virus scanner has the file open.
    for pause in (0.01, 0.05, 0.2, 0.5) if _IS_WINDOWS else ():
        try:
            draft.replace(target)
            return
        except PermissionError:
            time.sleep(pause)
    draft.replace(target)
