"""Storing a turn's messages, each of them once, however the turn ends.

Tool calls and results are stored as they happen, and the request with the first of those or with
the reply. A request that is repeated after a failure goes on from what is stored of it.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import dropwhile, takewhile
from typing import Any

from context_agent.messages import REFUSED, TRUNCATED, Message
from context_agent.sessions.session import Session
from context_agent.store.formats.document import unify_line_ends
from context_agent.store.formats.transcript import message_key
from context_agent.store.transcript import StoredMessage
from context_agent.store.versions import StoreVersion

_FINISHED = "replay"
"""The field of `session.json` that says where the last turn of somebody else's loop ended."""


class TurnRecorder:
    """Appends one turn to a session's transcript, whose `window` may end in a first attempt."""

    def __init__(
        self,
        session: Session,
        request: Message,
        window: Sequence[StoredMessage],
        version: StoreVersion,
    ) -> None:
        session.store.redact(request.content)  # so that its secrets are known if they are repeated
        attempt = first_attempt(session, [request], window)
        self.request = (
            replace(request, id=message_key(attempt[0])) if attempt else request.stamped()
        )
        self.history = window[: len(window) - len(attempt)]
        """What was said before the request."""
        self.rounds = [each for each in attempt if each.role == "tool" or each.tool_calls]
        """The tool calls and results so far."""
        self._session, self._version = session, version
        self._unsaved = [] if attempt else [self.request]

    @property
    def was_reset(self) -> bool:
        """Whether the session was cleared, or text erased, since the turn began."""
        return self._session.was_reset_since(self._version)

    def add_to_rounds(self, message: Message) -> None:
        self.rounds.append(message)
        self.save(message)

    def save(self, *messages: Message) -> None:
        """Store the messages, after whatever is not stored yet."""
        if not self._unsaved and self.was_reset and not self._request_is_stored():
            # The start of the turn was cleared. Only a reply is still stored, with its request.
            if not messages or messages[-1].role == "tool" or messages[-1].tool_calls:
                return
            self._unsaved = [self.request]
        self._unsaved += [message.stamped() for message in messages]
        self._session.transcript.append(self._unsaved)
        self._unsaved = []

    def save_whole(self, messages: Sequence[Message]) -> None:
        """Store a turn that is over, whatever its last message is. Each message has an id."""
        with self._session.store.lock():
            self.save_new(messages)
            if not is_reply(messages[-1]):
                mark_finished(self._session, messages[-1])

    def save_new(self, messages: Sequence[Message]) -> None:
        """Store what follows the request so far, but for the tool rounds that are stored."""
        pairs = zip(self.rounds, map(self._session.transcript.storable, messages), strict=False)
        known = len(list(takewhile(lambda pair: len({*map(fingerprint, pair)}) == 1, pairs)))
        self.save(*messages[known:])

    def _request_is_stored(self) -> bool:
        stored = self._session.transcript.backwards()
        return any(message_key(each.message) == self.request.id for each in stored)


def first_attempt(
    session: Session, requests: Sequence[Message], recent: Sequence[StoredMessage]
) -> list[Message]:
    """What is stored of a turn that failed, if these requests repeat it."""
    starts = [n for n, stored in enumerate(recent) if stored.message.role == "user"]
    latest = [stored.message for stored in recent[min(starts[-len(requests) :], default=0) :]]
    if not latest or is_reply(latest[-1]):
        return []
    end = last_finished(session).get("through")
    unanswered = takewhile(lambda m: not is_reply(m) and not (end and m.id == end), latest[::-1])
    asked = {fingerprint(session.transcript.storable(request)) for request in requests}
    return list(dropwhile(lambda m: fingerprint(m) not in asked, list(unanswered)[::-1]))


def mark_finished(session: Session, last: Message) -> None:
    """Record that a turn is over, which its messages do not show if the last is a tool's result."""
    erasure = session.store.version().erasure
    end = {"through": last.id, "erasure": erasure}
    session.update_info(lambda _: {_FINISHED: end})


def last_finished(session: Session) -> dict[str, Any]:
    end = session.info().get(_FINISHED)
    return end if isinstance(end, dict) else {}


def is_reply(message: Message) -> bool:
    """Whether it ends a turn. One that the model cut or refused does, and one that failed not."""
    is_final = not message.status or message.status in (TRUNCATED, REFUSED)
    return message.role == "assistant" and not message.tool_calls and is_final


def fingerprint(message: Message) -> tuple[object, ...]:
    """What stays the same when a caller builds a message again."""
    text, calls = unify_line_ends(message.content).strip(), repr(message.tool_calls)
    return message.role, text, message.tool_call_id, calls, message.attachments
