"""Keeping a transcript for an agent that shows its whole history again at every step.

The current turn is always the transcript's business. Earlier exchanges are stored only if they came
after the last turn that was finished here, so what the owner has since deleted, cleared or erased
does not come back with the next replay.
"""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from context_agent.messages import Message, split_exchanges
from context_agent.sessions.session import Session, checksum
from context_agent.store.formats.document import unify_line_ends
from context_agent.store.transcript import StoredMessage

_LOOK_BACK = 50
"""Exchanges. Those of other runs in the same session may lie between the steps of one turn."""


class Replay:
    """What the agent holds now, beside what a session has stored. Each message has an id."""

    def __init__(self, session: Session, messages: Sequence[Message]) -> None:
        self._session = session
        start = max((n for n, each in enumerate(messages) if each.role == "user"), default=0)
        while start and messages[start - 1].role == "user":
            start -= 1
        self.earlier, self.turn = messages[:start], messages[start:]
        self.requests = [message for message in self.turn if message.role == "user"]

    def record(self) -> None:
        """Store what is new."""
        with self._session.store.lock():
            new = [*self._missed(), *self._new_in_turn()]
            self._session.transcript.append([message.stamped() for message in new])

    def finish(self) -> None:
        """Store what is new, and that the turn is over."""
        with self._session.store.lock():
            self.record()
            reach = {"request": checksum(self.requests[-1].content), "through": self.turn[-1].id}
            self._session.update_info(lambda _: {"replay": reach})

    def stored_id(self, request: Message) -> str:
        """The id that a request was stored under, which for a retry is that of the first try."""
        stored = [said.message for said in self._session.transcript.recent(_LOOK_BACK)]
        ids = [each.id for each in stored if _gist(each) == self._as_stored(request)]
        return str(ids[-1] if ids and request.id not in ids else request.id)

    def not_held(self, history: Sequence[StoredMessage]) -> list[StoredMessage]:
        """The start of the session's latest messages, up to the first that the agent holds."""
        ids = {message.id for message in [*self.earlier, *self.turn, *self._first_try()]}
        earlier = {self._as_stored(each) for each in self.earlier if each.role == "user"}
        return list(
            takewhile(
                lambda s: s.message.id not in ids and _gist(s.message) not in earlier, history
            )
        )

    def _new_in_turn(self) -> list[Message]:
        recent = self._session.transcript.recent(_LOOK_BACK + len(self.requests))
        ids = {said.message.id for said in recent}
        last_known = max((n for n, each in enumerate(self.turn) if each.id in ids), default=-1)
        # What is sent again after a failure gets new ids, so there the words have to tell.
        tried = {_gist(m) for m in self._first_try() if m.role == "user" or last_known < 0}
        return [m for m in self.turn[last_known + 1 :] if self._as_stored(m) not in tried]

    def _first_try(self) -> list[Message]:
        """What is stored of a run that broke off, if this turn takes up its request."""
        through = self._reach().get("through")

        def is_open(said: StoredMessage) -> bool:
            message = said.message
            is_reply = message.role == "assistant" and not (message.tool_calls or message.status)
            return not is_reply and not (through and message.id == through)

        recent = self._session.transcript.recent(len(self.requests))
        unanswered = [said.message for said in takewhile(is_open, reversed(recent))][::-1]
        asked = [self._as_stored(request) for request in self.requests]
        while unanswered and _gist(unanswered[0]) not in asked:
            del unanswered[0]
        return unanswered

    def _missed(self) -> list[Message]:
        """Exchanges that took place without this memory: before it was added, or elsewhere."""
        exchanges = split_exchanges(self.earlier)
        if last := self._reach().get("request"):
            seen = [n for n, each in enumerate(exchanges) if checksum(each[0].content) == last]
            exchanges = exchanges[seen[-1] + 1 :] if seen else []
        elif self._session.store.version().was_reset(self._session.transcript.path):
            return []  # cleared or deleted, so its past is not wanted
        if not exchanges:
            return []
        stored = {_gist(message) for message in self._session.transcript.forwards()}
        return [m for each in exchanges if self._as_stored(each[0]) not in stored for m in each]

    def _reach(self) -> dict[str, Any]:
        reach = self._session.info().get("replay")
        return reach if isinstance(reach, dict) else {}

    def _as_stored(self, message: Message) -> tuple[object, ...]:
        return _gist(self._session.transcript.storable(message))


def _gist(message: Message) -> tuple[object, ...]:
    """What stays the same when a caller rebuilds a message."""
    calls = repr(message.tool_calls)
    return message.role, unify_line_ends(message.content).strip(), message.tool_call_id, calls
