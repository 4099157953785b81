"""A back end that is read and never written, whatever the code above it asks for."""

import hashlib
from contextlib import AbstractContextManager
from pathlib import Path

from context_agent.errors import StoreError
from context_agent.store.backends.storage import Changes, Stamp, Storage, Suffix


class ReadOnlyStorage:
    """Passes reads on to another `Storage`, and refuses all else, even its lock.

    Its `cache_dir` is this user's own, and apart from the one that the store's writers use.
    """

    def __init__(self, storage: Storage) -> None:
        self._storage = storage
        self.location = storage.location

    @property
    def root(self) -> Path | None:
        return self._storage.root

    @property
    def cache_dir(self) -> Path:
        from platformdirs import user_cache_path

        name = hashlib.sha256(ascii(self.location).encode()).hexdigest()[:32]
        return user_cache_path("context-agent", appauthor=False) / "read-only" / name

    def read(self, path: str) -> bytes | None:
        return self._storage.read(path)

    def list(
        self, folder: str = "", *, suffix: Suffix = "", hidden: bool = False
    ) -> dict[str, Stamp]:
        return self._storage.list(folder, suffix=suffix, hidden=hidden)

    def changes(self, since: object = None) -> Changes:
        return self._storage.changes(since)

    def close(self) -> None:
        self._storage.close()

    def append(self, path: str, data: bytes) -> None:
        raise self._refusal()

    def replace(self, path: str, data: bytes, expected: bytes | None) -> bool:
        raise self._refusal()

    def delete(self, path: str) -> None:
        raise self._refusal()

    def lock(self) -> AbstractContextManager[None]:
        raise self._refusal()

    def expire_caches(self) -> None:
        raise self._refusal()

    def _refusal(self) -> StoreError:
        return StoreError(f"{self.location} is open for reading only")
