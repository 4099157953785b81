"""A connection that gives up on a server that has fallen silent.

TCP's own timeouts miss a frozen server or proxy, whose kernel still acknowledges every packet.
"""

import re
import time
from collections.abc import Generator
from typing import Any

import psycopg
from psycopg.errors import ConnectionTimeout
from psycopg.rows import TupleRow

from context_agent.store.backends.postgres.address import Address

CONNECT_SECONDS = 3
SILENCE_SECONDS = 5.0

# A refused login carries no error code. In another language it is merely retried for a while.
_REFUSED = re.compile("authentication failed|no password|pg_hba|not exist|invalid.* value|denied")
_PASSING = (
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
            return super().wait(_watched(gen), *args, **kwargs)
        except _Silence:
            self.close()
            raise


def connect(address: Address) -> Connection:
    settings: dict[str, Any] = {
        "connect_timeout": CONNECT_SECONDS,
        "fallback_application_name": "context-agent",
        **dict(address.parameters),
    }
    return Connection.connect(autocommit=True, **settings)


def may_pass(error: psycopg.Error) -> bool:
    """Whether the same request could succeed on a new connection."""
    if error.sqlstate:
        return error.sqlstate.startswith(_PASSING)
    return isinstance(error, psycopg.OperationalError) and not _REFUSED.search(str(error))


class _Silence(ConnectionTimeout):
    pass


def _watched(exchange: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
    """Pass on what psycopg waits for. It wakes us ten times a second, ready or not."""
    heard = time.monotonic()
    try:
        wanted = next(exchange)
        while True:
            ready = yield wanted
            if ready:
                heard = time.monotonic()
            elif time.monotonic() - heard > SILENCE_SECONDS:
                raise _Silence(f"the server has not answered for {SILENCE_SECONDS:g} s")
            wanted = exchange.send(ready)
    except StopIteration as end:
        return end.value
