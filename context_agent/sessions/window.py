"""The latest exchanges of a conversation, in a form that every provider accepts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from context_agent.config import require, require_count
from context_agent.messages import REFUSED, Message, split_exchanges
from context_agent.models.alternation import NO_REPLY
from context_agent.models.plain_text import as_text
from context_agent.text.tokens import Counter, estimate_tokens

_NOT_SHOWN = "(A request that was refused is not shown.)"


class WindowEntry(NamedTuple):
    message: Message
    tokens: int


class SlidingWindowConversationManager:
    """Keeps the last `window_size` exchanges, or as many of them as fit `max_tokens`.

    An exchange, a user message and all that follows it, stays or goes whole, so a tool call is
    never parted from its result. The newest one stays whatever its size.
    """

    def __init__(
        self,
        window_size: int = 20,
        *,
        max_tokens: int | None = None,
        token_counter: Counter = estimate_tokens,
    ) -> None:
        require_count("window_size", window_size)
        if max_tokens is not None:
            require_count("max_tokens", max_tokens)
        self.window_size = window_size
        self.max_tokens = max_tokens
        self._count = token_counter
        self._exchanges: list[list[WindowEntry]] = []
        self._tokens = 0

    def add_message(self, message: Message) -> None:
        require("message", message, isinstance(message, Message), "a Message")
        if message.role == "user" or not self._exchanges:
            self._exchanges.append([])
        entry = WindowEntry(message, self._count(as_text(message)))
        self._exchanges[-1].append(entry)
        self._tokens += entry.tokens
        while len(self._exchanges) > self.window_size or (
            len(self._exchanges) > 1 and self.max_tokens and self._tokens > self.max_tokens
        ):
            self._tokens -= sum(entry.tokens for entry in self._exchanges.pop(0))

    def get_messages(self) -> list[WindowEntry]:
        return [entry for exchange in self._exchanges for entry in exchange]


def well_formed(messages: Sequence[Message]) -> list[Message]:
    """Repair what a crash or a hand edit left: each call is followed by its result, or both go."""
    return [kept for exchange in split_exchanges(messages) for kept in _paired(exchange)]


def without_refused(messages: Sequence[Message]) -> list[Message]:
    """With a notice in place of each request that was refused, as it would be refused again."""
    kept: list[Message] = []
    for exchange in split_exchanges(messages):
        if exchange[-1].status == REFUSED:
            reply = exchange[-1].content if exchange[-1].content.strip() else NO_REPLY
            exchange = [Message.user(_NOT_SHOWN), Message.assistant(reply)]
        kept += exchange
    return kept


def _paired(exchange: list[Message]) -> Iterator[Message]:
    unclaimed = [message for message in exchange if message.role == "tool"]
    for message in exchange:
        calls, results = [], []
        for call in message.tool_calls if message.role == "assistant" else ():
            if result := next((each for each in unclaimed if each.tool_call_id == call.id), None):
                unclaimed.remove(result)
                calls.append(call)
                results.append(result)
        if message.role != "tool" and (calls or message.content.strip() or message.attachments):
            whole = len(calls) == len(message.tool_calls)
            yield message if whole else replace(message, tool_calls=tuple(calls))
            yield from results
