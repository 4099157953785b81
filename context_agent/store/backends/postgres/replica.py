"""What one host knows of a namespace: its files' versions, some of their bytes, a cache folder.

Whenever it learns of an erasure, it lets go of the bytes and of the cache before it goes on.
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
from context_agent.store.backends.postgres.connection import Connection
from context_agent.store.backends.postgres.contents import Content
from context_agent.store.backends.postgres.pool import Pool
from context_agent.store.backends.postgres.snapshot import Snapshot, Version
from context_agent.store.backends.postgres.tables import Tables, Write

Run = Callable[[Callable[[Connection], Any]], Any]
"""Runs a query on some connection, and again if that one drops."""


class Replica:
    def __init__(self, pool: Pool, namespace: str) -> None:
        self.pool = pool
        self.tables = Tables(namespace)
        self._snapshot = Snapshot()
        self._is_open = False
        name = hashlib.sha256(ascii(pool.address.identity).encode() + self.tables.key).hexdigest()
        self._caches = user_cache_path("context-agent", appauthor=False) / "postgres" / name[:32]
        pool.join(self)

    @property
    def cache_dir(self) -> Path:
        """Each erasure starts a new folder, so a late writer cannot put old text into it."""
        return self._caches / f"{self._snapshot.erasure:016x}"

    def look(self, connection: Connection) -> Snapshot:
        present = self.tables.look(connection, self._snapshot)
        if present is not self._snapshot or not self._is_open:
            self._adopt(present)
        return present

    def read(self, path: str, version: Version, run: Run) -> bytes | None:
        """The file in that version, or in a later one if no lock is held."""
        limits.check(path, version.size, limits.FILE_BYTES, "bytes")
        contents, key, erasure = self.pool.contents, self.tables.key, self._snapshot.erasure
        known = contents.get(key, path)
        if known and known.version == version:
            return known.data
        content: Content | None = run(lambda connection: self.tables.fetch(connection, path, known))
        contents.put(key, path, content)
        if self._snapshot.erasure != erasure:  # another thread has learnt of one in the meantime
            contents.drop(key)
        return content.data if content else None

    def committed(self, before: Snapshot, after: Snapshot, writes: dict[str, Write | None]) -> None:
        """Take up this host's own writes, which then need not be fetched."""
        self._adopt(after)
        contents, key = self.pool.contents, self.tables.key
        for path, write in writes.items():
            if not write:
                contents.put(key, path, None)
            elif write.version.size == len(write.tail):
                contents.put(key, path, Content(*write))
            elif (known := contents.get(key, path)) and known.version == before.files[path]:
                contents.put(key, path, Content(write.version, known.data + write.tail))

    def close(self) -> None:
        self._snapshot, self._is_open = Snapshot(erasure=self._snapshot.erasure), False
        self.pool.contents.drop(self.tables.key)
        self.pool.leave(self)

    def _adopt(self, snapshot: Snapshot) -> None:
        is_clean = self._is_open and snapshot.erasure == self._snapshot.erasure
        self._snapshot, self._is_open = snapshot, True
        if not is_clean:
            self.pool.join(self)
            self.pool.contents.drop(self.tables.key)
            self._remove_old_caches()

    def _remove_old_caches(self) -> None:
        folders = []
        with suppress(OSError):  # then there is no cache, and recall says so when it wants one
            self._caches.mkdir(mode=0o700, parents=True, exist_ok=True)
            folders = list(self._caches.iterdir())
        for folder in folders:
            if folder != self.cache_dir:
                shutil.rmtree(folder, ignore_errors=True)  # other processes are at it too
                if folder.exists():
                    warn(f"cannot wipe {folder}, which may hold erased text. Delete it by hand.")
