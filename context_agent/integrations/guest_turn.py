"""One turn of an agent that is not ours: what is added to its prompt, and what is kept of it.

That agent owns its instructions, its tools and the messages that it holds, so `max_context_tokens`
bounds only what is added.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from context_agent.context.session_memory import Conversation
from context_agent.errors import StoreError
from context_agent.integrations.langchain.replay import Replay
from context_agent.messages import Message
from context_agent.prompt.inputs import PromptInputs
from context_agent.prompt.markup import defuse
from context_agent.prompt.packing import PromptBuilder
from context_agent.recall.hits import Hit
from context_agent.runtime.flow import Flow, blocking
from context_agent.sessions.state_store import warn_on_failure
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
        self.version = session.store.version()
        self._request = "\n\n".join(request.content for request in replay.requests)
        inputs = self._gather(replay, wants_window)
        budget = config.max_context_tokens + config.token_counter(self._request)
        prompt = PromptBuilder(inputs, conversation.model, config).pack(budget)
        conversation.explain(prompt.report, self.version)
        # Where the agent holds all the history itself, nobody would read a summary.
        self._room = prompt.window_room if inputs.history and config.enable_compaction else None
        *before, last = prompt.request.messages
        self.additions = Additions(
            "".join(message.content for message in before if message.role == "system"),
            [message for message in before if message.role != "system"],
            last.content.removesuffix(defuse(self._request)).rstrip(),
        )
        past = [*(said.message for said in inputs.history), *replay.earlier]
        self._before = past[-1].content if past and past[-1].role == "assistant" else ""

    def finish(self, replay: Replay, *, takes_notes: bool) -> Flow[None]:
        conversation, state_store = self._conversation, self._conversation.state_store
        reply = replay.turn[-1].content if replay.turn[-1].role == "assistant" else ""
        try:
            yield from blocking(replay.finish)
        except StoreError as error:
            error.reply = reply
            raise
        yield from blocking(warn_on_failure, state_store.save)
        key = yield from blocking(replay.stored_id, replay.requests[-1])
        takes_notes &= conversation.config.enable_structured_notes
        exchange = Exchange(self._request, reply, self._before) if takes_notes else None
        yield from conversation.keep_up(state_store, exchange, key, self.version, self._room)

    def _gather(self, replay: Replay, wants_window: bool) -> PromptInputs:
        session = self._conversation.session
        inputs = self._conversation.gather(self._request, session)
        held = "\0".join(message.content for message in [*replay.earlier, *replay.turn])

        def is_held(hit: Hit) -> bool:
            return hit.path.startswith(f"{session.folder}/") and hit.text.strip("… ") in held

        return replace(
            inputs,
            history=replay.not_held(inputs.history) if wants_window else [],
            hits=[hit for hit in inputs.hits if not is_held(hit)],
        )
