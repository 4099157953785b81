"""Getting a stored reply to a caller who timed out before it was returned, as during upkeep.

The cancellation is never swallowed. Instead `session.json` marks the reply as held, so that a retry
in any process gets it without a second model call, a second run of the tools or a second exchange.

Requests that differ only in a secret are stored alike. The mark tells them apart by an HMAC whose
key never leaves memory, so it says nothing of the secret, and no other program can match it.
"""

import hmac
import os
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Self

from context_agent.messages import Message, now
from context_agent.sessions.recorder import fingerprint, is_reply
from context_agent.sessions.session import Session
from context_agent.store.formats.transcript import format_time, message_key, parse_time

RETRY_WINDOW = timedelta(minutes=10)
"""After this, the same words are a new request, which a stale reply would not answer."""

_HELD = "held_reply"
_HMAC_KEY = os.urandom(32)


@dataclass(frozen=True)
class Delivery:
    """The way of one request's reply to the caller."""

    session: Session
    asked: tuple[object, ...]
    hmac: str | None
    before: Sequence[Message]
    """The session's last exchange at the start of the turn, if it answered the same words."""
    held: Sequence[Message]
    """That exchange, if this request is its retry."""

    @classmethod
    def of(cls, session: Session, request: Message) -> Self:
        """Call it before the turn stores anything."""
        asked, as_sent = fingerprint(session.transcript.storable(request)), fingerprint(request)
        signature = None if as_sent == asked else _hmac_of(as_sent)
        before = _last_exchange(session, asked)
        is_held = before and _is_held(session, before[-1], signature)
        return cls(session, asked, signature, before, before if is_held else ())

    def holds(self, reply: Message) -> bool:
        """Whether the held exchange ends in this very reply."""
        return fingerprint(self.held[-1]) == fingerprint(self.session.transcript.storable(reply))

    def hold(self) -> None:
        """Keep the turn's reply for a retry, if it got as far as storing one."""
        exchange = _last_exchange(self.session, self.asked)
        if exchange and (self.held or exchange != self.before):
            mark = {"id": message_key(exchange[-1]), "since": format_time(now())}
            if self.hmac:
                mark["hmac"] = self.hmac
            self.session.update_info(lambda _: {_HELD: mark})

    def release(self) -> None:
        """The caller has the reply, so the same words are a new request from now on."""
        self.session.update_info(lambda _: {_HELD: None})


def _last_exchange(session: Session, asked: tuple[object, ...]) -> list[Message]:
    exchange = [stored.message for stored in session.transcript.recent(1)]
    is_answer = exchange and fingerprint(exchange[0]) == asked and is_reply(exchange[-1])
    return exchange if is_answer else []


def _is_held(session: Session, reply: Message, signature: str | None) -> bool:
    mark = session.info().get(_HELD)
    if not isinstance(mark, dict) or mark.get("id") != message_key(reply):
        return False
    since = parse_time(str(mark.get("since")))
    return mark.get("hmac") == signature and since is not None and now() - since < RETRY_WINDOW


def _hmac_of(request: tuple[object, ...]) -> str:
    return hmac.new(_HMAC_KEY, ascii(request).encode(), "sha256").hexdigest()
