"""Getting a stored reply to a caller who timed out before it was returned, as during upkeep.

The cancellation is never swallowed. Instead `session.json` marks the reply as held, so that a retry
in any process gets it without a second model call, a second run of the tools or a second exchange.

Requests that differ only in a secret are stored alike. The mark tells them apart by an HMAC whose
key never leaves memory, so it says nothing of the secret, and no other program can match it.
"""

import hmac
import secrets
from collections.abc import Sequence
from datetime import timedelta
from typing import TypeVar

from context_agent.messages import Message, now
from context_agent.runtime.flow import Cancelled, Flow, blocking
from context_agent.sessions.recorder import fingerprint, is_reply
from context_agent.sessions.session import Session
from context_agent.sessions.state_store import warn_on_failure
from context_agent.store.formats.transcript import format_time, message_key, parse_time

T = TypeVar("T")

RETRY_WINDOW = timedelta(minutes=10)
"""After this, the same words are a new request, which a stale reply would not answer."""

_HELD = "held_reply"
_HMAC_KEY = secrets.token_bytes(32)


class Delivery:
    """The way of one request's reply to the caller. Make it before the turn stores anything."""

    def __init__(self, session: Session, request: Message) -> None:
        self._session = session
        self._asked = fingerprint(session.transcript.storable(request))
        as_sent = fingerprint(request)
        self._hmac = None if as_sent == self._asked else _hmac_of(as_sent)
        self._before = self._last_exchange()
        self.held: Sequence[Message] = self._before if self._is_held(self._before) else ()
        """The stored exchange that this request is a retry of, if it is one."""

    def holds(self, reply: Message) -> bool:
        """Whether the held exchange ends in this very reply."""
        storable = self._session.transcript.storable
        return bool(self.held) and fingerprint(self.held[-1]) == fingerprint(storable(reply))

    def holding_on_timeout(self, turn: Flow[T]) -> Flow[T]:
        """Run the turn. If it is cancelled once its reply is stored, hold that for a retry."""
        try:
            return (yield from turn)
        except Cancelled:
            yield from blocking(warn_on_failure, self._hold)
            raise

    def release(self) -> None:
        """The caller has the reply, so the same words are a new request from now on."""
        self._session.update_info(lambda _: {_HELD: None})

    def _hold(self) -> None:
        exchange = self._last_exchange()
        if exchange and (self.held or exchange != self._before):
            mark = {"id": message_key(exchange[-1]), "since": format_time(now())}
            if self._hmac:
                mark["hmac"] = self._hmac
            self._session.update_info(lambda _: {_HELD: mark})

    def _last_exchange(self) -> list[Message]:
        """The session's last exchange, if it is whole and answers the same words."""
        exchange = [stored.message for stored in self._session.transcript.recent(1)]
        if exchange and fingerprint(exchange[0]) == self._asked and is_reply(exchange[-1]):
            return exchange
        return []

    def _is_held(self, exchange: Sequence[Message]) -> bool:
        mark = self._session.info().get(_HELD) if exchange else None
        if not isinstance(mark, dict) or mark.get("id") != message_key(exchange[-1]):
            return False
        if mark.get("hmac") != self._hmac:
            return False
        since = parse_time(str(mark.get("since")))
        return since is not None and now() - since < RETRY_WINDOW


def _hmac_of(request: tuple[object, ...]) -> str:
    return hmac.new(_HMAC_KEY, ascii(request).encode(), "sha256").hexdigest()
