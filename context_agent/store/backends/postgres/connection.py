"""A connection that times out when the server stops answering.

TCP's own timeouts miss a frozen server or proxy, whose kernel still acknowledges every packet.
"""

import os
import re
import time
from collections.abc import Generator
from typing import Any

import psycopg
from psycopg.errors import ConnectionTimeout
from psycopg.rows import TupleRow

from context_agent.runtime.fork import renew_after_fork
from context_agent.store.backends.postgres.address import Address

CONNECT_SECONDS = 3
SILENCE_SECONDS = 5.0

# A refused login carries no error code. If the message is translated, the login is retried.
_REFUSED = re.compile(
    "authentication failed|no password|pg_hba|not exist|invalid.* value|denied"
    "|no such (database|user)|unsupported startup parameter"  # PgBouncer's
)
_TRANSIENT = (
    "08",  # the connection failed
    "25P03",  # it was ended for idling in a transaction
    "40",  # a deadlock with someone's maintenance
    "42P01",  # the tables are gone, and a new connection creates them
    "55P03",  # someone has locked a whole table
    "57P",  # the server is stopping or starting
)


class Connection(psycopg.Connection[TupleRow]):
    def wait(self, gen: Any, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().wait(_with_timeout(gen), *args, **kwargs)
        except _ServerTimeout:
            self.close()
            raise

    def adapt_to_pooler(self) -> None:
        """Prepare no statements behind a pooler, which may run each on another server connection.

        A pooler gives itself away at login: the process id that it announces is made up.
        """
        if self.execute("SELECT pg_backend_pid()").fetchone() != (self.info.backend_pid,):
            self.prepare_threshold = None

    def leave_to_parent(self) -> None:
        """Drop a child's copy of the socket, which would keep a dead parent's lock held.

        The number stays taken, so libpq can never write to a file that is opened later.
        """
        if not self.closed:
            with open(os.devnull, "rb") as nothing:  # noqa: PTH123
                os.dup2(nothing.fileno(), self.fileno(), inheritable=False)


def connect(address: Address) -> Connection:
    settings: dict[str, Any] = {
        "connect_timeout": CONNECT_SECONDS,
        "fallback_application_name": "context-agent",
        **dict(address.parameters),
    }
    connection = Connection.connect(autocommit=True, **settings)
    renew_after_fork(connection.leave_to_parent)
    return connection


def is_transient(error: psycopg.Error) -> bool:
    """Whether the same request could succeed on a new connection."""
    if error.sqlstate:
        return error.sqlstate.startswith(_TRANSIENT)
    return isinstance(error, psycopg.OperationalError) and not _REFUSED.search(str(error))


def is_pooler_backing_off(error: psycopg.Error) -> bool:
    """Whether PgBouncer has failed to reach the server, and refuses all until it tries again."""
    return "server_login_retry" in str(error)


class _ServerTimeout(ConnectionTimeout):
    """The server has sent nothing for `SILENCE_SECONDS`."""


def _with_timeout(exchange: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
    """Pass on what psycopg waits for. It wakes us ten times a second, ready or not."""
    last_answer = time.monotonic()
    try:
        wanted = next(exchange)
        while True:
            ready = yield wanted
            if ready:
                last_answer = time.monotonic()
            elif time.monotonic() - last_answer > SILENCE_SECONDS:
                raise _ServerTimeout(f"the server has not answered for {SILENCE_SECONDS:g} s")
            wanted = exchange.send(ready)
    except StopIteration as end:
        return end.value
