"""What one host knows of a namespace: its files' versions, some of their bytes, a cache folder.

Whenever it learns of an erasure, it first drops the cached bytes and the cache folder.
"""

import hashlib
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from context_agent import limits
from context_agent.errors import warn
from context_agent.runtime.fork import ForkSafeLock
from context_agent.store import layout
from context_agent.store.backends.postgres.connection import Connection
from context_agent.store.backends.postgres.database import Database
from context_agent.store.backends.postgres.file_cache import CachedFile
from context_agent.store.backends.postgres.snapshot import Snapshot, Version
from context_agent.store.backends.postgres.tables import Head, Tables, Write

Run = Callable[[Callable[[Connection], Any]], Any]
"""Runs a query on some connection, and again if that one drops."""


class NamespaceCache:
    """Serves reads from memory where it can, and fetches only what has changed."""

    def __init__(self, database: Database, namespace: str) -> None:
        self.database = database
        self.tables = Tables(namespace)
        self._snapshot = Snapshot()
        self._is_open = False
        self._mutex = ForkSafeLock()
        name = hashlib.sha256(
            ascii(database.address.identity).encode() + self.tables.key
        ).hexdigest()
        self._cache_root = (
            user_cache_path("context-agent", appauthor=False) / "postgres" / name[:32]
        )
        database.add_user(self)

    @property
    def cache_dir(self) -> Path:
        """Each erasure starts a new folder, so a late writer cannot put old text into it."""
        return self._cache_root / f"{self._snapshot.erasure:016x}"

    def latest(self) -> Snapshot | None:
        """The newest snapshot that any thread has seen. None if the cache has been closed since."""
        with self._mutex:
            return self._snapshot if self._is_open else None

    def snapshot(self, connection: Connection, head: Head | None = None) -> Snapshot:
        """The namespace as it is now. Whoever holds its lock may know its `head` already."""
        known = self._snapshot
        present = self.tables.snapshot(connection, known, head or self.tables.head(connection))
        self._adopt(present, known)
        return present

    def read(self, path: str, version: Version, run: Run) -> bytes | None:
        """The file in that version, or in a later one if no lock is held."""
        limits.check(path, version.size, layout.most_bytes(path), "bytes")
        files, key, erasure = self.database.file_cache, self.tables.key, self._snapshot.erasure
        known = files.get(key, path)
        if known and known.version == version:
            return known.data
        content: CachedFile | None = run(
            lambda connection: self.tables.fetch(connection, path, known)
        )
        files.put(key, path, content)
        if self._snapshot.erasure != erasure:  # another thread has seen an erasure in the meantime
            files.drop(key)
        return content.data if content else None

    def committed(self, before: Snapshot, after: Snapshot, writes: dict[str, Write | None]) -> None:
        """Cache this host's own writes, which then need not be fetched."""
        self._adopt(after, before)
        files, key = self.database.file_cache, self.tables.key
        for path, write in writes.items():
            if not write:
                files.put(key, path, None)
            elif write.version.size == len(write.tail):
                files.put(key, path, CachedFile(*write))
            elif (known := files.get(key, path)) and known.version == before.files.get(path):
                files.put(key, path, CachedFile(write.version, known.data + write.tail))

    def close(self) -> None:
        with self._mutex:
            self._snapshot, self._is_open = Snapshot(erasure=self._snapshot.erasure), False
        self.database.file_cache.drop(self.tables.key)
        self.database.remove_user(self)

    def _adopt(self, snapshot: Snapshot, made_from: Snapshot) -> None:
        with self._mutex:
            held = self._snapshot
            if held is not made_from and held.revision > snapshot.revision:
                return  # another thread has been quicker, with a later one
            is_clean = self._is_open and snapshot.erasure == held.erasure
            self._snapshot, self._is_open = snapshot, True
        if not is_clean:
            self.database.add_user(self)
            self.database.file_cache.drop(self.tables.key)
            self._remove_old_caches()

    def _remove_old_caches(self) -> None:
        folders = []
        with suppress(OSError):  # then there is no cache, and recall says so when it wants one
            self._cache_root.mkdir(mode=0o700, parents=True, exist_ok=True)
            folders = list(self._cache_root.iterdir())
        for folder in folders:
            if folder != self.cache_dir:
                shutil.rmtree(folder, ignore_errors=True)  # other processes are at it too
                if folder.exists():
                    warn(f"cannot wipe {folder}, which may hold erased text. Delete it by hand.")
