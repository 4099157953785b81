"""Getting a stored reply to a caller who timed out before it was returned, as during upkeep.

The cancellation is never swallowed. Instead `session.json` marks the reply as held, so that a retry
in any process gets it without a second model call, a second run of the tools or a second exchange.

Requests that differ only in a secret are stored alike. The mark tells them apart by an HMAC whose
key never leaves memory, so it says nothing of the secret, and no other program can match it.
"""

import hmac
import os
from datetime import timedelta

from context_agent.messages import Message, now
from context_agent.sessions.recorder import fingerprint, is_reply
from context_agent.sessions.session import Session
from context_agent.store.formats.transcript import format_time, message_key, parse_time

RETRY_WINDOW = timedelta(minutes=10)
"""After this, the same words are a new request, which a stale reply would not answer."""

_HELD = "held_reply"
_HMAC_KEY = os.urandom(32)


class Delivery:
    """The way of one request's reply to the caller. Make it before the turn stores anything."""

    def __init__(self, session: Session, request: Message) -> None:
        self._session, as_sent = session, fingerprint(request)
        self._asked = fingerprint(session.transcript.storable(request))
        self._hmac = None if as_sent == self._asked else _hmac_of(as_sent)
        self._before = self._last_exchange()
        self.held = self._before if self._before and self._is_held(self._before[-1]) else []
        """The session's last exchange, if this request is its retry."""

    def holds(self, reply: Message) -> bool:
        """Whether the held exchange ends in this very reply."""
        return fingerprint(self.held[-1]) == fingerprint(self._session.transcript.storable(reply))

    def hold(self) -> None:
        """Keep the turn's reply for a retry, if it got as far as storing one."""
        exchange = self._last_exchange()
        if exchange and (self.held or exchange != self._before):
            mark = {"id": message_key(exchange[-1]), "since": format_time(now())}
            if self._hmac:
                mark["hmac"] = self._hmac
            self._session.update_info(lambda _: {_HELD: mark})

    def release(self) -> None:
        """The caller has the reply, so the same words are a new request from now on."""
        self._session.update_info(lambda _: {_HELD: None})

    def _last_exchange(self) -> list[Message]:
        """The session's, if it answers the same words."""
        exchange = [stored.message for stored in self._session.transcript.recent(1)]
        is_answer = exchange and fingerprint(exchange[0]) == self._asked and is_reply(exchange[-1])
        return exchange if is_answer else []

    def _is_held(self, reply: Message) -> bool:
        mark = self._session.info().get(_HELD)
        if not isinstance(mark, dict) or mark.get("id") != message_key(reply):
            return False
        since = parse_time(str(mark.get("since")))
        return mark.get("hmac") == self._hmac and since is not None and now() - since < RETRY_WINDOW


def _hmac_of(request: tuple[object, ...]) -> str:
    return hmac.new(_HMAC_KEY, ascii(request).encode(), "sha256").hexdigest()
