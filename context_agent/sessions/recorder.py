"""One turn's messages on their way into the transcript.

Each is stored once, however the turn ends: tool calls and results as they happen, and the request
with the first of those or with the reply.
"""

from collections.abc import Sequence
from dataclasses import replace

from context_agent.messages import Message, ToolCall, split_exchanges
from context_agent.sessions.session import Session
from context_agent.store.formats.document import unify_line_ends
from context_agent.store.formats.transcript import message_key
from context_agent.store.transcript import StoredMessage


class TurnRecorder:
    def __init__(
        self, session: Session, request: Message, history: Sequence[StoredMessage]
    ) -> None:
        self.request = request.stamped()
        self.history = history
        """What was said before the request."""
        self.rounds: list[Message] = []
        """The tool calls and results so far."""
        self.open_calls: list[ToolCall] = []
        self._session = session
        self._version = session.store.version()
        self._unsaved = [self.request]
        self._resume()

    @property
    def was_reset(self) -> bool:
        """Whether the session was cleared, or text erased, since the turn began."""
        return self._session.was_reset_since(self._version)

    def add_calls(self, message: Message) -> None:
        self.open_calls = list(message.tool_calls)
        self.rounds.append(message)
        self.save(message)

    def add_result(self, call: ToolCall, result: Message) -> None:
        self.open_calls.remove(call)
        self.rounds.append(result)
        self.save(result)

    def save(self, message: Message | None = None) -> None:
        """Store the message, with whatever is not stored yet."""
        if not self._unsaved and self.was_reset and not self._request_is_stored():
            # The start of the turn was cleared. What is left of it counts as said after that.
            if not message or message.role == "tool" or message.tool_calls:
                return
            self._unsaved = [self.request]
        self._unsaved += [message.stamped()] if message else []
        self._session.transcript.append(self._unsaved)
        self._unsaved = []

    def _request_is_stored(self) -> bool:
        said = self._session.transcript.backwards()
        return any(message_key(each.message) == self.request.id for each in said)

    def _resume(self) -> None:
        """A request that is repeated after a failure goes on where it broke off."""
        if not self.history:
            return
        last = split_exchanges([said.message for said in self.history])[-1]
        stored = self._session.transcript.storable(self.request)
        was_answered = last[-1].role == "assistant" and not (last[-1].tool_calls or last[-1].status)
        if not was_answered and last[0] == replace(stored, content=unify_line_ends(stored.content)):
            self.request = replace(self.request, id=message_key(last[0]))
            self.history = self.history[: -len(last)]
            self.rounds = [each for each in last[1:] if each.role == "tool" or each.tool_calls]
            self._unsaved = []
