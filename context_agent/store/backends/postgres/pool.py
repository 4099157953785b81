"""The connections to one database, shared by all its namespaces in a process, and their retries.

The connections are opened on demand, and closed when the last user has left or been collected.
"""

import os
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
from context_agent.store.backends.postgres.address import Address
from context_agent.store.backends.postgres.connection import Connection, may_pass
from context_agent.store.backends.postgres.contents import Contents
from context_agent.store.backends.postgres.lender import Lender

T = TypeVar("T")

RETRY_SECONDS = 6.0


class Pool:
    def __init__(self, address: Address) -> None:
        self.address = address
        self._users: WeakSet[object] = WeakSet()
        self._start()

    def _start(self) -> None:
        self.contents = Contents()
        self._mutex = threading.Lock()
        self._lender: Lender | None = None
        self._lent: dict[Connection, Lender] = {}
        self._failing_until = 0.0

    def join(self, user: object) -> None:
        with self._mutex:
            self._users.add(user)

    def leave(self, user: object) -> None:
        with self._mutex:
            self._users.discard(user)
            if self._lender and not self._users:
                self._shut_lender()
                self._lender = None

    def take(self) -> Connection:
        while True:
            lender = self._open_lender()
            with suppress(PoolClosed):  # another thread has closed the last user
                connection = lender.lend()
                self._lent[connection] = lender
                return connection

    def give_back(self, connection: Connection) -> None:
        self._lent.pop(connection).take_back(connection)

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
                if lender := self._lender:
                    lender.renew_idle()  # what broke one has most likely broken them all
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

    def _open_lender(self) -> Lender:
        with self._mutex:
            if not self._lender:
                self._lender = Lender(self.address)
                self._shut_lender = finalize(self, self._lender.shut)
                self._shut_lender.atexit = False  # other exit handlers may still write
            return self._lender


_pools: WeakValueDictionary[Address, Pool] = WeakValueDictionary()
_pools_mutex = threading.Lock()


def pool_for(address: Address) -> Pool:
    with _pools_mutex:
        return _pools.get(address) or _pools.setdefault(address, Pool(address))


def _after_fork() -> None:
    """The connections and their threads are the parent's."""
    global _pools_mutex
    _pools_mutex = threading.Lock()
    for pool in _pools.values():
        pool._start()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
