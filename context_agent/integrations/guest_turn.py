"""One turn of an agent that is not ours: what is added to its prompt, and what is kept of it.

That agent owns its instructions, its tools and the messages that it holds, so `max_context_tokens`
bounds only what is added.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from context_agent.conversation import Conversation
from context_agent.errors import StoreError
from context_agent.flow import Flow, blocking
from context_agent.integrations.replay import Replay
from context_agent.messages import Message
from context_agent.prompt.markup import defuse
from context_agent.prompt.material import Material, gather
from context_agent.prompt.packing import Packer, room_for_window
from context_agent.recall.hits import Hit
from context_agent.sessions.books import keep_books
from context_agent.store.store import ERASED
from context_agent.upkeep.note_taker import Exchange


@dataclass(frozen=True)
class Additions:
    system: str
    """Goes after the agent's own instructions."""
    window: Sequence[Message]
    """The session's latest messages from before those that the agent holds."""
    context: str
    """Goes before the user's words."""


class GuestTurn:
    """Recalls once, so that the prompt's start is the same in each round of tool calls."""

    def __init__(self, conversation: Conversation, replay: Replay, *, wants_window: bool) -> None:
        self._conversation = conversation
        config, session = conversation.config, conversation.session
        self.marks = session.store.marks()
        self._request = "\n\n".join(request.content for request in replay.requests)
        material = self._gather(replay, wants_window)
        budget = config.max_context_tokens + config.token_counter(self._request)
        prompt = Packer(material, conversation.model, config).pack(budget)
        conversation.memory._last_prompt = prompt.report
        conversation.memory._erasure_before_prompt = self.marks.get(ERASED)
        self._supplies_history = bool(material.history)
        self._room = room_for_window(prompt, budget)
        *before, last = prompt.request.messages
        self.additions = Additions(
            "".join(message.content for message in before if message.role == "system"),
            [message for message in before if message.role != "system"],
            last.content.removesuffix(defuse(self._request)).rstrip(),
        )
        past = [*(said.message for said in material.history), *replay.earlier]
        self._before = past[-1].content if past and past[-1].role == "assistant" else ""

    def finish(self, replay: Replay, *, takes_notes: bool) -> Flow[None]:
        conversation, books = self._conversation, self._conversation.books
        reply = replay.turn[-1].content if replay.turn[-1].role == "assistant" else ""
        try:
            yield from blocking(replay.finish)
        except StoreError as error:
            error.reply = reply
            raise
        yield from blocking(keep_books, books.save)
        key = yield from blocking(replay.stored_id, replay.requests[-1])
        upkeep = conversation.upkeep(books)
        if not self._supplies_history:  # the agent holds it all, so nobody would read a summary
            upkeep.config = replace(upkeep.config, enable_compaction=False)
        exchange = None
        if takes_notes and conversation.config.enable_structured_notes:
            texts = (self._request, reply, self._before)
            exchange = Exchange(*map(books.session.store.redact, texts))
            yield from upkeep.keep_cues(exchange.said, key)
        work = upkeep.after_reply(exchange, key, self.marks, self._room)
        yield from conversation.do_upkeep(work, books)

    def _gather(self, replay: Replay, wants_window: bool) -> Material:
        conversation, session = self._conversation, self._conversation.session
        material = gather(
            self._request,
            session,
            conversation.memory._recall,
            conversation.config,
            conversation.scope,
            conversation.router.choose(self._request),
        )
        held = "\0".join(message.content for message in [*replay.earlier, *replay.turn])

        def is_held(hit: Hit) -> bool:
            return hit.path.startswith(f"{session.folder}/") and hit.text.strip("… ") in held

        return replace(
            material,
            history=replay.not_held(material.history) if wants_window else [],
            hits=[hit for hit in material.hits if not is_held(hit)],
        )
