"""The storage interface over one namespace of a PostgreSQL database.

Outside the lock, each call first asks whether the namespace has changed, so it sees every commit
that came before it. Within a view only the first call asks. Under the lock nothing can change, and
only bytes not yet held are fetched.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from context_agent.errors import StoreError
from context_agent.store.backends.postgres.address import is_ambiguous, parse
from context_agent.store.backends.postgres.database import database_for
from context_agent.store.backends.postgres.namespace_cache import NamespaceCache
from context_agent.store.backends.postgres.snapshot import Selection, Snapshot
from context_agent.store.backends.postgres.transaction import Transaction
from context_agent.store.backends.storage import Changes, Stamp, Suffix
from context_agent.store.backends.view import current_view
from context_agent.store.retries import retry_on_conflict


class PostgresStorage:
    """The `Storage` for a `postgresql://` URL. Its lock is a transaction."""

    root = None

    def __init__(self, url: str, *, create: bool = True) -> None:
        address, namespace = parse(url)
        address = replace(address, is_read_only=not create)
        self.location = f"{address}#{namespace if namespace.isprintable() else ascii(namespace)}"
        self._cache = NamespaceCache(database_for(address), namespace)
        self._transactions: dict[tuple[int, int], Transaction] = {}
        try:
            self._snapshot()
            return
        except StoreError as error:
            self.close()
            if not is_ambiguous(url):
                raise
            masked = address.masked(str(error), wholly=True)
        raise StoreError(masked)  # out here, so that the unmasked error is not its context

    @property
    def cache_dir(self) -> Path:
        return self._cache.cache_dir

    def read(self, path: str) -> bytes | None:
        if transaction := self._transactions.get(_holder()):
            return transaction.read(path)
        version = self._snapshot().files.get(path)
        return self._cache.read(path, version, self._cache.database.run) if version else None

    @retry_on_conflict
    def append(self, path: str, data: bytes) -> None:
        with self._transaction() as transaction:
            transaction.append(path, data)

    @retry_on_conflict
    def replace(self, path: str, data: bytes, expected: bytes | None) -> bool:
        with self._transaction() as transaction:
            if transaction.read(path) != expected:
                return False
            transaction.put(path, data)
            return True

    @retry_on_conflict
    def delete(self, path: str) -> None:
        with self._transaction() as transaction:
            transaction.delete(path)

    def list(
        self, folder: str = "", *, suffix: Suffix = "", hidden: bool = False
    ) -> dict[str, Stamp]:
        selection = Selection(folder, suffix, hidden)
        return self._files(selection).listing(selection)

    def changes(self, since: object = None) -> Changes:
        """A cursor is the snapshot itself, so nothing is kept here for any caller."""
        selection = Selection()
        now = self._files(selection)
        if not isinstance(since, Snapshot):
            return Changes(now.listing(selection), is_full=True, cursor=now)
        stamps = {path: now.files.get(path) for path in selection.among(now.changed_since(since))}
        return Changes(stamps, is_full=False, cursor=now)

    def lock(self) -> AbstractContextManager[Any]:
        return self._transaction()

    def expire_caches(self) -> None:
        with self._transaction() as transaction:
            transaction.expire_caches()

    def close(self) -> None:
        self._cache.close()

    def _snapshot(self) -> Snapshot:
        view = current_view()
        if view.get(self.location) is self and (latest := self._cache.latest()):
            return latest
        snapshot = self._cache.database.run(self._cache.snapshot)
        view[self.location] = self
        return snapshot

    def _files(self, selection: Selection) -> Snapshot:
        if transaction := self._transactions.get(_holder()):
            return transaction.files(selection)
        return self._snapshot()

    @contextmanager
    def _transaction(self) -> Iterator[Transaction]:
        holder = _holder()
        if transaction := self._transactions.get(holder):
            yield transaction
            return
        transaction = self._transactions[holder] = Transaction(self._cache, self.location)
        current_view().pop(self.location, None)  # a fault leaves the commit in doubt
        try:
            transaction.begin()
            yield transaction
            if holder[0] == os.getpid():
                transaction.commit()
                current_view()[self.location] = self
        finally:
            del self._transactions[holder]
            if holder[0] == os.getpid():
                transaction.end()


def _holder() -> tuple[int, int]:
    """A forked child starts out in its parent's thread, but has no part in its transaction."""
    return os.getpid(), threading.get_ident()
