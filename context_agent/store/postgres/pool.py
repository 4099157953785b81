"""The connections to one database, shared by all its namespaces in a process, and their retries.

psycopg_pool connects in threads of its own, so its callers see a timeout where the cause is a wrong
password, and it does not survive a fork. Here the caller connects, and there are no threads.
"""

import os
import threading
import time
from collections.abc import Callable
from typing import TypeVar
from weakref import WeakSet, WeakValueDictionary

import psycopg
from psycopg.errors import ConnectionTimeout
from psycopg.pq import TransactionStatus

from context_agent import limits
from context_agent.errors import StoreError
from context_agent.store.postgres import schema
from context_agent.store.postgres.address import Address
from context_agent.store.postgres.connection import Connection, connect, may_pass
from context_agent.store.postgres.contents import Contents

T = TypeVar("T")

MOST_CONNECTIONS = 8
RETRY_SECONDS = 6.0


class Pool:
    def __init__(self, address: Address) -> None:
        self.address = address
        self._users: WeakSet[object] = WeakSet()
        self._start()

    def _start(self) -> None:
        self.contents = Contents()
        self._mutex = threading.Lock()
        self._places = threading.BoundedSemaphore(MOST_CONNECTIONS)
        self._idle: list[Connection] = []
        self._failing_until = 0.0

    def join(self, user: object) -> None:
        with self._mutex:
            self._users.add(user)

    def leave(self, user: object) -> None:
        with self._mutex:
            self._users.discard(user)
        if not self._users:
            self._close_idle()

    def take(self) -> Connection:
        if not self._places.acquire(timeout=limits.LOCK_SECONDS):
            raise StoreError(
                f"all {MOST_CONNECTIONS} connections to {self.address} have been busy for "
                f"{limits.LOCK_SECONDS:g} s"
            )
        try:
            with self._mutex:
                if self._idle:
                    return self._idle.pop()
            return self._connect()
        except BaseException:
            self._places.release()
            raise

    def give_back(self, connection: Connection) -> None:
        """One that is still in a transaction is closed, which rolls that back."""
        with self._mutex:
            if self._users and connection.pgconn.transaction_status == TransactionStatus.IDLE:
                self._idle.append(connection)
            else:
                connection.close()
        self._places.release()

    def run(self, query: Callable[[Connection], T]) -> T:
        """Run something that can safely be repeated, on any connection."""

        def attempt() -> T:
            connection = self.take()
            try:
                return query(connection)
            finally:
                self.give_back(connection)

        return self.retrying(attempt)

    def retrying(self, attempt: Callable[[], T]) -> T:
        """Repeat an attempt while its fault may pass. Any other becomes a `StoreError`."""
        deadline, pause, timeouts = None, 0.0, 0
        while True:
            started = time.monotonic()
            try:
                result = attempt()
            except psycopg.Error as error:
                # Only the words are kept: the error itself holds the connection and its password.
                cause = error.diag.message_primary or " ".join(str(error).split())
                passing = may_pass(error)
                timeouts += isinstance(error, ConnectionTimeout)
            else:
                self._failing_until = 0.0
                return result
            if passing:
                self._close_idle()  # what broke one has most likely broken them all
                now = time.monotonic()
                # The calls that follow a failure try once, or a turn would add up their waits.
                patience = 0.0 if started < self._failing_until else RETRY_SECONDS
                deadline = deadline or now + patience
                if now < deadline and timeouts < 2:
                    time.sleep(pause)
                    pause = min(2 * pause + 0.02, 0.25)
                    continue
                self._failing_until = now + RETRY_SECONDS
            verb = "reach" if passing else "use"
            raise StoreError(self.address.masked(f"cannot {verb} {self.address}: {cause}"))

    def _connect(self) -> Connection:
        connection = connect(self.address)
        try:
            schema.ensure(connection)
        except BaseException:
            connection.close()
            raise
        return connection

    def _close_idle(self) -> None:
        with self._mutex:
            idle, self._idle = self._idle, []
        for connection in idle:
            connection.close()


_pools: WeakValueDictionary[Address, Pool] = WeakValueDictionary()
_pools_mutex = threading.Lock()


def pool_for(address: Address) -> Pool:
    with _pools_mutex:
        return _pools.get(address) or _pools.setdefault(address, Pool(address))


def _after_fork() -> None:
    """The connections are the parent's. Closing them here would end its sessions."""
    global _pools_mutex
    _pools_mutex = threading.Lock()
    for pool in _pools.values():
        pool._start()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
