"""The connections to one database, shared by all its namespaces in a process, and their retries.

The connections are opened on demand, and closed when the last user has left or been collected.
"""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar
from weakref import WeakSet, WeakValueDictionary, finalize

import psycopg
from psycopg.errors import ConnectionTimeout
from psycopg_pool import PoolClosed

from context_agent.errors import StoreError
from context_agent.runtime.fork import ForkSafeLock, renew_after_fork
from context_agent.store.backends.postgres.address import Address
from context_agent.store.backends.postgres.connection import (
    Connection,
    is_pooler_backing_off,
    is_transient,
)
from context_agent.store.backends.postgres.file_cache import FileCache
from context_agent.store.backends.postgres.pool import ConnectionPool

T = TypeVar("T")

RETRY_SECONDS = 6.0
READ_ONLY_RETRY_SECONDS = 0.5
POOLER_RETRY_SECONDS = 20.0
"""Outlasts PgBouncer's default `server_login_retry` of 15 s."""


class Database:
    """Runs queries on pooled connections, and retries them after a transient fault."""

    def __init__(self, address: Address) -> None:
        self.address = address
        self._users: WeakSet[object] = WeakSet()
        self._reset()
        renew_after_fork(self._reset)

    def _reset(self) -> None:
        """Start with no connection and nothing cached, as the child of a fork must."""
        self.file_cache = FileCache()
        self._mutex = threading.Lock()
        self._pool: ConnectionPool | None = None
        self._close_pool: finalize[[], Database] | None = None
        self._in_use: dict[Connection, ConnectionPool] = {}
        self._failing_until = 0.0

    def add_user(self, user: object) -> None:
        with self._mutex:
            self._users.add(user)

    def remove_user(self, user: object) -> None:
        with self._mutex:
            self._users.discard(user)
            if self._close_pool and not self._users:
                self._close_pool()
                self._pool = self._close_pool = None

    def acquire(self) -> Connection:
        while True:
            pool = self._open_pool()
            with suppress(PoolClosed):  # another thread has closed the last user
                connection = pool.acquire()
                self._in_use[connection] = pool
                return connection

    def release(self, connection: Connection) -> None:
        self._in_use.pop(connection).release(connection)

    def run(self, query: Callable[[Connection], T]) -> T:
        """Run something that can safely be repeated, on any connection."""

        def attempt() -> T:
            connection = self.acquire()
            try:
                return query(connection)
            finally:
                self.release(connection)

        return self.retrying(attempt)

    def retrying(self, attempt: Callable[[], T]) -> T:
        """Repeat an attempt while its fault is transient. Any other becomes a `StoreError`."""
        patience = READ_ONLY_RETRY_SECONDS if self.address.is_read_only else RETRY_SECONDS
        # The calls that follow a failure try once, or a turn would add up their waits.
        retry_for = 0.0 if time.monotonic() < self._failing_until else patience
        first_failure, pause, timeouts = None, 0.0, 0
        while True:
            try:
                result = attempt()
            except psycopg.Error as error:
                # Only the message is kept: the error itself holds the connection and its password.
                cause = error.diag.message_primary or " ".join(str(error).split())
                transient = is_transient(error)
                timeouts += isinstance(error, ConnectionTimeout)
                if is_pooler_backing_off(error) and retry_for and not self.address.is_read_only:
                    retry_for, timeouts = POOLER_RETRY_SECONDS, 0
            else:
                self._failing_until = 0.0
                return result
            if transient:
                if pool := self._pool:
                    pool.renew_idle()  # what broke one has most likely broken them all
                now = time.monotonic()
                first_failure = first_failure or now
                if now < first_failure + retry_for and timeouts < 2:
                    time.sleep(pause)
                    pause = min(2 * pause + 0.02, 0.25)
                    continue
                self._failing_until = now + patience
            verb = "reach" if transient else "use"
            raise StoreError(self.address.masked(f"cannot {verb} {self.address}: {cause}"))

    def _open_pool(self) -> ConnectionPool:
        with self._mutex:
            if not self._pool:
                self._pool = ConnectionPool(self.address)
                self._close_pool = finalize(self, self._pool.shut_down)
                self._close_pool.atexit = False  # other exit handlers may still write
            return self._pool


_databases: WeakValueDictionary[Address, Database] = WeakValueDictionary()
_databases_mutex = ForkSafeLock()


def database_for(address: Address) -> Database:
    with _databases_mutex:
        return _databases.get(address) or _databases.setdefault(address, Database(address))
