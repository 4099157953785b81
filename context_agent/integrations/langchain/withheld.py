"""What a graph still holds, but the model must not get: blocked requests, and errors as replies.

A checkpointer, or a caller who keeps the history, shows these again with every turn, and nothing in
them says what they are. So the session keeps a hash of each, and none of a blocked request's words.
"""

import hashlib
from collections.abc import Iterable, Sequence
from typing import Any

from context_agent.caches import cached_property
from context_agent.context.own_words import without_private
from context_agent.messages import INTERRUPTED, REFUSED, REJECTED, Message, split_exchanges
from context_agent.sessions.session import Session

_FIELD = "withheld"
_MOST = 200


class Withheld:
    """The status of a session's failed exchanges.

    One that is `REFUSED` is left out. One that is `INTERRUPTED` loses its reply, which is no
    model's. One that is `REJECTED` is left out only of the second try of a rejected request.
    """

    def __init__(self, session: Session) -> None:
        self._session = session

    def add(self, exchanges: Iterable[Sequence[Message]], status: str) -> None:
        def extended(info: dict[str, Any]) -> dict[str, Any]:
            statuses = _statuses_in(info) | dict.fromkeys(map(_hash, exchanges), status)
            return {_FIELD: dict(list(statuses.items())[-_MOST:])}

        self._statuses = _statuses_in(self._session.update_info(extended))

    def was_rejected(self, exchange: Sequence[Message]) -> bool:
        return self._statuses.get(_hash(exchange)) == REJECTED

    def left_out_of(self, messages: Sequence[Message], *, wary: bool = False) -> list[Message]:
        """The messages that may be sent. The last exchange is the present one, and stays."""
        *earlier, present = split_exchanges(messages) or [[]]
        kept: list[Message] = []
        for exchange in earlier:
            if self._statuses.get(_hash(exchange)) == INTERRUPTED:
                exchange = exchange[:-1]
            status = self._statuses.get(_hash(exchange))
            if status != REFUSED and not (wary and status == REJECTED):
                kept += exchange
        return kept + present

    @cached_property
    def _statuses(self) -> dict[str, Any]:
        return _statuses_in(self._session.info())


def _statuses_in(info: dict[str, Any]) -> dict[str, Any]:
    statuses = info.get(_FIELD)
    return statuses if isinstance(statuses, dict) else {}


def _hash(exchange: Sequence[Message]) -> str:
    """The reply counts too, as the same request may be let through another time."""
    exchange = without_private(exchange)  # so the graph's copy and the stored one hash alike
    last = exchange[-1]
    reply = last.content if last.role == "assistant" and not last.tool_calls else ""
    return hashlib.sha256(ascii((exchange[0].content, reply)).encode()).hexdigest()[:10]
