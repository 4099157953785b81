"""psycopg_pool, extended to report why it cannot supply a connection.

It connects in threads of its own and only logs their faults, so a wrong password would reach its
callers as a timeout. Here such a fault is raised in every caller who is waiting at the time.
"""

import copy
import logging
import os
import time
from contextlib import suppress
from typing import Any

import psycopg_pool
from psycopg.pq import TransactionStatus

from context_agent import limits
from context_agent.errors import StoreError
from context_agent.store.backends.postgres import schema
from context_agent.store.backends.postgres.address import Address
from context_agent.store.backends.postgres.connection import Connection, connect

MOST_CONNECTIONS = 8

_NAME = "context-agent"
_POLL_SECONDS = 0.1


class ConnectionPool(psycopg_pool.ConnectionPool[Connection]):
    """The connections to one database, opened on demand."""

    def __init__(self, address: Address) -> None:
        self._pid, self._address, self._connector = os.getpid(), address, _Connector(address)
        connector: Any = (
            self._connector
        )  # all that the pool needs of a connection class is `connect`
        super().__init__(
            connection_class=connector,
            name=_NAME,
            min_size=0,
            max_size=MOST_CONNECTIONS,
            max_idle=60,
            reconnect_timeout=0,  # the callers decide how long to keep trying
            open=True,
        )

    def acquire(self) -> Connection:
        asked = time.monotonic()
        while time.monotonic() - asked < limits.LOCK_SECONDS:
            with suppress(psycopg_pool.PoolTimeout):
                return self.getconn(_POLL_SECONDS)
            self._connector.raise_fault_since(asked)
        raise StoreError(
            f"all {MOST_CONNECTIONS} connections to {self._address} have been busy for "
            f"{limits.LOCK_SECONDS:g} s"
        )

    def release(self, connection: Connection) -> None:
        """A connection still in a transaction is closed, as a rollback could hang."""
        if connection.pgconn.transaction_status != TransactionStatus.IDLE:
            connection.close()
        self.putconn(connection)

    def renew_idle(self) -> None:
        """Replace the connections, unless all are in use: a full server may grant no others."""
        if self.get_stats()["pool_available"]:
            self.drain()

    def shut_down(self) -> None:
        """In the child of a fork, closing the connections would end the parent's sessions."""
        if self._pid == os.getpid():
            self.close(timeout=0)

    def __del__(self) -> None:
        """The pool would wait for its threads, which are gone at exit and after a fork."""


class _Connector:
    """Opens connections for the pool, and remembers the last failure."""

    def __init__(self, address: Address) -> None:
        self._address = address
        self._fault: tuple[float, Exception] | None = None

    def connect(self, _conninfo: str) -> Connection:
        # The pool repeats a failed attempt at once, and would send a wrong password twice.
        self.raise_fault_since(time.monotonic() - _POLL_SECONDS)
        connection = None
        try:
            connection = connect(self._address)
            connection.adapt_to_pooler()
            schema.ensure(connection, create=not self._address.is_read_only)
        except Exception as error:
            self._fault = time.monotonic(), copy.copy(error)  # a copy holds no connection
            if connection:
                connection.close()
            raise
        self._fault = None
        return connection

    def raise_fault_since(self, moment: float) -> None:
        if (fault := self._fault) and fault[0] >= moment:
            raise copy.copy(fault[1])


def _is_foreign(record: logging.LogRecord) -> bool:
    """Our pools' faults are retried or raised, and logged they could show a part of a password."""
    return not any(
        isinstance(each, Connection) or (isinstance(each, str) and each.startswith(_NAME))
        for each in record.args or ()
    )


logging.getLogger("psycopg.pool").addFilter(_is_foreign)
