"""The places where skills lie: a plain folder, or the `skills` folder of a store.

Paths are relative to the place and use `/`. Nothing here writes, and every fault is a StoreError.
"""

from pathlib import Path
from typing import Protocol

from context_agent.errors import StoreError
from context_agent.store import layout
from context_agent.store.folder import FolderStorage
from context_agent.store.listing import Lister
from context_agent.store.storage import Stamp, Storage


class Source(Protocol):
    label: str
    """What stands before a path in messages."""

    root: Path | None
    """Where the files lie on this host, if they do. Only there can one be a link."""

    def list(self, folder: str, suffix: str) -> dict[str, Stamp]: ...

    def read(self, path: str) -> bytes | None: ...


class FolderSource:
    def __init__(self, root: Path) -> None:
        self.label = str(root)
        self.root: Path | None = root
        self._lister = Lister(self.label)

    def list(self, folder: str, suffix: str) -> dict[str, Stamp]:
        try:
            return self._lister.list(folder, suffix, hidden=False)
        except OSError as error:
            raise StoreError(f"cannot list {self.label}: {error.strerror}") from error

    def read(self, path: str) -> bytes | None:
        try:
            return Path(self.label, path).read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise StoreError(f"cannot read {self.label}/{path}: {error.strerror}") from error


class StoreSource:
    def __init__(self, storage: Storage) -> None:
        self.label = layout.SKILLS
        self.root = storage.root / layout.SKILLS if isinstance(storage, FolderStorage) else None
        self._storage = storage

    def list(self, folder: str, suffix: str) -> dict[str, Stamp]:
        listed = self._storage.list(f"{self.label}/{folder}".rstrip("/"), suffix=suffix)
        return {path.partition("/")[2]: stamp for path, stamp in listed.items()}

    def read(self, path: str) -> bytes | None:
        return self._storage.read(f"{self.label}/{path}")
