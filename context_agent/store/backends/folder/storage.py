"""A store kept in a folder, whose other client is a person with an editor.

Links are followed and permissions kept. A file that is there but cannot be read is an error, and
never counts as missing. What a link leads to in one of the `sources` is neither listed nor written.
"""

import os
import stat
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from context_agent import limits
from context_agent.errors import ArgumentError, StoreError
from context_agent.store import layout
from context_agent.store.backends.folder import files
from context_agent.store.backends.folder.listing import list_files
from context_agent.store.backends.folder.lock import FolderLock
from context_agent.store.backends.folder.session_names import SessionNames
from context_agent.store.backends.folder.watched_tree import WatchedTree, watched_tree
from context_agent.store.backends.storage import Changes, Stamp, Suffix
from context_agent.store.backends.view import current_view
from context_agent.store.links import LinkResolver, is_inside


class FolderStorage:
    """The `Storage` for a folder on disk."""

    def __init__(self, root: Path, *, create: bool = True, sources: Sequence[Path] = ()) -> None:
        self._path = root.absolute()  # unresolved, as a link may be repointed
        self._root = Path(os.path.realpath(root))
        try:
            if create:
                self._root.mkdir(mode=0o700, parents=True, exist_ok=True)
        except (FileExistsError, NotADirectoryError) as error:
            raise ArgumentError(f"storage_dir must be a folder, but {root} is a file") from error
        except OSError as error:
            raise StoreError(f"cannot create storage_dir {root}: {error.strerror}") from error
        self.location = str(self._root)
        self.cache_dir = self._path / ".cache"
        self._sources = sources
        self._tree: WatchedTree | None = None
        self._lock = FolderLock(self._path)
        self._session_names = SessionNames(self._path)

    @property
    def root(self) -> Path:
        """Resolving a path is slow, so the last answer stands while it is the same folder."""
        with suppress(OSError):
            if os.path.samestat(self._path.stat(), self._root.lstat()):
                return self._root
        self._root = Path(os.path.realpath(self._path))
        return self._root

    def read(self, path: str) -> bytes | None:
        with self._faults("read", path):
            self._session_names.check(path)
            try:
                with files.opened(f"{self._path}/{path}", os.O_RDONLY) as file:
                    status = os.fstat(file)
                    if not stat.S_ISREG(status.st_mode):
                        raise OSError("it is not a file")
                    limits.check(path, status.st_size, layout.most_bytes(path), "bytes")
                    return files.read_all(file)
            except (FileNotFoundError, NotADirectoryError):
                if os.path.islink(f"{self._path}/{path}"):  # noqa: PTH114  (a `Path` is slow to make)
                    _follow(self._path / path)
                return None

    def append(self, path: str, data: bytes) -> None:
        with self.lock(), self._faults("write", path):
            files.append(self._prepare(path), data)

    def replace(self, path: str, data: bytes, expected: bytes | None) -> bool:
        with self.lock(), self._faults("write", path):
            return files.replace(self._prepare(path), data, expected)

    def delete(self, path: str) -> None:
        with self.lock(), self._faults("delete", path):
            target = self._writable(path)
            if not os.path.lexists(target):
                return
            target.unlink()
            folder = target.parent
            while len(folder.relative_to(self._path).parts) > 1 and _is_empty(folder):
                folder.rmdir()
                folder = folder.parent
            files.sync_folder(folder)

    def list(
        self, folder: str = "", *, suffix: Suffix = "", hidden: bool = False
    ) -> dict[str, Stamp]:
        with self._faults("list", folder):
            self._session_names.check(f"{folder}/{layout.CHAT}")
            listed = list_files(str(self._path), folder, suffix, hidden)
        return self._own(listed) if self._sources else listed

    def changes(self, since: object = None) -> Changes:
        tree = self._tree = self._tree or watched_tree(str(self._path))
        view = current_view()
        with self._faults("list", ""):
            changes = tree.changes(since, poll=view.get(self.location) is not tree)
        view[self.location] = tree
        if not (self._sources and changes.stamps):
            return changes
        own = self._own(changes.stamps)
        gone = {} if changes.is_full else dict.fromkeys(changes.stamps)
        return changes._replace(stamps={**gone, **own})

    def lock(self) -> AbstractContextManager[None]:
        current_view().pop(self.location, None)  # every write comes through here
        return self._lock.held()

    def expire_caches(self) -> None:
        """All hosts share the one cache in the folder, and whoever erases wipes its index."""

    def close(self) -> None:
        self._tree = None

    def _prepare(self, path: str) -> Path:
        """Create the file's folders, and return the file that the path leads to."""
        target = self._writable(path)
        files.make_folder(target.parent)
        return _follow(target)

    def _writable(self, path: str) -> Path:
        self._session_names.check(path)
        target = self._path / path
        if self._sources and (source := self._source_of(Path(os.path.realpath(target)))):
            raise OSError(f"a link leads from there into the source {source}, which is only read")
        return target

    def _own(self, stamps: Mapping[str, Stamp | None]) -> dict[str, Stamp]:
        target = LinkResolver(self.root).target
        return {p: stamp for p, stamp in stamps.items() if stamp and not self._source_of(target(p))}

    def _source_of(self, real: Path | None) -> Path | None:
        if not real or real.is_relative_to(self.root):  # also where a source holds the store
            return None
        return next((source for source in self._sources if is_inside(real, source)), None)

    @contextmanager
    def _faults(self, verb: str, path: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            cause = error.strerror or error
            raise StoreError(f"cannot {verb} {self._path / path}: {cause}") from error


def _follow(path: Path) -> Path:
    """A linked file may be deleted like any other, but without its folder it is out of reach."""
    if not path.is_symlink():
        return path
    target = Path(os.path.realpath(path))
    if target.is_symlink() or not target.parent.is_dir():
        raise OSError(f"it is a link to {target}, which cannot be reached")
    return target


def _is_empty(folder: Path) -> bool:
    return not folder.is_symlink() and not any(folder.iterdir())
