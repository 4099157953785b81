"""A store kept in a folder, whose other client is a person with an editor.

A file is replaced by renaming a synced copy over it, so a kill leaves it old or new. Links are
followed, and permissions kept. Only calls that Windows and macOS also have are relied on.
"""

import os
import stat
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from context_agent import limits
from context_agent.errors import ArgumentError, StoreError
from context_agent.store.listing import Lister
from context_agent.store.storage import Stamp

_BINARY = getattr(os, "O_BINARY", 0)


class FolderStorage:
    def __init__(self, root: Path) -> None:
        try:
            self.root = root.expanduser().resolve()
            self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        except (FileExistsError, NotADirectoryError) as error:
            raise ArgumentError(f"storage_dir must be a folder, but {root} is a file") from error
        except (ValueError, RuntimeError) as error:
            raise ArgumentError(f"storage_dir {str(root)!r} is unusable: {error}") from error
        except OSError as error:
            raise StoreError(f"cannot create storage_dir {root}: {error.strerror}") from error
        self.location = str(self.root)
        self.cache_dir = self.root / ".cache"
        self._lister = Lister(self.location)
        self._file_lock = FileLock(self.root / ".lock", thread_local=False, poll_interval=0.002)
        self._thread_lock = threading.RLock()

    def read(self, path: str) -> bytes | None:
        with self._faults("read", path):
            try:
                with (self.root / path).open("rb") as file:
                    size = os.fstat(file.fileno()).st_size
                    limits.check(path, size, limits.FILE_BYTES, "bytes")
                    return file.read()
            except (FileNotFoundError, NotADirectoryError):
                return None

    def append(self, path: str, data: bytes) -> None:
        with self.lock(), self._faults("write", path):
            target = self._prepare(path)
            flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT | _BINARY
            with _descriptor(target, flags) as file:
                size = os.fstat(file).st_size
                try:
                    _write_and_sync(file, data)
                except OSError:
                    os.ftruncate(file, size)
                    raise
            if not size:
                _sync_folder(target.parent)

    def replace(self, path: str, data: bytes, expected: bytes | None) -> bool:
        with self.lock(), self._faults("write", path):
            target = self._prepare(path)
            # The lock makes a fixed name safe, and the next write reuses what a kill left behind.
            draft = target.with_name(f".{target.name}.tmp")
            try:
                _write_draft(draft, data, like=target)
                # Editors take no lock, so the comparison comes as late as it can.
                if self.read(path) != expected:
                    return False
                _rename(draft, target)
            finally:
                draft.unlink(missing_ok=True)
            _sync_folder(target.parent)
            return True

    def delete(self, path: str) -> None:
        with self.lock(), self._faults("delete", path):
            target = self.root / path
            if not os.path.lexists(target):
                return
            target.unlink()
            folder = target.parent
            while len(folder.relative_to(self.root).parts) > 1 and _is_empty(folder):
                folder.rmdir()
                folder = folder.parent
            _sync_folder(folder)

    def list(self, folder: str = "", *, suffix: str = "", hidden: bool = False) -> dict[str, Stamp]:
        with self._faults("list", folder):
            return self._lister.list(folder, suffix, hidden)

    @contextmanager
    def lock(self) -> Iterator[None]:
        busy = f"{self.location} has been locked by another writer for {limits.LOCK_SECONDS:g} s"
        if not self._thread_lock.acquire(timeout=limits.LOCK_SECONDS):
            raise StoreError(busy)
        try:
            with self._faults("lock", ""):
                if not self._file_lock.is_locked:
                    self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
                try:
                    held = self._file_lock.acquire(timeout=limits.LOCK_SECONDS)
                except Timeout as error:
                    raise StoreError(busy) from error
            with held:
                yield
        finally:
            self._thread_lock.release()

    def expire_caches(self) -> None:
        """All hosts share the one cache in the folder, and whoever erases wipes that."""

    def close(self) -> None:
        """A folder holds nothing between calls."""

    def _prepare(self, path: str) -> Path:
        """Create the file's folders, and return the file that the path leads to."""
        target = self.root / path
        _make_folder(target.parent)
        return target.resolve() if target.is_symlink() else target

    @contextmanager
    def _faults(self, verb: str, path: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            cause = error.strerror or error
            raise StoreError(f"cannot {verb} {self.root / path}: {cause}") from error


@contextmanager
def _descriptor(path: Path, flags: int) -> Iterator[int]:
    file = os.open(path, flags, 0o600)
    try:
        yield file
    finally:
        os.close(file)


def _write_and_sync(file: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(file, rest) :]
    os.fsync(file)


def _write_draft(draft: Path, data: bytes, like: Path) -> None:
    draft.unlink(missing_ok=True)
    with _descriptor(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL | _BINARY) as file:
        _write_and_sync(file, data)
    with suppress(FileNotFoundError):  # a new file stays private to its owner
        old = like.stat()
        if not os.access(like, os.W_OK):
            raise PermissionError("the file is read-only")
        draft.chmod(stat.S_IMODE(old.st_mode))
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            os.chown(draft, old.st_uid, old.st_gid)


def _rename(draft: Path, target: Path) -> None:
    # Windows refuses the rename while a reader or a virus scanner has the file open.
    for pause in (0.01, 0.05, 0.2, 0.5) if os.name == "nt" else ():
        try:
            draft.replace(target)
            return
        except PermissionError:
            time.sleep(pause)
    draft.replace(target)


def _make_folder(folder: Path) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
        _sync_folder(folder.parent)


def _is_empty(folder: Path) -> bool:
    return not folder.is_symlink() and not any(folder.iterdir())


def _sync_folder(folder: Path) -> None:
    if os.name != "nt":  # Windows cannot open a folder, and journals its entries itself
        with _descriptor(folder, os.O_RDONLY) as file:
            os.fsync(file)
