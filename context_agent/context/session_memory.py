"""`SessionMemory`: a turn in two halves, for a program that asks the model itself."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, Self

from context_agent import limits
from context_agent.config import AgentConfig
from context_agent.context.conversation import Conversation
from context_agent.context.own_words import as_searched, as_stored
from context_agent.context.prepared import PreparedContext, as_context
from context_agent.context.turn import GivenReply, Prepared, Turn
from context_agent.errors import ArgumentError
from context_agent.memory.memory import Memory
from context_agent.messages import Message
from context_agent.runtime import flow
from context_agent.runtime.flow import Flow
from context_agent.store.backends.view import with_views
from context_agent.text.blobs import without_blobs
from context_agent.text.markup import defuse

_MOST_PREPARED = 100


class SessionMemory:
    """One session's memory, for any loop: `prepare` before the model's call, `record` after it.

    Args:
        storage_dir: The store's folder, or a `postgresql://` URL.
        session_id: The session to start or resume.
        config: The settings. Notes and summaries are written by `config.upkeep_llm`.
        progress_callback: Gets one short string for each step of indexing and upkeep.
    """

    def __init__(
        self,
        storage_dir: str | os.PathLike[str] = ".context_agent",
        session_id: str = "global_session",
        config: AgentConfig | None = None,
        *,
        progress_callback: Callable[[str], object] | None = None,
    ) -> None:
        self._conversation = Conversation.open(storage_dir, session_id, config, progress_callback)
        self._prepared: dict[int, Prepared] = {}
        """By the hash of each message that is prepared and not yet recorded."""

    @property
    def memory(self) -> Memory:
        return self._conversation.memory

    def prepare(self, message: Any) -> PreparedContext:
        """The prompt for the user's message. It calls no model, and stores nothing."""
        return flow.run(with_views(self._prepare(message)))

    async def aprepare(self, message: Any) -> PreparedContext:
        return await flow.arun(with_views(self._prepare(message)))

    def record(self, message: Any, reply: Any) -> None:
        """Store an exchange, then run upkeep. `reply` is text, or the turn's messages."""
        flow.run(with_views(self._record(message, reply)))

    async def arecord(self, message: Any, reply: Any) -> None:
        await flow.arun(with_views(self._record(message, reply)))

    def close(self) -> None:
        """Wait for upkeep in the background, save the state, and free the index's memory."""
        self._conversation.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _prepare(self, message: Any) -> Flow[PreparedContext]:
        conversation, request = self._conversation, _checked_request(message)
        conversation.memory.cancel_unconfirmed()
        turn, whole = Turn(conversation, as_searched(request)), without_blobs(request.content)
        prompt = yield from turn.prepare(conversation.budget, partial(replace, sent=whole))
        self._prepared[hash(request.content)] = Prepared(turn.version, turn.window_room)
        for oldest in list(self._prepared)[:-_MOST_PREPARED]:
            self._prepared.pop(oldest, None)
        context = as_context(prompt, conversation.memory.store)
        if not isinstance(message, str):
            from context_agent.models.message_reader import with_own_blocks

            last = context.messages[-1]
            last["content"] = with_own_blocks(message, last["content"], prompt.recalled)
        return context

    def _record(self, message: Any, reply: Any) -> Flow[str]:
        from context_agent.models.message_reader import read_reply
        from context_agent.models.message_times import with_shared_times

        conversation, request = self._conversation, _checked_request(message)
        zone = conversation.memory.store.zone
        request, *replies = with_shared_times([request, *read_reply(reply)], zone)
        messages = [each.stamped() for each in _without_request(request, replies)]
        conversation.memory.cancel_unconfirmed()
        prepared = self._prepared.pop(hash(request.content), Prepared(None, conversation.budget))
        request, *messages = as_stored([request, *messages])
        turn = Turn(conversation, request, prepared)
        return turn.run(
            GivenReply(messages, lambda said: turn.recorder.save_whole(said), may_repeat=True)
        )


class SharedSessionMemory(SessionMemory):
    """For this package alone: the memory of a session whose store is open already."""

    def __init__(self, conversation: Conversation) -> None:
        self._conversation, self._prepared = conversation, {}


def _checked_request(message: Any) -> Message:
    if isinstance(message, str) and message.strip():
        request = Message.user(message)  # so a process that prepares one prompt loads no reader
    else:
        from context_agent.models.message_reader import read_request

        request = read_request(message)
    limits.check("message", len(request.content), limits.MESSAGE_CHARS, "characters")
    return request


def _without_request(request: Message, messages: list[Message]) -> list[Message]:
    """A turn's messages may start with the request, as the user typed it or as it was sent."""
    first, words = messages[0], request.content
    if first.role == "user":
        if first.content != words and not first.content.endswith(
            (f"\n\n{words}", f"\n\n{defuse(words)}")
        ):
            raise ArgumentError("reply[0] is another user message than `message`")
        messages = messages[1:]
    if not messages:
        raise ArgumentError("reply must hold what followed the user's message")
    return messages
