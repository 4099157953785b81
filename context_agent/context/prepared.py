"""What `SessionMemory.prepare` returns."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from context_agent.caches import cached_property
from context_agent.config import AgentConfig, require_text
from context_agent.context.gathering import gather
from context_agent.context.shared_memory import SharedMemory
from context_agent.memory.contents import Contents
from context_agent.messages import Message, new_id
from context_agent.models.model import ExternalModel
from context_agent.prompt.packing import Prompt, PromptBuilder
from context_agent.sessions.session import Session, Summary
from context_agent.store import layout
from context_agent.store.store import Store

if TYPE_CHECKING:
    from context_agent.memory.report import PromptReport


@dataclass
class PreparedContext:
    """The prompt for one message, whole and in parts, in a form that every provider takes."""

    messages: list[dict[str, Any]]
    """The system message, the latest exchanges, then the message with what was recalled."""
    system: str
    """The part that seldom changes: the instructions, `CONTEXT.md` and the summary."""
    text: str
    """What was recalled for this message, to go before it."""
    _contents: Contents = field(repr=False)
    _store: Store = field(repr=False)

    @cached_property
    def report(self) -> "PromptReport":
        """What `!why` shows."""
        from context_agent.memory.report import PromptReport

        return PromptReport(self._contents, self._store)


def as_context(prompt: Prompt, store: Store) -> PreparedContext:
    plain = ExternalModel().adapt(prompt.request).messages
    messages = [{"role": each.role, "content": each.content} for each in plain]
    return PreparedContext(messages, prompt.system, prompt.recalled, prompt.report, store)


def context_outside_sessions(
    memory: SharedMemory, request: str, config: AgentConfig | None = None
) -> PreparedContext:
    """The context for a caller whose conversation this store never sees. Nothing is stored."""
    require_text("request", request)
    config = replace(config or AgentConfig(), system_prompt="")
    memory.version()  # drops what another process has erased
    empty = Session(memory.store, layout.session_folder(new_id()))
    inputs = gather(memory, empty, config, Message.user(request), Summary("", {}))
    prompt = PromptBuilder(inputs, ExternalModel(), config).pack(config.max_context_tokens)
    return as_context(prompt, memory.store)
