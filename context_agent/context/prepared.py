"""What `SessionMemory.prepare` returns."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from context_agent.caches import cached_property
from context_agent.config import AgentConfig, require_text
from context_agent.context.shared_memory import SharedMemory
from context_agent.context.turn import Turn
from context_agent.memory.report import PromptReport, cited_messages
from context_agent.messages import Message, new_id
from context_agent.models.model import ExternalModel
from context_agent.prompt.packing import Prompt, PromptBuilder
from context_agent.sessions.session import Session
from context_agent.sessions.state_store import SessionStateStore
from context_agent.store import layout
from context_agent.store.store import Store


class PreparedContext:
    """The prompt for one message, whole and in parts, in a form that every provider takes."""

    def __init__(self, prompt: Prompt, store: Store, images: Sequence[dict[str, Any]] = ()) -> None:
        plain = ExternalModel().adapt(prompt.request).messages
        self.messages: list[dict[str, Any]] = [
            {"role": message.role, "content": message.content} for message in plain
        ]
        """The system message, the latest exchanges, then the message with what was recalled."""
        if images:
            # The caller's own blocks are in the form that the caller's provider takes.
            kind = "input_text" if images[0]["type"] == "input_image" else "text"
            self.messages[-1]["content"] = [*images, {"type": kind, "text": plain[-1].content}]
        self.system = prompt.system
        """The part that seldom changes: the instructions, `CONTEXT.md` and the summary."""
        self.text = prompt.recalled
        """What was recalled for this message, to go before it."""
        self._report, self._store = prompt.report, store

    @cached_property
    def report(self) -> PromptReport:
        """What `!why` shows."""
        return self._report.with_origins(partial(cited_messages, self._store))


def context_outside_sessions(
    memory: SharedMemory, request: str, config: AgentConfig | None = None
) -> PreparedContext:
    """The context for a caller whose conversation this store never sees. Nothing is stored."""
    require_text("request", request)
    config = replace(config or AgentConfig(), system_prompt="")
    empty = Session(memory.store, layout.session_folder(new_id()))
    message = Message.user(request)
    turn = Turn(SessionStateStore(empty, config), config, message)
    builder = PromptBuilder(turn.gather(memory, (), None), ExternalModel(), config)
    return PreparedContext(builder.pack(config.max_context_tokens), memory.store)
