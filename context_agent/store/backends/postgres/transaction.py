"""All that is done under one hold of a namespace's lock.

Writes are kept here, and sent when the lock is released. So a lost connection loses nothing but the
lock: it is taken again, and the work goes on if every file and listing that was read is as it was.
Each commit leaves a receipt, which settles the case of a connection lost during the commit itself.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import psycopg

from context_agent import limits
from context_agent.errors import StoreError
from context_agent.store.backends.postgres import tables
from context_agent.store.backends.postgres.connection import Connection
from context_agent.store.backends.postgres.namespace_cache import NamespaceCache
from context_agent.store.backends.postgres.snapshot import Selection, Snapshot, Version, new_token
from context_agent.store.backends.postgres.tables import Write
from context_agent.store.retries import WriteConflictError

T = TypeVar("T")


class Transaction:
    """Buffers writes, and tracks reads so that they can be checked after a reconnection."""

    def __init__(self, cache: NamespaceCache, location: str) -> None:
        self._cache, self._database, self._tables = cache, cache.database, cache.tables
        self._location = location
        self._connection: Connection | None = None
        self._last_query_time = 0.0
        self._base = Snapshot()
        self._paths_read: set[str] = set()
        self._listings_read: set[Selection] = set()
        self._writes: dict[str, Write | None] = {}
        self._expires_caches = False
        self._receipt = new_token()
        self._in_doubt_since: float | None = None
        """When a commit was sent of which the outcome is not known."""

    def begin(self) -> None:
        self._run(lambda _: None)

    def read(self, path: str) -> bytes | None:
        version = self._version(path)
        if version is None:
            return None
        write = self._writes.get(path)
        if write and len(write.tail) == version.size:
            return write.tail
        old = self._base.files.get(path)
        stored = self._cache.read(path, old, self._run) if old else None
        return (stored or b"") + write.tail if write else stored

    def append(self, path: str, data: bytes) -> None:
        if (old := self._version(path)) is None:
            self.put(path, data)
        elif data:
            write = self._writes.get(path)
            version = Version(old.size + len(data), new_token(), old.origin)
            self._writes[path] = Write(version, write.tail + data if write else data)

    def put(self, path: str, data: bytes) -> None:
        self._writes[path] = Write(Version(len(data), new_token(), new_token()), data)

    def delete(self, path: str) -> None:
        if self._version(path):
            self._writes[path] = None

    def expire_caches(self) -> None:
        self._expires_caches = True

    def files(self, selection: Selection) -> Snapshot:
        """The files with the buffered writes, for a caller who looks at that selection of them."""
        self._keep_alive()
        self._listings_read.add(selection)
        return self._files_with_writes()

    def commit(self) -> None:
        if not (self._writes or self._expires_caches):
            return
        try:
            self._run(self._send)
        except _AlreadyCommitted:
            pass  # and the cache has learnt of it from the server
        except StoreError as error:
            if self._in_doubt_since is None:
                raise
            raise StoreError(f"{error}. The last change may or may not have been saved.") from None

    def end(self) -> None:
        """Release the lock. Whatever was not committed is dropped."""
        try:
            if self._connection:
                # Nothing has been sent, and ROLLBACK would cost psycopg its prepared statements.
                with suppress(psycopg.Error):  # a lost connection has released the lock as well
                    self._connection.execute("COMMIT", prepare=False)
        finally:
            self._disconnect()

    def _version(self, path: str) -> Version | None:
        self._keep_alive()
        if path in self._writes:
            return write.version if (write := self._writes[path]) else None
        self._paths_read.add(path)
        return self._base.files.get(path)

    def _files_with_writes(self) -> Snapshot:
        written = {path: write.version if write else None for path, write in self._writes.items()}
        return self._base.updated(written)

    def _keep_alive(self) -> None:
        """Long work on cached files must not look to the server like a host that has died."""
        if time.monotonic() - self._last_query_time > tables.IDLE_SECONDS / 5:
            self._run(lambda connection: connection.execute("SELECT"))

    def _run(self, query: Callable[[Connection], T]) -> T:
        def attempt() -> T:
            try:
                result = query(self._connection or self._take_lock())
            except BaseException:
                self._disconnect()
                raise
            self._last_query_time = time.monotonic()
            return result

        return self._database.retrying(attempt)

    def _take_lock(self) -> Connection:
        deadline = time.monotonic() + limits.LOCK_SECONDS
        while True:
            self._connection = connection = self._database.acquire()
            if head := self._tables.begin(connection):
                break
            self._disconnect()
            if time.monotonic() > deadline:
                raise StoreError(
                    f"{self._location} has been locked by another writer for "
                    f"{limits.LOCK_SECONDS:g} s"
                )
            time.sleep(0.002)  # lets a thread that waits for a connection have this one
        present = self._cache.snapshot(connection, head)
        self._resolve_commit_in_doubt(connection)
        if not self._reads_are_current(present):
            raise WriteConflictError(
                f"the connection to {self._location} was lost, and another writer changed the "
                "same files before it was back. Nothing of this change was saved; try it again."
            )
        self._base = present
        return connection

    def _resolve_commit_in_doubt(self, connection: Connection) -> None:
        """Once the lock is held again, the earlier commit has either succeeded or failed."""
        if self._in_doubt_since is None:
            return
        if self._tables.has_receipt(connection, self._receipt):
            raise _AlreadyCommitted
        if time.time() - self._in_doubt_since > tables.RECEIPT_SECONDS / 2:
            raise StoreError(f"the connection to {self._location} was lost for too long")
        self._in_doubt_since = None

    def _reads_are_current(self, present: Snapshot) -> bool:
        if not (self._paths_read or self._listings_read):
            return True
        changed = present.changed_since(self._base)
        is_listed = any(selection.among(changed) for selection in self._listings_read)
        return not is_listed and self._paths_read.isdisjoint(changed)

    def _send(self, connection: Connection) -> None:
        before = self._base
        erasure = new_token() if self._expires_caches or not before.erasure else before.erasure
        after = self._files_with_writes()._replace(revision=before.revision + 1, erasure=erasure)
        self._tables.write(connection, before, after, self._writes, self._receipt)
        self._in_doubt_since = time.time()
        connection.execute("COMMIT", prepare=False)
        self._disconnect()
        self._cache.committed(before, after, self._writes)

    def _disconnect(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            self._database.release(connection)


class _AlreadyCommitted(Exception):
    """The commit whose answer was lost did succeed."""
